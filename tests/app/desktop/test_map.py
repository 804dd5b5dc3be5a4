"""The map's layers, colours and tools, the filter and the timeline."""

import json
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
import shapely
from PySide6.QtCore import QPointF, Qt

from tests.simulated import GEOD, START, along, place, track
from tests.tiles import write_mbtiles
from wakeline.progress import silent
from wakeline.project import Project
from wakeline.render import palette
from wakeline.render.map.playback import moment_of
from wakeline_app.desktop.map.draw_tool import range_and_bearing
from wakeline_app.desktop.model.run_view import RunView
from wakeline_app.desktop.widgets import CHECKED, UNCHECKED

ROUTE_2 = (-350, 2100)
OPEN_WATER = (5000, 4000)


def row(view, title):
    (item,) = view.findItems(title, Qt.MatchFlag.MatchStartsWith)
    return item


def switch(user, title, state):
    row(user.space.layers.list, title).setCheckState(state)
    user.settle()


def on_timeline(user, minutes):
    seconds = (START + timedelta(minutes=minutes)).timestamp()
    return user.timeline.plot.mapFromScene(user.timeline.box.mapViewToScene(QPointF(seconds, 1)))


@pytest.fixture
def two_ships(start, save):
    """A tug at 5 kn along the south, and later a tanker at 20 kn along the north."""
    tug = track(along([(0, 0), (9300, 0)], 61), vessel="tug", ship_type="tug")
    fast = along([(0, 4000), (9300, 4000)], 16)
    later = START + timedelta(minutes=120)
    return start(save(tug, track(fast, vessel="tanker", start=later, ship_type="tanker")))


def test_unticking_a_route_hides_it_and_keeps_it_from_a_run(user):
    assert user.shows(palette.CLUSTERS[1], *ROUTE_2)
    row(user.space.layers.legend, "Route 2 N").setCheckState(0, UNCHECKED)
    user.settle()
    assert not user.shows(palette.CLUSTERS[1], *ROUTE_2)
    assert user.space.tables.model.rows["route"].to_list() == ["Route 1 E", "Route 1 W"]
    user.run()
    assert "north" not in set(user.result.trips["label"])
    user.click(user.space.centre.clear_button)
    assert "Trips outside this run" in {layer.title for layer in user.state.layers()}


@pytest.mark.parametrize("by", ["Ship type", "Speed", "Time"])
def test_tracks_take_the_colours_of_the_key(two_ships, by):
    box = two_ships.space.layers.colour_by
    box.activated.emit(box.findText(by))
    two_ships.state.restyle(opacity={"trips": 1}, arrows=False, graticule=False)
    two_ships.settle()
    key = dict(two_ships.map.picture.scene.key[0].entries)
    south, north = {
        "Ship type": ("Tug", "Tanker"),
        "Speed": ("5 to 10", "20 to 25"),
        "Time": ("2024-03-14 08:00", "2024-03-14 09:52"),
    }[by]
    for label, place_m in ((south, (2900, 0)), (north, (2900, 4000))):
        near = two_ships.colours_near(*place_m, reach=3) - palette.rgb(palette.WATER)
        inked = near[np.abs(near).sum(axis=1).argmax()]
        tints = np.array([palette.rgb(colour) for colour in key.values()]) - palette.rgb(
            palette.WATER
        )
        assert list(key)[(tints @ inked / np.linalg.norm(tints, axis=1)).argmax()] == label


def test_arrows_point_the_way_that_was_sailed(two_ships):
    headings = [mark.heading_deg for mark in two_ships.map.picture.marks]
    assert len(headings) > 3
    assert headings == pytest.approx([0] * len(headings), abs=1)


def test_density_counts_hours_or_transits_and_not_fixes(two_ships):
    switch(two_ships, "Traffic density", CHECKED)
    layer = two_ships.map.picture.scene.layers[-1]
    assert (layer.title.split()[0], len(set(layer.feature))) == ("Transits", 1)
    two_ships.space.layers.measure.activated.emit(1)
    two_ships.settle()
    layer = two_ships.map.picture.scene.layers[-1]
    y = layer.xy[layer.offsets[:-1], 1]
    slow, fast = (np.median(layer.feature[side]) for side in (y < y.mean(), y > y.mean()))
    assert slow > fast


def test_night_is_dark_and_is_remembered(start, user):
    user.tool(user.actions.night)
    assert user.shows(palette.NIGHT.water, *OPEN_WATER, within=1)
    assert user.window.palette().window().color().lightness() < 60
    user.leave()
    again = start()
    assert again.state.scheme.value.night
    again.tool(again.actions.night)


def test_overlays_and_charts_are_layers_with_order_and_opacity(user, tmp_path):
    corners = np.column_stack(place([(4000, 3000), (6000, 3000), (6000, 5000), (4000, 5000)]))
    zone = {
        "type": "Feature",
        "properties": {},
        "geometry": shapely.Polygon(corners).__geo_interface__,
    }
    (tmp_path / "zone.geojson").write_text(json.dumps(zone))
    user.will_choose(tmp_path / "zone.geojson")
    user.actions.overlay.trigger()
    user.settle()
    assert user.shows(palette.LIMIT, 4000, 4000, within=90)
    user.will_choose(
        write_mbtiles(tmp_path / "chart.mbtiles", [(8, 106, 92), (8, 106, 91)], name="Chart")
    )
    user.actions.chart.trigger()
    user.settle()
    assert user.shows("#086a5c", 2500, 4000, within=1)
    layers = user.space.layers
    layers.list.setCurrentItem(row(layers.list, "Chart"))
    while layers.up.isEnabled():
        user.click(layers.up)
    assert not user.shows(palette.LIMIT, 4000, 4000, within=90)
    layers.opacity.setValue(50)
    user.settle()
    assert user.shows("#79afab", 2500, 4000, within=6)
    user.click(layers.remove_button)
    assert user.shows(palette.WATER, 2500, 4000, within=1)


