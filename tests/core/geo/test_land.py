"""The land and the distance to its shore, against known places and against shapely."""

import numpy as np
import pytest
import shapely
from pyproj import Transformer

import wakeline
from wakeline import WakelineError
from wakeline.arrays import group_ids
from wakeline.geo import land as source
from wakeline.geo.geodesy import to_ecef
from wakeline.geo.mercator import View, to_lat, to_y
from wakeline.geo.shore import on_land, shore_distance_m
from wakeline.render.map.coastline import land

PLACES = {
    "Central Park": (-73.965, 40.782, True),
    "the Harlem River": (-73.9335, 40.8200, False),
    "Lake Superior": (-87.5, 47.6, False),
    "Isle Royale, in that lake": (-88.85, 47.99, True),
    "the Caspian Sea": (51.0, 42.0, False),
    "Lake Pontchartrain": (-90.1, 30.2, False),
    "Chukotka, east of 180": (-178.0, 67.3, True),
    "the Antarctic": (40.0, -88.0, True),
    "the North Pole": (0.0, 90.0, False),
}


@pytest.mark.parametrize("name", PLACES)
def test_known_places(name):
    lon, lat, is_land = PLACES[name]
    assert on_land(np.array([lon]), np.array([lat])).tolist() == [is_land]


@pytest.mark.parametrize(("lon", "lat"), [(-74, 40.7), (-4.5, 48.3), (21.5, 60.2), (180, -16.7)])
def test_the_shore_distance_agrees_with_shapely_on_the_shore_that_is_drawn(lon, lat):
    y = float(to_y(lat))
    xy, offsets = land(View(lon - 0.5, y - 0.5, lon + 0.5, y + 0.5), 1e-9)
    rings = shapely.linestrings(xy, indices=group_ids(offsets))
    rings = rings[shapely.get_num_coordinates(rings) > 3]
    spots = np.random.default_rng(0).uniform(-0.3, 0.3, (300, 2)) + np.array([lon, y])
    found = shore_distance_m(to_ecef(spots[:, 0], to_lat(spots[:, 1])), 5000)

    inside = np.zeros(len(spots), bool)
    for ring in rings:
        inside ^= shapely.contains_xy(shapely.Polygon(ring), *spots.T)
    assert ((found < 0) == inside).all()
    assert 0 < inside.sum() < len(spots)

    plane = Transformer.from_crs(4326, f"+proj=aeqd +lon_0={lon} +lat_0={lat}", always_xy=True)

    def in_metres(xy):
        return np.column_stack(plane.transform(xy[:, 0], to_lat(xy[:, 1])))

    near = shapely.clip_by_rect(rings, lon - 0.5, y - 0.5, lon + 0.5, y + 0.5)
    shore = shapely.transform(shapely.geometrycollections(near), in_metres)
    expected = shapely.distance(shore, shapely.points(in_metres(spots)))
    assert np.abs(found) == pytest.approx(np.minimum(expected, 5000), rel=0.01, abs=1)


def test_few_of_the_samples_moving_fixes_lie_on_land():
    fixes = wakeline.read(wakeline.SAMPLE).load().fixes
    lon, lat, sog = fixes["lon", "lat", "sog"].to_numpy().T
    assert on_land(lon, lat)[sog > 3].mean() < 0.02


def test_an_index_that_cannot_be_written_is_a_clear_error(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setattr(source, "_home", lambda: tmp_path / "file")
    with pytest.raises(WakelineError, match="index of the coastline"):
        source.land_index.__wrapped__()
