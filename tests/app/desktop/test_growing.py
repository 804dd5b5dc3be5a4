"""A project that grows, in the window: adding, updating, places, undo, and runs together."""

from datetime import timedelta

import polars as pl
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QFileDialog

from tests.simulated import passages
from wakeline import Filter
from wakeline.project import open_project
from wakeline.render import palette
from wakeline_app.desktop.map.highlight import Highlight
from wakeline_app.desktop.model.selection import Selection
from wakeline_app.desktop.work import editing


@pytest.fixture(scope="module")
def next_day(save):
    rows = passages(each=[5, 5, 60], seed=3).with_columns(
        pl.col("time") + timedelta(days=2), pl.col("trip") + 2000, vessel="a" + pl.col("vessel")
    )
    return save(rows, name="next.csv")


def legend(user):
    tree = user.space.layers.legend
    items = map(tree.topLevelItem, range(tree.topLevelItemCount()))
    return {item.text(0): item.text(1) for item in items if item.text(1)}


def rename(user, cluster, name):
    user.state.select_cluster(cluster, None)
    user.space.selection_menu.rename.trigger()
    user.reply(name)


def test_adding_a_day_and_updating_keeps_the_names(user, next_day, tmp_path):
    rename(user, 1, "Ferry")
    user.will_choose(next_day)
    user.tool(user.actions.add_data)
    assert "Added next.csv" in user.application.status.currentMessage()
    assert "Out of date: data was added" in user.space.analysis.finding.text()
    assert (legend(user), user.fleet.trips.height) == (
        {"Ferry E / W": "44", "Route 2 N": "12"},
        128,
    )

    user.bring("Runs")
    user.click(user.space.runs.update_button)
    assert legend(user) == {"Ferry E / W": "54", "Route 2 N": "72"}
    assert not user.space.runs.update_button.isVisible()
    user.save(path := tmp_path / "a.wakeline")
    assert open_project(path).result(1).trips.height == 128

    user.bring("Project")
    user.click(user.space.project.remove_button)
    user.answer("Take it out")
    assert (user.fleet.trips.height, user.window.isWindowModified()) == (58, True)


def test_a_dropped_file_joins_a_saved_project(user, next_day, tmp_path):
    user.application.projects.drop([next_day])
    user.answer("Cancel")
    user.save(tmp_path / "a.wakeline")
    for _ in range(2):
        user.application.projects.drop([next_day])
        user.settle()
    assert "already holds" in user.message().text()
    assert (user.state.project.value.import_numbers, len(user.state.project.value.runs)) == (
        [1, 2],
        1,
    )


def test_a_folder_is_followed_only_where_the_user_chose_it(start, user, next_day, tmp_path):
    def look(who):
        for _ in range(2):  # a file is taken once it has stopped growing
            who.application.following.look()
            who.settle()
        return who.state.project.value.import_numbers

    (folder := tmp_path / "daily").mkdir()
    user.monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    user.bring("Project")
    user.click(user.space.project.follow_button)
    user.save(path := tmp_path / "a.wakeline")
    (folder / "next.csv").write_bytes(next_day.read_bytes())
    assert look(user) == [1, 2]

    user.window.settings.remove("follow")
    stranger = start(path)
    assert look(stranger) == [1]
    stranger.bring("Project")
    stranger.click(stranger.space.project.follow_button)
    assert look(stranger) == [1, 2]


def test_names_notes_places_and_removed_runs_are_undone_and_redone(user):
    def work():
        project = user.state.project.value
        return list(project.places), [(dict(run.names), len(run.notes)) for run in project.runs]

    steps = [work()]
    rename(user, 2, "North")
    steps.append(work())
    user.state.select_vessel("v0", None)
    editing.explain(user.state, "Survey")
    steps.append(work())
    user.bring("Project")
    user.click(user.space.project.places.draw_buttons["lines"])
    user.draw((6000, -300), (6000, 900))
    steps.append(work())
    user.bring("Runs")
    user.click(user.space.runs.remove_button)
    steps.append(work())
    assert (steps[-1], user.actions.undo.text()) == ((["Line 1"], []), "&Undo removing run 1")
    for action, expected in ((user.actions.undo, steps[-2::-1]), (user.actions.redo, steps[1:])):
        for step in expected:
            action.trigger()
            user.settle()
            assert work() == step
            assert (user.result is None) == (not step[1])


def test_a_place_stays_on_the_map_and_runs_are_shown_together(user, tmp_path):
    user.choose("passage-lines")
    user.click(user.space.analysis.form.editors["lines"].widget.draw_buttons["lines"])
    user.draw((6000, -1500), (6000, 900))
    user.run()
    user.state.show_run(1)
    user.choose("events")
    user.settle()
    assert user.shows(palette.LIMIT, 6000, -1000, within=90)

    user.bring("Runs")
    runs = user.space.runs.history
    box = runs.visualItemRect(runs.item(0))
    user.click(runs.viewport(), QPoint(box.left() + 8, box.center().y()))
    assert user.state.shown_runs() == (1, 2)
    assert {"Routes", "Passage lines (run 2)", "Your lines"} <= {
        x.title for x in user.state.layers()
    }
    user.export(tmp_path / "out", {"tables", "map"})
    assert pl.read_csv(tmp_path / "out" / "run2_crossings.csv").height == 44
    assert "Passage lines (run 2)" in (tmp_path / "out" / "map.html").read_text("utf-8")

    user.run("compare", before=2)
    assert user.result.table("changes").select(
        "name", pl.col("before") + pl.col("after")
    ).rows() == [("Line 1", 44)]
    user.state.select(Selection.of_row(user.result.table("changes"), 0, None))
    marked = Highlight.of(user.state.run_view, user.state.selection.value, None)
    assert (len(marked.path), marked.note.partition(":")[0]) == (2, "Line 1")


def test_a_filter_gives_one_count_everywhere(user):
    user.state.keep.set(Filter(vessels=["v0", "v1"]))
    user.settle()
    routes = next(table.rows for table in user.state.filtered.tables if table.name == "routes")
    assert routes["trips", "vessels"].rows() == [(8, 2), (8, 2), (4, 2)]
    assert legend(user) == {"Route 1 E / W": "16", "Route 2 N": "4"}
    layer = next(x.rendered for x in user.state.layers() if x.name == "routes")
    assert layer.rows["about"][0].startswith("Route 1 E: 8 trips")
    assert user.timeline.clock.text() == "Up to 2 under way"

    user.state.keep.set(Filter())
    user.run("passage-lines", lines={"Gate": "LINESTRING (-29.92 44.99, -29.92 45.01)"})
    user.state.keep.set(Filter(vessels=["v0", "v1"]))
    user.settle()
    tables = {table.name: table.rows for table in user.state.filtered.tables}
    assert tables["lines"]["crossings"].sum() == tables["crossings"].height == 16


def test_a_filter_hides_the_fairways_that_its_trips_do_not_sail(user):
    def shown():
        table = next(t.rows for t in user.state.filtered.tables if t.name == "fairways")
        layer = next(x.rendered for x in user.state.layers() if x.name == "fairways")
        return set(table["direction"]), len(set(layer.feature))

    assert shown() == ({"E", "W", "N"}, 2)
    user.state.keep.set(Filter(run=1, clusters=[2]))
    user.settle()
    assert shown() == ({"N"}, 1)
