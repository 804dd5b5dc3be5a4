from datetime import timedelta

import numpy as np
import polars as pl
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

import wakeline
from tests.simulated import START, along, passages, place, track
from wakeline.arrays import offsets_of
from wakeline.geo.mercator import View, degrees_text, position_text, to_y
from wakeline.render import palette
from wakeline.render.map.dense_lines import hairlines
from wakeline.render.map.layers import RenderedLayer
from wakeline.render.map.picking import lassoed, pick
from wakeline.render.map.raster import Canvas
from wakeline.render.map.renderer import paint
from wakeline.render.map.scene import compose
from wakeline.tracks.geometries import span_geometries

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
    assert all(np.ptp(layer.xy[:, 0]) < 0.15 for layer in scene.layers)


def test_a_span_is_cut_between_fixes(read):
    tracks = read(track(along([(0, 0), (0, 3000)], 11))).load()
    span = pl.DataFrame(
        {"track": 0, "start": START + timedelta(seconds=30), "end": START + timedelta(seconds=135)}
    )
    expected = place([(0, 150), (0, 300), (0, 600), (0, 675)])[1]
    assert span_geometries(span, tracks).lat == pytest.approx(expected, abs=1e-7)


def test_picking_finds_the_line_under_the_pointer(routes):
    scene = compose(routes.fleet.load(), routes)
    (lon,), (lat,) = place([(3000, -4000)])

    def without(*names):
        return [layer for layer in scene.layers if layer.name not in names]

    hit = pick(without("stretches"), lon, float(to_y(lat)), 0.004)
    assert (hit.layer.name, hit.layer.rows["trip"][hit.row]) == ("off_lane", 1001)
    assert routes.fleet.load().fixes["lat"][hit.fix] == pytest.approx(lat, abs=0.004)
    assert pick(without("stretches", "off_lane"), lon, float(to_y(lat)), 0.004) is None


def layer_of(paths):
    rows = pl.DataFrame({"about": ["a line"] * len(paths)})
    xy, offsets = np.vstack(paths).astype(float), offsets_of(list(map(len, paths)))
    return RenderedLayer("a", "A", "trips", "lines", rows, xy, offsets, np.arange(len(paths)), 1)


paths = st.lists(st.lists(corners, min_size=2, max_size=5), min_size=1, max_size=6)


@given(paths, corners)
def test_picking_agrees_with_shapely(paths, point):
    distances = shapely.distance(list(map(shapely.LineString, paths)), shapely.Point(point))
    hit = pick([layer_of(paths)], *point, 9.0)
    if hit:
        assert distances[hit.row] <= max(distances.min() + 1e-6, 0.9)
    else:
        assert distances.min() >= 9 - 1e-6


@given(paths, st.lists(corners, min_size=3, max_size=6))
def test_a_lasso_agrees_with_shapely(paths, points):
    area = shapely.MultiPoint(points).convex_hull.buffer(1)
    lines = list(map(shapely.LineString, paths))
    found = set(lassoed(layer_of(paths), shapely.get_coordinates(area)))
    surely, possibly = (
        np.flatnonzero(shapely.dwithin(lines, area.buffer(d), 0)) for d in (-0.3, 0.3)
    )
    assert set(surely) <= found <= set(possibly)


@given(paths.filter(lambda paths: all(path[0] != path[1] for path in paths)))
def test_hairlines_follow_their_paths(paths):
    canvas, layer, each = blank(), layer_of(paths), np.arange(len(paths))
    white = np.array([[255, 255, 255]])
    hairlines(canvas, layer.xy, layer.offsets, each, white, (0 * each).astype(np.uint8), 0.9)
    lines, inked = shapely.MultiLineString(paths), CENTRES[canvas.pixels[..., 0] > 0]
    assert (shapely.distance(inked, lines) < 0.75).all()
    within = shapely.segmentize(lines, 0.5).intersection(shapely.box(2, 2, SIZE - 2, SIZE - 2))
    along_them = shapely.points(shapely.get_coordinates(within))
    assert (shapely.distance(along_them, shapely.multipoints(inked)) < 2).all()


def test_a_hairline_between_two_crowded_places_is_drawn():
    crowds = [[(x, 5.5), (x, 15.5)] for x in (10.5, 20.5)] * 1000
    lone = [[(10.5, 10.5), (20.5, 10.5)]]
    canvas, layer = blank(), layer_of([*crowds[:1000], *lone, *crowds[1000:]])
    each, white = np.arange(2001), np.array([[255, 255, 255]])
    hairlines(canvas, layer.xy, layer.offsets, each, white, (0 * each).astype(np.uint8), 0.9)
    assert np.flatnonzero(canvas.pixels[SIZE - 11, :, 0]).tolist() == list(range(10, 21))


def test_any_two_cluster_colours_differ_for_the_colour_blind():
    """Machado's simulation of the three dichromacies, measured in Oklab."""
    eyes = [
        np.eye(3),
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
        [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
    ]
    cones = np.array([[0.412, 0.536, 0.051], [0.212, 0.681, 0.107], [0.088, 0.282, 0.630]])
    lab = np.array([[0.210, 0.794, -0.004], [1.978, -2.429, 0.451], [0.026, 0.783, -0.809]])
    for colours in (palette.CLUSTERS, palette.RAMP, palette.TRAFFIC):
        light = (np.array([palette.rgb(colour) for colour in colours]) / 255) ** 2.2
        for eye in eyes:
            assert (
                pdist(np.cbrt((light @ np.transpose(eye)).clip(0, 1) @ cones.T) @ lab.T).min()
                > 0.06
            )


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
    assert position_text(185.99999999, -5.5) == "05°30.000′S 174°00.000′W"


def test_a_few_junk_fixes_do_not_set_the_first_view(read):
    junk = track([(0, 0), (5, 5)], vessel="junk", origin=(-179, 1))
    view = compose(read(passages(each=60).drop("trip"), junk).load()).view
    assert view.width < 0.2
