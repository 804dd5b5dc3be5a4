"""Saving, reopening and recovering the user's work."""

import os
import subprocess
import sys

import pytest
from PySide6.QtCore import Qt

from wakeline import Filter
from wakeline.progress import silent
from wakeline.project import Project, open_project, save_project
from wakeline_app.desktop.work.editing import rename
from wakeline_app.desktop.work.recovery import Recovery

CRASH = """
import os, sys
from pathlib import Path
from PySide6.QtWidgets import QApplication
from wakeline.plugin.registry import installed
from wakeline.store.database import Database
from wakeline_app.desktop.application import Application
from wakeline_app.desktop.window import Window
from wakeline_app.desktop.work.editing import rename

home, project = map(Path, sys.argv[1:])
app = QApplication([])
application = Application(window := Window(), installed(), home)

def hang(*_):
    print("saving", flush=True)
    sys.stdin.read()

def save_once_copied():
    if not application.controller.copying.busy and any(home.glob("recovery/*/unsaved")):
        Database.write = hang
        application.projects.save()

application.state.run_view_changed.connect(lambda: rename(application.state, 2, "Ferry"))
application.controller.copying.changed.connect(save_once_copied)
application.projects.open([project], {})
app.exec()
"""


def test_a_project_comes_back_with_its_runs_names_and_view(start, user, tmp_path):
    rename(user.state, 2, "Ferry")
    user.state.keep.set(Filter(vessels=["v1", "v2"]))
    user.state.restyle(colour_by="speed", visible={"lanes": False})
    user.map.zoom_by(3)
    user.settle()
    assert user.window.isWindowModified()
    user.save(tmp_path / "harbour")
    assert (user.window.isWindowModified(), user.window.windowTitle()) == (
        False,
        "harbour.wakeline[*] – Wakeline",
    )
    again = start()
    again.click(again.window.welcome.recent_buttons[0])
    assert again.result.trips.equals(user.result.trips)
    assert "Ferry" in again.result.clusters["name"]
    assert again.state.filtered.trips.equals(user.state.filtered.trips)
    assert [(x.name, x.visible) for x in again.state.layers()] == [
        (x.name, x.visible) for x in user.state.layers()
    ]
    assert vars(again.map.view()) == pytest.approx(vars(user.map.view()))


@pytest.mark.parametrize(
    ("answer", "closes"), [("Cancel", False), ("Discard", True), ("Save", True)]
)
def test_closing_with_unsaved_work_asks(qtbot, user, tmp_path, answer, closes):
    user.will_choose(path := tmp_path / "kept.wakeline")
    user.window.close()
    user.answer(answer)
    qtbot.waitUntil(lambda: user.window.isVisible() != closes)
    assert path.exists() == (answer == "Save")
    assert not (closes and any((tmp_path / "home").glob("recovery/*")))


def test_opening_other_data_asks_and_a_failed_save_keeps_the_work(user, save, tmp_path):
    user.open(save("time,sog\n2024-03-14 08:00,1\n"))
    (tmp_path / "file").touch()
    user.will_choose(tmp_path / "file" / "a.wakeline")
    user.answer("Save")
    assert "cannot write there" in user.message().text()
    assert (user.window.isWindowModified(), user.result.metrics["routes"]) == (True, 3)


def test_a_process_killed_during_a_save_loses_nothing(start, user, tmp_path):
    user.save(path := tmp_path / "harbour.wakeline")
    before, pipe = path.read_bytes(), subprocess.PIPE
    command = [sys.executable, "-c", CRASH, tmp_path / "home", path]
    offscreen = {**os.environ, "QT_QPA_PLATFORM": "offscreen"}
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=offscreen) as process:
        assert process.stdout.readline().strip() == b"saving"
        assert user.application.controller.abandoned() is None  # it is still that window's
        process.kill()
    assert path.read_bytes() == before
    again = start()
    again.application.projects.offer_recovery()
    again.answer("Recover it")
    assert again.window.isWindowModified()
    assert again.application.controller.path.value == path
    again.save(path)
    assert open_project(path).runs[0].names == {"group:2": "Ferry"}
    assert again.application.controller.abandoned() is None


def test_recovered_work_does_not_replace_a_project_saved_since(harbour, tmp_path):
    save_project(project := Project(harbour), path := tmp_path / "harbour.wakeline")
    (recovery := Recovery.begin(tmp_path / "recovery")).write(project, path, silent)
    assert recovery.origin == path
    save_project(Project(harbour, view={"run": None}), path)
    recovery.write(project, path, silent)
    assert recovery.origin is None


def test_docks_come_back_to_their_places(start, user, harbour_file):
    user.window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, user.space.docks["Runs"])
    user.space.docks["Vessel"].close()
    user.leave()
    again = start(harbour_file)
    assert again.window.dockWidgetArea(again.space.docks["Runs"]).name == "RightDockWidgetArea"
    assert not again.space.docks["Vessel"].isVisible()


def test_the_view_of_every_format_comes_back(start, request):
    for path in (request.config.rootpath / "tests/core/project/saved").iterdir():
        user = start(path)
        assert user.state.filtered.trips["vessel"].unique().to_list() == ["v1"]
        assert user.map.picture.scene.key[0].title == "Speed (kn)"
        assert [layer.name for layer in user.state.layers() if not layer.visible][:1] == ["lanes"]
        assert (user.map.view().left + user.map.view().right) / 2 == pytest.approx(-29.95)


def test_a_second_window_asks_before_it_replaces_the_first_ones_work(start, user, tmp_path):
    user.save(path := tmp_path / "shared.wakeline")
    other = start(path)
    user.run("density")
    user.tool(user.actions.save)
    user.tool(user.actions.save)
    assert user.message() is None
    rename(other.state, 2, "Ferry")

    other.tool(other.actions.save)
    assert "saved by another window" in other.message().text()
    other.answer("Cancel")
    assert (len(open_project(path).runs), other.window.isWindowModified()) == (2, True)

    other.tool(other.actions.save)
    other.answer("Replace their work")
    assert [run.names for run in open_project(path).runs] == [{"group:2": "Ferry"}]
    user.tool(user.actions.save)
    user.will_choose(mine := tmp_path / "mine.wakeline")
    user.answer("Save mine under another name")
    assert [len(open_project(file).runs) for file in (path, mine)] == [1, 2]
