"""From opening a file to the export, and the queue and history of runs."""

import json
import os
import shlex
import subprocess
import sys
import threading
from datetime import timedelta

import polars as pl
import pytest
from PySide6.QtCore import Qt, QThread
from PySide6.QtGui import QGuiApplication

from tests import kitchen_sink
from tests.simulated import START, along, passages, track
from wakeline import Filter
from wakeline.simulation import simulate_tugs


def copied_command(user):
    user.bring("Runs")
    user.click(user.space.runs.command_button)
    text = QGuiApplication.clipboard().text()
    if os.name == "nt":  # the words as the Command Prompt passes them to a program
        echo = f'"{sys.executable}" -c "import json, sys; print(json.dumps(sys.argv[1:]))" {text}'
        return json.loads(subprocess.check_output(echo, shell=True))[1:-1]
    return shlex.split(text)[1:-1]


def test_routes_from_a_file_to_the_export(start, harbour_file, tmp_path):
    user = start()
    user.will_choose(harbour_file)
    user.click(user.window.welcome.open_button)
    user.qtbot.keyClicks(user.space.analysis.form.editors["k"].widget, "3")
    user.run()
    assert "56 of 58 trips" in user.space.analysis.finding.text()
    user.click(user.map.viewport(), user.at(0, 4500))
    user.space.selection_menu.rename.trigger()
    user.reply("North ferry")
    assert user.selected_row()["route"] == "North ferry"
    user.click(user.map.viewport(), user.at(1500, -2000))
    user.space.selection_menu.explain.trigger()
    user.reply("Dredging")
    assert user.selected_row()["note"] == "Dredging"
    user.export(tmp_path / "out")
    trips = pl.read_csv(tmp_path / "out" / "trips.csv")
    assert set(trips.filter(label="north")["cluster_name"]) == {"North ferry"}
    assert trips.filter("explained").select("trip", "note").rows() == [(1001, "Dredging")]
    assert "North ferry" in (tmp_path / "out" / "map.html").read_text("utf-8")


def test_vessel_types_from_a_file_to_the_export(start, save, tmp_path):
    slow = passages({"slow": [(0, 0), (2000, 500), (0, 1000)]}, 12, vessels=12, fixes=30)
    fast = passages({"fast": [(0, 0), (20_000, 9000)]}, 12, vessels=12, fixes=30)
    fast = fast.with_columns(pl.col("trip") + 100, vessel="f" + pl.col("vessel"))
    user = start(save(slow, fast))
    user.run("erl-dtc", k=2)
    user.click(user.space.centre.cards.cards[0])
    assert user.space.layers.legend.selectedItems()
    user.export(tmp_path / "out", {"tables", "pdf"})
    trips = pl.read_csv(tmp_path / "out" / "trips.csv")
    assert sorted(trips.group_by("label", "cluster").len()["len"]) == [12, 12]
    assert (tmp_path / "out" / "map_A4.pdf").read_bytes().startswith(b"%PDF")


def test_a_tug_profile_from_a_file_to_the_export(start, save, tmp_path):
    user = start(save(simulate_tugs(2, 12)))
    user.run("tug-profile", moves=5000)
    assert user.space.centre.currentWidget() is user.space.centre.charts
    user.export(tmp_path / "out", {"tables"})
    profile = pl.read_csv(tmp_path / "out" / "profile.csv")
    assert profile["time_s"].to_list() == list(range(profile.height))


def test_passages_over_a_drawn_line(start, harbour_file, command, tmp_path):
    user = start(harbour_file)
    user.choose("passage-lines")
    user.click(user.space.analysis.form.editors["lines"].widget.draw_buttons["lines"])
    user.draw((6000, -300), (6000, 900))
    user.run()
    assert user.result.table("crossings").height == 24 + 20
    assert command(*copied_command(user), tmp_path, "--format", "tables")[0] == 0
    assert pl.read_csv(tmp_path / "crossings.csv").height == 24 + 20


def test_the_sample_is_one_click_away(start):
    user = start()
    user.click(user.window.welcome.sample_button)
    assert user.space.layers.legend.topLevelItemCount() > 50
    assert not user.window.isWindowModified()


def test_a_preset_fills_the_form(user):
    form = user.space.analysis.form
    form.editors["preset"].widget.setCurrentText("paper")
    assert (form.editors["outliers"].get(), form.values()) == ("paper", {"preset": "paper"})
    form.editors["preset"].widget.setCurrentText("default")
    assert (form.editors["outliers"].get(), form.values()) == ("spread", {})


def test_the_history_switches_results_and_runs_again(user):
    user.run(k=2)
    user.bring("Runs")
    history, form = user.space.runs.history, user.space.analysis.form
    assert "k: 2" in history.item(0).text()
    user.click(history.viewport(), history.visualItemRect(history.item(1)).center())
    assert user.result.metrics["routes"] == 3
    user.click(user.space.runs.again_button)
    assert (form.isVisible(), form.values()) == (True, {})  # not the k that the run found
    user.bring("Runs")
    user.click(user.space.runs.remove_button)
    assert (history.count(), user.result.metrics["routes"]) == (2, 2)
    user.click(history.viewport(), history.visualItemRect(history.item(1)).center())
    assert user.result is None


