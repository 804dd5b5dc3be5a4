from datetime import timedelta

import numpy as np
import polars as pl
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import wakeline
from tests.simulated import START, along, passages, place, track
from wakeline.chart import palette
from wakeline.chart.features import span_pieces
from wakeline.chart.mercator import View, degrees_text, to_y
from wakeline.chart.picking import pick
from wakeline.chart.picture import paint
from wakeline.chart.raster import Canvas
from wakeline.chart.scene import compose

SIZE = 40
CENTRES = shapely.points(*np.meshgrid(np.arange(SIZE) + 0.5, SIZE - 0.5 - np.arange(SIZE)))
corners = st.tuples(st.floats(-20, 60), st.floats(-20, 60))


def blank():
    return Canvas.blank(View(0, 0, SIZE, SIZE), SIZE, SIZE, (0, 0, 0))


@given(corners, corners, st.floats(2, 7))
def test_a_line_covers_the_pixels_within_its_width(a, b, width):
    canvas = blank()
    canvas.stroke(np.array([a, b]), np.array([0, 2]), np.array([[255, 0, 0, 1, width]]))
    distance = shapely.distance(CENTRES, shapely.LineString([a, b]))
    assert (canvas.pixels[distance < width / 2 - 1, 0] == 255).all()
    assert (canvas.pixels[distance > width / 2 + 0.5, 0] == 0).all()


@given(st.lists(corners, min_size=3, max_size=8))
def test_an_area_covers_the_pixels_inside_it(points):
    area = shapely.MultiPoint(points).convex_hull.buffer(2)
    ring = shapely.get_coordinates(area)
    canvas = blank()
    canvas.fill(ring, np.array([0, len(ring)]), np.array([0, 1]), np.array([[255.0, 0, 0, 1, 0]]))
    clear = shapely.distance(CENTRES, area.boundary) > 1e-6
    assert ((canvas.pixels[..., 0] == 255) == shapely.contains(area, CENTRES))[clear].all()


@pytest.mark.parametrize("span", [0.05, 20])
@pytest.mark.parametrize(
    ("lon", "lat", "is_land"),
    [
        (2.35, 48.86, True),
        (-30, 45, False),
        (-87.5, 47.6, False),
        (182, 67.3, True),
        (178, -17.8, True),
        (-42, 80, True),
    ],
    ids=["Paris", "Atlantic", "Lake Superior", "Chukotka", "Fiji", "Greenland"],
)
def test_land_and_water_are_where_they_belong(lon, lat, is_land, span):
    view = View(lon, float(to_y(lat)), lon, float(to_y(lat))).resized(span, span)
    pixel = paint([], view, (301, 301)).pixels[150, 150, :3]
    assert tuple(pixel) == palette.rgb(palette.LAND if is_land else palette.WATER)


def test_a_map_across_180_degrees_is_drawn_in_one_piece(read):
    fleet = read(passages(origin=(179.97, -20)))
    scene = compose(fleet.load(), wakeline.run("gbwtc", fleet))
    assert scene.view.width < 0.15
    assert all(np.ptp(drawing.xy[:, 0]) < 0.15 for drawing in scene.drawings)


def test_a_span_is_cut_between_fixes(read):
    tracks = read(track(along([(0, 0), (0, 3000)], 11))).load()
    span = pl.DataFrame(
        {"track": 0, "start": START + timedelta(seconds=30), "end": START + timedelta(seconds=135)}
    )
    expected = place([(0, 150), (0, 300), (0, 600), (0, 675)])[1]
    assert span_pieces(span, tracks).lat == pytest.approx(expected, abs=1e-7)


def test_picking_finds_the_line_under_the_pointer(routes):
    scene = compose(routes.fleet.load(), routes)
    (lon,), (lat,) = place([(3000, -4000)])
    drawing, row = pick(scene, lon, float(to_y(lat)), 0.004, hidden={"stretches"})
    assert (drawing.name, drawing.rows["trip"][row]) == ("off_lane", 1001)
    assert pick(scene, lon, float(to_y(lat)), 0.004, hidden={"stretches", "off_lane"}) is None


def test_the_two_directions_share_a_colour_and_a_legend_row(routes):
    groups = compose(routes.fleet.load(), routes).groups()
    assert groups.select("name", "trips").rows() == [("Route 1 E / W", 44), ("Route 2 N", 12)]
    assert groups["colour"].n_unique() == 2


def test_labels_and_scale():
    assert [degrees_text(-73.5, "EW"), degrees_text(181, "EW"), degrees_text(40.05, "NS")] == [
        "73°30′W",
        "179°W",
        "40°03′N",
    ]
    length, text = View(0, float(to_y(60)) - 1, 2, float(to_y(60)) + 1).scale_bar()
    assert (length, text) == (pytest.approx(1 / 3, rel=0.01), "10 nm")
