from types import SimpleNamespace

import pytest
from PySide6.QtCore import QPoint, QSettings, Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from tests.user import LEFT
from wakeline.plugin.registry import discover
from wakeline_app.desktop.plugins.choices import restore_plugins
from wakeline_app.desktop.plugins.dialog import PluginDialog

PLUGIN = """
open(__file__ + ".ran", "w").close()
from wakeline.plugin import Algorithm, hook
__version__ = "0.7"

@hook
def wakeline_algorithms():
    return [Algorithm("mine", "<b>Mine", "mine:run")]
"""


@pytest.fixture
def user(qtbot, tmp_path, monkeypatch):
    """Somebody with a plugin file, who can start Wakeline afresh and click in the dialog."""
    (file := tmp_path / "mine.py").write_text(PLUGIN)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (str(file), ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    user = SimpleNamespace(file=file, mark=tmp_path / "mine.py.ran", registry=discover(False))

    def end():
        for path in (file, tmp_path):
            user.registry.remove(path)
        user.mark.unlink(missing_ok=True)

    def start(own_only=False):
        end()
        settings = QSettings(str(tmp_path / "settings.ini"), QSettings.Format.IniFormat)
        user.registry = discover(others=False)
        user.registry.own_only = own_only
        restore_plugins(user.registry, settings)
        user.dialog = PluginDialog(None, user.registry, settings)
        qtbot.addWidget(user.dialog)
        user.dialog.show()

    def load(button, answer="Load"):
        qtbot.mouseClick(getattr(user.dialog, button), LEFT)
        (box,) = [box for box in user.dialog.findChildren(QMessageBox) if box.isVisible()]
        assert ("your rights" in box.text(), user.mark.exists()) == (True, False)
        qtbot.mouseClick(next(b for b in box.buttons() if answer in b.text()), LEFT)

    def item(name):
        return user.dialog.list.findItems(name, Qt.MatchFlag.MatchExactly)[0]

    def click(name, x=60):
        row = user.dialog.list.visualItemRect(item(name))
        qtbot.mouseClick(user.dialog.list.viewport(), LEFT, pos=QPoint(x, row.center().y()))

    vars(user).update(start=start, load=load, item=item, click=click)
    user.switch = lambda name: click(name, x=10)
    start()
    yield user
    end()


@pytest.mark.parametrize("button", ["load_file", "load_folder"])
def test_a_plugin_runs_once_agreed_and_until_it_is_removed(user, qtbot, button):
    user.load(button, "Cancel")
    assert not user.mark.exists()
    with qtbot.waitSignal(user.dialog.changed):
        user.load(button)
    assert [user.item("mine").text(column) for column in (1, 3)] == ["0.7", "<b>Mine"]
    user.start()
    assert "mine" in user.registry.algorithms
    user.click("mine")
    qtbot.mouseClick(user.dialog.remove, LEFT)
    assert ("mine" in user.registry.algorithms, user.file.exists()) == (False, True)
    user.start()
    assert not user.mark.exists()


def test_what_is_switched_off_stays_off_and_never_runs(user):
    user.load("load_file")
    for name in ("mine", "gbwtc", "formats"):
        user.switch(name)
    assert not {"mine", "gbwtc"} & set(user.registry.algorithms)
    user.start()
    assert not {"mine", "gbwtc"} & set(user.registry.algorithms)
    assert (user.mark.exists(), "delimited" in user.registry.readers) == (False, True)
    user.switch("mine")
    user.start()
    assert "mine" in user.registry.algorithms


def test_starting_with_no_plugins_forgets_nothing(user):
    user.load("load_file")
    user.start(own_only=True)
    assert (user.mark.exists(), user.item("mine").text(3)) == (False, "Switched off")
    user.start()
    assert "mine" in user.registry.algorithms


def test_an_error_can_be_copied_and_mended(user, qtbot):
    user.file.write_text("import sys\nsys.exit('no licence')\n")
    user.load("load_file")
    assert user.item("mine").text(3) == "Failed to load: SystemExit: no licence"
    qtbot.mouseClick(user.dialog.copy, LEFT)
    assert 'mine.py", line 2' in QApplication.clipboard().text()
    user.file.write_text(PLUGIN)
    qtbot.mouseClick(user.dialog.reload, LEFT)
    assert "mine" in user.registry.algorithms


def test_a_missing_file_is_listed_until_it_comes_back(user, qtbot):
    user.load("load_file")
    user.file.unlink()
    user.start()
    assert "missing" in user.item("mine").text(3)
    user.file.write_text(PLUGIN)
    user.click("mine")
    qtbot.mouseClick(user.dialog.reload, LEFT)
    assert "mine" in user.registry.algorithms


def test_a_plugin_that_ended_the_last_start_is_left_off(user):
    user.load("load_file")
    user.file.write_text("raise KeyboardInterrupt")
    with pytest.raises(KeyboardInterrupt):
        user.start()
    user.start()
    assert user.item("mine").text(3) == "Switched off"