def test_the_copied_command_gives_the_same_result(user, command, tmp_path):
    user.space.filters.draw_button.click()
    user.draw((-900, -900), (7000, -900), (7000, 1500), (-900, 5000))
    user.state.narrow(end="2024-03-14T19:00", speed_kn=(1, 40), clusters=[0, 2], run=1)
    user.run(least_trips=3, ignore_direction=True)
    user.will_choose(tmp_path / "harbour")
    user.bring("Runs")
    user.click(user.space.runs.command_button)
    user.answer("Save")
    assert command(*copied_command(user), tmp_path / "out", "--format", "tables")[0] == 0
    again = pl.read_csv(tmp_path / "out" / "trips.csv").select("trip", "cluster", "fixes")
    assert again.rows() == user.result.trips.select(again.columns).rows()
    record = json.loads((tmp_path / "out" / "run.json").read_bytes())
    assert record["filter"] == user.result.record.filter != ""
    assert record["parameters"] == user.result.parameters


def test_runs_queue_in_the_background_and_each_can_be_cancelled(qtbot, sink, monkeypatch):
    threads, original = [], kitchen_sink.run
    monkeypatch.setattr(
        kitchen_sink, "run", lambda *a: threads.append(QThread.isMainThread()) or original(*a)
    )
    for act, limit in (("wait", 5), ("work", 6), ("work", 7)):
        sink.set(act=act, limit_kn=limit)
        sink.click(sink.space.analysis.run_button, settle=False)
    charts, runs = sink.space.centre.charts, sink.space.runs
    qtbot.waitUntil(lambda: sink.application.status.bar.value() == 500 and bool(charts.plots))
    sink.state.keep.set(Filter(vessels=["v1"]))  # too late for those in the queue
    runs.queue.setCurrentRow(1)
    sink.click(runs.cancel_button, settle=False)
    sink.click(sink.application.status.cancel_button)
    assert [run.settings for run in sink.state.project.value.runs] == [{"limit_kn": 7}]
    assert (threads, sink.result.trips.height) == ([False, False], 58)


def test_a_result_that_comes_after_cancel_never_lands(sink, monkeypatch):
    release, original = threading.Event(), kitchen_sink.run
    monkeypatch.setattr(kitchen_sink, "run", lambda *a: (original(*a), release.wait())[0])
    sink.click(sink.space.analysis.run_button, settle=False)
    sink.click(sink.application.status.cancel_button, settle=False)
    release.set()
    sink.settle()
    assert sink.result is None


def test_closing_during_a_run_stops_it(qtbot, sink):
    sink.set(act="wait")
    sink.click(sink.space.analysis.run_button, settle=False)
    sink.window.close()
    qtbot.waitUntil(lambda: not sink.window.isVisible())
    assert not sink.application.busy


@pytest.mark.parametrize("act", ["raise", "exit", "nonsense"])
def test_a_failing_plugin_leaves_the_data(sink, act):
    run_view = sink.state.run_view
    sink.run(act=act)
    assert "'sink' failed" in sink.message().text()
    sink.answer("Copy the details")
    assert "Traceback" in QGuiApplication.clipboard().text()
    assert sink.state.run_view is run_view


def test_a_plugin_loaded_in_the_manager_can_be_run_at_once(start, harbour_file, request):
    from wakeline.plugin.registry import discover
    from wakeline_app.desktop.plugins.dialog import PluginDialog

    user = start(harbour_file, discover())
    before = user.space.analysis.chooser.count()
    user.actions.plugins.trigger()
    dialog = user.dialog(PluginDialog)
    dialog.offer_to_load(request.config.rootpath / "plugins" / "example")
    user.answer("Load")
    user.qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    user.space.analysis.chooser.setCurrentIndex(before)
    user.run()
    assert user.result.record.versions["plugin"].startswith(("example", "wakeline-"))


def test_a_bad_file_is_explained_and_the_open_one_stays(start, save):
    user = start(save("time,sog\n2024-03-14 08:00,1\n"))
    user.open(save(""))
    assert "empty" in user.message().text()
    assert user.fleet.report.rows_kept == 1


def test_a_run_without_charts_may_follow_one_whose_charts_are_open(start, harbour_file):
    (user := start(harbour_file)).run("gbwtc")
    charts = user.space.centre.charts
    user.space.centre.setCurrentWidget(charts)
    charts.chooser.setCurrentIndex(charts.chooser.count() - 1)
    user.settle()
    user.run("density")
    assert (user.message(), charts.plots) == (None, [])


def test_the_timeline_counts_all_that_sail_at_once(start, save):
    """Five short trips at one time, in a month that the timeline shows in steps of two hours."""
    way = along([(0, 0), (1000, 0)], 5)
    tugs = [track(way + 500 * n, vessel=f"tug {n}") for n in range(5)]
    user = start(save(*tugs, *(track(way, start=START + timedelta(days=n)) for n in (10, 20, 30))))
    assert user.space.centre.timeline.clock.text() == "Up to 5 under way"
