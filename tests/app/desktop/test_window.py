"""The window, driven by real clicks."""

import gc
import threading

import numpy as np
import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QPointF, Qt, QThread
from PySide6.QtWidgets import QFileDialog, QMessageBox

from tests import kitchen_sink
from tests.simulated import place
from wakeline.chart import palette
from wakeline.chart.mercator import to_y
from wakeline.plugin.registry import installed
from wakeline.simulation import simulate_tugs
from wakeline_app.desktop.launch import collect_garbage_here
from wakeline_app.desktop.window import Window

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture(scope="module", autouse=True)
def _no_widget_outlives_these_tests():
    """Collect the closed windows here, before another thread or Python's exit can."""
    yield
    gc.collect()
    gc.enable()


@pytest.fixture
def make_window(qtbot):
    windows = []

    def make(registry, file=None):
        windows.append(window := Window(registry))
        collect_garbage_here(window)
        window.resize(1366, 768)
        window.show()
        if file:
            window.workflow.open([file], {})
            settle(qtbot, window)
        return window

    yield make
    for window in windows:
        window.close()
        qtbot.waitUntil(lambda window=window: not window.isVisible(), timeout=30_000)
        assert not window.workflow.jobs.busy
        assert not window.map.renders.busy
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def settle(qtbot, window):
    def idle():
        drawn = window.map.shown is window.state.document or not window.map.isVisible()
        return drawn and not window.workflow.jobs.busy

    qtbot.waitUntil(idle, timeout=60_000)


def run(qtbot, window):
    qtbot.mouseClick(window.analysis.run_button, LEFT)
    settle(qtbot, window)


@pytest.fixture
def window(qtbot, make_window, harbour_file):
    window = make_window(installed(), harbour_file)
    run(qtbot, window)
    return window


@pytest.fixture
def sink(make_window, harbour_file):
    return make_window(kitchen_sink.registry(), harbour_file)


def on_screen(window, xy):
    (lon,), (lat,) = place([xy])
    return window.map.mapFromScene(window.map.box.mapViewToScene(QPointF(lon, float(to_y(lat)))))


def selected_row(window):
    (index,) = window.tables.view.selectionModel().selectedRows()
    return window.tables.model.rows.row(index.row(), named=True)


def assert_map_and_series_show(window, trip):
    fixes = window.state.document.fleet.take([trip]).fixes
    assert window.map.selection.line.getData()[0] == pytest.approx(fixes["lon"].to_numpy())
    assert window.series.speed.getOriginalDataset()[1] == pytest.approx(fixes["sog"].to_numpy())
    assert window.series.course.getOriginalDataset()[1] == pytest.approx(fixes["cog"].to_numpy())


def message(window):
    (box,) = window.findChildren(QMessageBox)
    assert box.textFormat() == Qt.TextFormat.PlainText
    return box.text()


