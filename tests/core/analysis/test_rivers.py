"""Land over which several vessels sail is water: on the map, and for bridging a gap."""

import numpy as np
import pytest
import shapely

import wakeline
from tests.traffic_scenes import degrees, passing, silent
from wakeline.geo.mercator import View, to_y
from wakeline.render import palette
from wakeline.render.map.renderer import paint
from wakeline.render.map.scene import compose

INLAND = (-100.0, 40.0)


def barges(count):
    return [passing(f"v{n}", 50 * n, (0, 0), 90, 6, 60, origin=INLAND) for n in range(count)]


@pytest.mark.parametrize(("vessels", "ground"), [(1, palette.DAY.land), (4, palette.DAY.water)])
def test_a_river_is_drawn_as_water(read, vessels, ground):
    scene, y = compose(read(*barges(vessels)).load()), float(to_y(np.array(INLAND[1])))
    view = View(INLAND[0] - 0.01, y - 0.01, INLAND[0] + 0.01, y + 0.01)
    pixels = paint([], view, (100, 100), rivers=scene.rivers).pixels[..., :3]
    assert tuple(pixels[50, 50]) == palette.rgb(ground)
    assert tuple(pixels[10, 50]) == palette.rgb(palette.DAY.land)


@pytest.mark.parametrize(("others", "count"), [(0, 0), (4, 1)])
def test_a_gap_is_bridged_along_a_river(read, others, count):
    quiet = silent(passing("quiet", 0, (0, 0), 270, 6, 60, origin=INLAND), -25, 25)
    line = shapely.LineString(degrees([(0, -500), (0, 500)], INLAND))
    result = wakeline.run("passage-lines", read(quiet, *barges(others)), lines=line)
    assert result.table("crossings").filter(vessel="quiet").height == count