def test_online_tiles_come_only_while_switched_on(qtbot, start, user, service, tmp_path):
    service.gate.clear()
    user.application.charts.add_service("Test", service.url, "© Test")
    with qtbot.waitSignal(user.map.drawn):  # a slow server does not hold up the tracks
        user.map.zoom_by(1.2)
    service.gate.set()
    user.settle()
    zoom = int(service.asked[-1][0].split("/")[1])
    assert np.median(user.colours_near(*OPEN_WATER)[:, 0]) == zoom
    user.save(tmp_path / "a.wakeline")
    switch(user, "Test", UNCHECKED)
    asked = len(service.asked)
    user.map.zoom_by(4)
    user.settle()
    start(tmp_path / "a.wakeline")
    assert len(service.asked) == asked


def test_range_and_bearing(user):
    user.tool(user.actions.tools["measure"])
    user.draw((0, 0), (4000, 4000), (4000, 0))
    lon, y = np.array(user.map.tools.points).T
    lat = np.degrees(np.arctan(np.sinh(np.radians(y))))
    bearing, _, metres = GEOD.inv(lon[1], lat[1], lon[2], lat[2])
    assert range_and_bearing(np.array(user.map.tools.points)) == [
        f"{metres / 1852:.2f} nm   {bearing % 360:05.1f}° T",
        f"In all {GEOD.line_length(lon, lat) / 1852:.2f} nm",
    ]
    user.space.selection_menu.escape()
    assert (user.map.tools.points, user.actions.tools["pan"].isChecked()) == ([], True)


def test_each_limit_of_the_filter_narrows_the_map_and_the_table(two_ships):
    user, panel = two_ships, two_ships.space.filters
    user.bring("Filter")

    def left():
        user.settle()
        drawn = user.map.picture.scene.layers[0]
        vessels = user.space.tables.model.rows["vessel"].to_list()
        assert drawn.rows["vessel"][drawn.feature].to_list() == vessels
        user.click(panel.clear_button)
        return vessels

    user.type(panel.least, "12,5")
    assert left() == ["tanker"]
    user.type(panel.vessels, "TUG")
    assert left() == ["tug"]
    user.type(panel.start, "2024-03-14 09:30")
    assert left() == ["tanker"]
    row(panel.ship_types, "Tug").setCheckState(CHECKED)
    assert left() == ["tug"]
    user.click(panel.draw_button)
    user.draw((1000, 3000), (5000, 3000), (3000, 4400))
    assert left() == ["tanker"]
    user.type(panel.end, "yesterday")
    assert ("is no time" in panel.message.text(), bool(user.state.keep.value)) == (True, False)
    user.type(panel.end, "2020-01-01")
    assert (user.map.picture.scene.layers, user.space.tables.model.rows.height) == ([], 0)
    user.run()
    assert "No fix passes" in user.message().text()


def test_the_timelines_window_is_drawn_dragged_and_cleared(two_ships):
    user, viewport = two_ships, two_ships.timeline.plot.viewport()
    edges, vessels = user.timeline.bars.getData()
    assert np.sum(vessels * np.diff(edges)) == pytest.approx(75 * 60, abs=4 * (edges[1] - edges[0]))
    user.drag(viewport, [on_timeline(user, minutes) for minutes in (10, 20, 30)])
    assert user.state.filtered.kept.sum() == pytest.approx(20, abs=1)
    user.drag(viewport, [on_timeline(user, minutes) for minutes in (20, 60, 134)])
    keep = user.state.keep.value
    assert (keep.end - keep.start).total_seconds() == pytest.approx(20 * 60, abs=60)
    assert user.state.filtered.trips["vessel"].to_list() == ["tanker"]
    user.timeline.box.clicked.emit(None)
    assert not user.state.keep.value


def test_playback_moves_a_symbol_along_the_track(qtbot, two_ships):
    user = two_ships
    user.click(user.timeline.plot.viewport(), on_timeline(user, 30))
    assert user.shows(palette.TYPE_COLOURS["tug"], 4630, 0)
    assert not user.shows(palette.TYPE_COLOURS["tug"], 8000, 0)
    user.click(user.map.viewport(), user.at(4650, 0))
    assert user.state.selected_vessels() == ["tug"]
    before = user.state.moment.value
    user.click(user.timeline.play_button, settle=False)
    qtbot.waitUntil(lambda: user.state.moment.value > before + 20)
    user.click(user.timeline.stop_button)
    assert user.state.moment.value is None


def test_a_vessel_is_placed_between_its_fixes_and_not_across_a_gap(read):
    steps = [60] * 5 + [7200] + [60] * 4
    rows = track(along([(0, 0), (0, 3000)], 11), steps).with_columns(trip=pl.lit(1))

    def at(seconds, rows=rows, **options):
        run_view = RunView.of(Project(read(rows, **options)), (), None, silent)
        return moment_of(run_view.tracks, run_view.gaps, START.timestamp() + seconds, 600)

    assert at(90).trails.lat == pytest.approx(place([(0, 0), (0, 300), (0, 450)])[1], abs=1e-7)
    assert [len(at(seconds).crafts) for seconds in (-1, 400, 3600)] == [0, 1, 0]
    assert len(at(3600, gap_min=150).crafts) == 1
    assert len(at(5400, track(along([(0, 0), (0, 90_000)], 6), 3600)).crafts) == 1
