"""What is selected in one view shows in all."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QGuiApplication

from tests.simulated import KNOT, passages
from wakeline.render import palette
from wakeline.simulation import simulate_tugs
from wakeline_app.desktop.map.vessels import markers_at
from wakeline_app.desktop.model.selection import Selection
from wakeline_app.desktop.preferences import Preferences

CONTROL = Qt.KeyboardModifier.ControlModifier


def assert_map_and_series_show(user, trip):
    fixes = user.fleet.take([trip]).fixes
    assert user.map.picture.highlight.path[:, 0] == pytest.approx(fixes["lon"].to_numpy())
    assert user.curve("Speed")[1] == pytest.approx(fixes["sog"].to_numpy())
    assert user.curve("Course")[1] == pytest.approx(fixes["cog"].to_numpy())


def selected_trips(user):
    return set(user.fleet.trips.filter(user.state.selection.value.among(user.fleet.trips))["trip"])


def in_plot(plot, x, y):
    view = plot.scene().views()[0]
    return view.viewport(), view.mapFromScene(plot.vb.mapViewToScene(QPointF(x, y)))


def test_a_click_on_a_trip_selects_it_everywhere(user):
    user.click(user.map.viewport(), user.at(1500, -2000))
    assert (user.selected_row()["trip"], user.selected_row()["status"]) == (1001, "off-lane")
    assert_map_and_series_show(user, 1001)
    assert user.shows(palette.HIGHLIGHT, 1500, -2000)
    start, end = user.state.selection.value.span.row(0)[1:]
    assert user.timeline.chosen.getRegion() == (start.timestamp(), end.timestamp())


def test_a_click_on_a_route_selects_it_everywhere(user):
    user.click(user.map.viewport(), user.at(0, 4500))
    legend = user.space.layers.legend
    assert user.selected_row()["route"] == legend.selectedItems()[0].text(0) == "Route 2 N"
    assert_map_and_series_show(user, user.selected_row()["representative_trip"])


def test_a_click_on_a_fairway_tells_of_it_and_selects_its_trips(user):
    user.state.restyle(visible={"routes": False, "trips": False})
    user.settle()
    user.click(user.map.viewport(), user.at(0, 4500))
    assert selected_trips(user) == set(user.fleet.trips.filter(label="north")["trip"])
    assert (user.selected_row()["direction"], user.selected_row()["passages"]) == ("N", 12)
    assert "12 passages N and 0 S" in user.map.picture.highlight.note


def test_rows_select_one_trip_or_several(user):
    user.space.tables.tabs.setCurrentIndex(user.space.tables.tabs.count() - 1)
    view = user.space.tables.view
    view.sortByColumn(0, Qt.SortOrder.DescendingOrder)
    user.click(view.viewport(), view.visualRect(view.model().index(2, 0)).center())
    assert_map_and_series_show(user, 55)
    assert user.space.layers.legend.selectedItems()[0].text(0) == "Route 2 N"
    user.click(view.viewport(), view.visualRect(view.model().index(0, 0)).center(), CONTROL)
    assert selected_trips(user) == {55, 1001}
    assert [user.curve("Speed", n)[0][0] for n in (0, 1)] == [0, 0]  # they start together
    view.actions()[0].trigger()
    copied = QGuiApplication.clipboard().text().splitlines()
    assert [line.split("\t")[0] for line in copied] == ["trip", "1001", "55"]


@pytest.mark.parametrize("tool", ["box", "lasso"])
def test_a_box_or_a_lasso_selects_the_trips_through_it(user, tool):
    user.tool(user.actions.tools[tool])
    corners = [(-1500, 5000), (1500, 5000), (1500, 4000)] + [(-1500, 4000)] * (tool == "lasso")
    user.drag(user.map.viewport(), [user.at(*corner) for corner in corners])
    north = set(user.fleet.trips.filter(label="north")["trip"])
    assert selected_trips(user) == set(user.space.tables.model.rows["trip"]) == north
    user.click(user.map.viewport(), user.at(1500, -2000), CONTROL)
    assert selected_trips(user) == {*north, 1001}


def test_hovering_tells_of_the_vessel(qtbot, start, save):
    rows = passages(each=1, noise_m=0).with_columns(name=pl.lit("<b>Gull</b>"), ship_type=52)
    user = start(save(rows))
    qtbot.mouseMove(user.map.viewport(), user.at(0, 4500))
    qtbot.waitUntil(lambda: bool(user.map.tools.details))
    title, craft, motion = user.map.tools.details
    assert (title, craft) == ("<b>Gull</b>, trip 2", "v2 · tug")
    assert motion == "2024-03-14 08:21:00 UTC · 7.0 kn · 018°"


def test_a_search_shows_a_vessel_with_its_trips_and_results(user):
    user.type(user.space.search, "V3")
    own = user.result.trips.filter(vessel="v3")
    assert selected_trips(user) == set(own["trip"])
    page = user.space.vessel.text.toPlainText().split()
    assert page[:3] == ["v3", "Id", "v3"]
    assert f"Route 2 N {own.filter(cluster=2).height}" in " ".join(page)
    user.type(user.space.search, "nobody")
    assert "nobody" in user.application.status.currentMessage()


def test_the_series_reads_off_values_and_moves_a_marker(qtbot, user):
    user.click(user.map.viewport(), user.at(1500, -2000))
    fixes = user.fleet.take([1001]).fixes
    seconds = fixes["time"].dt.epoch("s").to_numpy()
    slope = np.gradient(fixes["sog"].to_numpy() * KNOT, seconds)
    assert user.curve("Accel.")[1] == pytest.approx(slope)
    plot = user.space.series.plots["Speed"]
    qtbot.mouseMove(*in_plot(plot, seconds[7], 5))
    qtbot.waitUntil(lambda: user.state.cursor.value is not None)
    spans = user.state.selection.value.spans
    ((lon, _),) = markers_at(user.state.run_view, spans, user.state.cursor.value)
    assert lon == pytest.approx(fixes["lon"][7], abs=3e-4)
    assert plot.reading.toPlainText() == f"Speed\n{fixes['sog'][7]:.3g} kn"


def test_times_follow_the_chosen_zone_across_a_change_of_clocks(user):
    user.click(user.space.series.zone_button)
    dialog = user.dialog(Preferences)
    dialog.zone.setCurrentText("Europe/Oslo")
    user.click(dialog.ok)
    axis = user.space.series.plots["Speed"].getAxis("bottom")
    times = [datetime(2024, 3, 31, hour, 30, tzinfo=UTC).timestamp() for hour in (0, 1)]
    assert axis.tickStrings(times, 1, 3600) == ["01:30", "03:30"]
    assert axis.tickStrings([-10 * 86_400], 1, 86_400) == ["22 Dec"]
    assert user.state.zone.value == ZoneInfo("Europe/Oslo")


def test_every_kind_of_output_is_shown(sink):
    sink.run()
    charts = sink.space.centre.charts
    sink.space.centre.setCurrentWidget(charts)
    for n, panels in enumerate([1, 1, 1, 1, 1, 3]):
        charts.chooser.setCurrentIndex(n)
        sink.settle()
        assert [bool(plot.items) for plot in charts.plots] == [True] * panels
        sink.window.grab()
    assert {"Buoys", "Heat"} < {layer.title for layer in sink.state.layers()}
    charts.chooser.setCurrentIndex(1)
    charts.plots[0].setXRange(0, 0.5)
    assert charts.plots[0].getAxis("bottom").autoSIPrefixScale == 1  # or 0.4 nm would read 400


def test_a_box_in_a_scatter_selects_its_trips(sink):
    sink.run()
    charts = sink.space.centre.charts
    sink.space.centre.setCurrentWidget(charts)
    charts.chooser.setCurrentIndex(1)
    sink.tool(sink.actions.tools["box"])
    charts.plots[0].setRange(xRange=(0, 8), yRange=(0, 15))
    sink.settle()
    (viewport, first), (_, last) = (in_plot(charts.plots[0], *at) for at in ((3, 2), (3.9, 12)))
    sink.drag(viewport, [first, first + QPoint(9, -9), last])
    inside = sink.fleet.trips.filter(pl.col("length_nm").is_between(3, 3.9))["trip"]
    assert selected_trips(sink) == set(inside) != set()
    assert len(charts.rings[0][1].data) == len(inside)


def test_cards_similar_trips_and_values_along_a_trip(sink):
    sink.run()
    sink.click(sink.space.centre.cards.cards[0])
    assert sink.state.selection.value.cluster == sink.result.table("kinds")["cluster"][0]
    sink.space.tables.tabs.setCurrentIndex(0)
    sink.space.tables.view.selectRow(0)
    sink.settle()
    trip = sink.selected_row()["trip"]
    assert_map_and_series_show(sink, trip)
    speeds = sink.fleet.take([trip]).fixes["sog"]
    (sizes,) = (s.width for s in sink.map.picture.highlight.strokes if s.opacity == 0.75)
    assert (len(sizes), sizes[speeds.arg_max()]) == (len(speeds), sizes.max())
    sink.click(sink.space.tables.similar_button)
    expected = sink.result.similar_trips(trip)
    assert sink.space.tables.model.rows["trip"].equals(expected["trip"])
    assert len(sink.map.picture.highlight.strokes[0].xy) == expected["fixes"].sum()


def test_similar_trips_come_to_the_front_of_a_selected_tab(sink):
    sink.run()
    sink.state.select(Selection.of_rows(sink.fleet.trips.head(3), None))
    sink.space.tables.view.selectRow(1)
    sink.settle()
    sink.click(sink.space.tables.similar_button)
    expected = sink.result.similar_trips(sink.fleet.trips["trip"][1])
    assert sink.space.tables.model.rows["trip"].equals(expected["trip"])


def test_a_point_of_the_tugs_scatter_shows_its_segment_in_phases(start, save):
    user = start(save(simulate_tugs(2, 12).drop("lon", "lat")))
    assert user.space.analysis.chooser.currentData() == "tug-profile"  # the others need positions
    user.run(moves=5000)
    charts = user.space.centre.charts
    for n in range(len(user.result.charts)):
        charts.chooser.setCurrentIndex(n)
        user.settle()
        assert charts.plots
        assert all(plot.items for plot in charts.plots)
    n, scatter = next((n, c) for n, c in enumerate(user.result.charts) if c.name == "scatter")
    charts.chooser.setCurrentIndex(n)
    user.qtbot.wait(100)
    point = scatter.rows.sort("pc1").row(-1, named=True)
    user.click(*in_plot(charts.plots[0], point["pc1"], point["pc2"]))
    seconds = user.curve("Speed")[0]
    assert (seconds[0], seconds[-1]) == (point["start"].timestamp(), point["end"].timestamp())
    assert len(user.space.series.plots["Speed"].shading) == 4


@pytest.mark.parametrize("value", ["north", 3])
def test_a_files_own_columns_are_not_taken_for_a_results(start, save, value):
    own = dict.fromkeys(("cluster", "note", "other_track", "colour", "about"), pl.lit(value))
    user = start(save(passages(each=6).with_columns(**own)))
    for algorithm in (None, "events", "gbwtc"):
        if algorithm:
            user.run(algorithm)
        user.state.narrow(vessels=["v1", "v2"])
        user.settle()
        user.space.tables.tabs.setCurrentIndex(user.space.tables.tabs.count() - 1)
        user.space.tables.view.selectRow(0)
        user.settle()
        assert (user.message(), user.state.selection.value.spans.height) == (None, 1)
        assert_map_and_series_show(user, 1)
        user.state.narrow(vessels=[])