def test_from_opening_a_file_to_the_export(qtbot, make_window, harbour_file, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_, **__: ([str(harbour_file)], ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    window = make_window(installed())
    qtbot.mouseClick(window.welcome.open_button, LEFT)
    settle(qtbot, window)
    assert not window.export_action.isEnabled()
    qtbot.keyClicks(window.analysis.form.editors["k"].widget, "3")
    run(qtbot, window)
    assert "56 of 58 trips" in window.analysis.finding.text()
    qtbot.mouseClick(window.toolbar.widgetForAction(window.export_action), LEFT)
    settle(qtbot, window)
    assert str(tmp_path) in message(window)
    assert (tmp_path / "map.html").exists()


def test_the_sample_is_one_click_away(qtbot, make_window):
    window = make_window(installed())
    qtbot.mouseClick(window.welcome.sample_button, LEFT)
    settle(qtbot, window)
    assert window.legend.topLevelItemCount() > 50


def test_a_click_on_a_trip_selects_it_everywhere(qtbot, window):
    qtbot.mouseClick(window.map.viewport(), LEFT, pos=on_screen(window, (1500, -2000)))
    assert (selected_row(window)["trip"], selected_row(window)["status"]) == (1001, "off-lane")
    assert_map_and_series_show(window, 1001)


def test_a_click_on_a_route_selects_it_everywhere(qtbot, window):
    qtbot.mouseClick(window.map.viewport(), LEFT, pos=on_screen(window, (0, 4500)))
    assert selected_row(window)["route"] == window.legend.selectedItems()[0].text(0) == "Route 2 N"
    assert_map_and_series_show(window, selected_row(window)["representative_trip"])


def test_a_click_on_a_sorted_row_selects_it_everywhere(qtbot, window):
    window.tables.tabs.setCurrentIndex(2)
    view = window.tables.view
    view.sortByColumn(0, Qt.SortOrder.DescendingOrder)
    qtbot.mouseClick(view.viewport(), LEFT, pos=view.visualRect(view.model().index(2, 0)).center())
    assert_map_and_series_show(window, 55)
    assert window.legend.selectedItems()[0].text(0) == "Route 2 N"


def test_the_legend_selects_and_hides_a_route(qtbot, window):
    def shows_colour():
        image, at = window.map.grab().toImage(), on_screen(window, (-350, 2100))
        pixels = np.array(
            [image.pixelColor(at.x() + dx, at.y()).getRgb()[:3] for dx in range(-8, 9)]
        )
        return np.abs(pixels - palette.rgb(palette.CLUSTERS[1])).sum(axis=1).min() < 30

    assert shows_colour()
    (item,) = window.legend.findItems("Route 2 N", Qt.MatchFlag.MatchExactly)
    with qtbot.waitSignal(window.map.drawn):
        item.setCheckState(0, Qt.CheckState.Unchecked)
    assert not shows_colour()
    qtbot.mouseClick(
        window.legend.viewport(), LEFT, pos=window.legend.visualItemRect(item).center()
    )
    assert selected_row(window)["route"] == "Route 2 N"


def test_chart_axes_keep_their_units(qtbot, window):
    window.centre.setCurrentWidget(window.charts)
    window.charts.plots[0].setXRange(0, 0.5)
    assert window.charts.plots[0].getAxis("bottom").autoSIPrefixScale == 1


def test_a_preset_fills_the_form(window):
    form = window.analysis.form
    form.editors["preset"].widget.setCurrentText("paper")
    assert (form.values()["outliers"], form.values()["least_trips"]) == ("paper", 1)
    form.editors["preset"].widget.setCurrentText("default")
    assert (form.values()["outliers"], "k" in form.values()) == ("spread", False)


def test_every_kind_of_output_is_shown(qtbot, sink):
    run(qtbot, sink)
    sink.centre.setCurrentWidget(sink.charts)
    for n, panels in enumerate([1, 1, 1, 1, 1, 3]):
        sink.charts.chooser.setCurrentIndex(n)
        assert [bool(plot.items) for plot in sink.charts.plots] == [True] * panels
        sink.grab()
    sink.tables.view.selectRow(0)
    assert_map_and_series_show(sink, selected_row(sink)["trip"])
    assert {"Buoys", "Heat"} < {
        sink.legend.topLevelItem(n).text(0) for n in range(sink.legend.topLevelItemCount())
    }


def test_cards_similar_trips_and_values_along_a_trip(qtbot, sink):
    run(qtbot, sink)
    qtbot.mouseClick(sink.centre.cards.cards[0], LEFT)
    assert sink.state.selection.cluster == sink.state.document.result.table("kinds")["cluster"][0]
    sink.tables.tabs.setCurrentIndex(0)
    sink.tables.view.selectRow(0)
    trip = selected_row(sink)["trip"]
    speeds = sink.state.document.fleet.take([trip]).fixes["sog"]
    sizes = sink.map.selection.along.data["size"]
    assert (len(sizes), sizes[speeds.arg_max()]) == (len(speeds), sizes.max())
    qtbot.mouseClick(sink.tables.similar_button, LEFT)
    expected = sink.state.document.result.similar_trips(trip)
    assert sink.tables.model.rows["trip"].equals(expected["trip"])
    assert len(sink.map.selection.similar.getData()[0]) == expected["fixes"].sum()


def test_a_point_of_the_tugs_scatter_shows_its_segment_in_phases(qtbot, make_window, save):
    window = make_window(installed(), save(simulate_tugs(2, 12).drop("lon", "lat")))
    assert window.analysis.chooser.currentData() == "tug-profile"  # the others need positions
    window.analysis.form.editors["moves"].set(5000)
    run(qtbot, window)
    charts, result = window.charts, window.state.document.result
    for n in range(len(result.charts)):
        charts.chooser.setCurrentIndex(n)
        assert all(plot.items for plot in charts.plots)
    n, scatter = next((n, c) for n, c in enumerate(result.charts) if c.name == "scatter")
    charts.chooser.setCurrentIndex(n)
    qtbot.wait(100)
    box, point = charts.plots[0].vb, scatter.rows.sort("pc1").row(-1, named=True)
    view = box.scene().views()[0]
    at = view.mapFromScene(box.mapViewToScene(QPointF(point["pc1"], point["pc2"])))
    qtbot.mouseClick(view.viewport(), LEFT, pos=at)
    seconds = window.series.speed.getOriginalDataset()[0]
    assert (seconds[0], seconds[-1]) == (point["start"].timestamp(), point["end"].timestamp())
    assert len(window.series.shading) == 4


def test_a_run_is_in_the_background_and_can_be_cancelled(qtbot, sink, monkeypatch):
    threads, original = [], kitchen_sink.run
    monkeypatch.setattr(
        kitchen_sink, "run", lambda *a: threads.append(QThread.isMainThread()) or original(*a)
    )
    sink.analysis.form.editors["act"].widget.setCurrentText("wait")
    qtbot.mouseClick(sink.analysis.run_button, LEFT)
    qtbot.waitUntil(
        lambda: sink.status.bar.value() == 500 and any(plot.items for plot in sink.charts.plots)
    )
    assert not sink.analysis.run_button.isEnabled()
    qtbot.mouseClick(sink.status.cancel_button, LEFT)
    settle(qtbot, sink)
    assert (threads, sink.state.document.result, sink.analysis.run_button.isEnabled()) == (
        [False],
        None,
        True,
    )


def test_a_result_that_comes_after_cancel_never_lands(qtbot, sink, monkeypatch):
    release, original = threading.Event(), kitchen_sink.run
    monkeypatch.setattr(kitchen_sink, "run", lambda *a: (original(*a), release.wait())[0])
    qtbot.mouseClick(sink.analysis.run_button, LEFT)
    qtbot.mouseClick(sink.status.cancel_button, LEFT)
    release.set()
    settle(qtbot, sink)
    assert sink.state.document.result is None


def test_closing_during_a_run_stops_it(qtbot, sink):
    sink.workflow.run("sink", {"act": "wait"})
    sink.close()
    qtbot.waitUntil(lambda: not sink.isVisible())
    assert not sink.workflow.jobs.busy


@pytest.mark.parametrize("act", ["raise", "exit", "nonsense"])
def test_a_failing_plugin_leaves_the_data(qtbot, sink, act):
    document = sink.state.document
    sink.analysis.form.editors["act"].widget.setCurrentText(act)
    run(qtbot, sink)
    assert "'sink' failed" in message(sink)
    assert sink.state.document is document


def test_a_bad_file_is_explained_and_the_open_one_stays(qtbot, make_window, save):
    window = make_window(installed(), save("time,sog\n2024-03-14 08:00,1\n"))
    window.workflow.open([save("")], {})
    settle(qtbot, window)
    assert "empty" in message(window)
    assert window.state.document.fleet.report.rows_kept == 1
