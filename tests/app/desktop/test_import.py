"""The import dialog, the report and dropping files, driven by real clicks and keys."""

import gc

import polars as pl
import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QMimeData, QPointF, QSettings, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFileDialog, QLabel

from tests.core.read.writers import voyage
from wakeline.plugin.registry import installed
from wakeline_app.desktop.importing.dialog import ImportDialog
from wakeline_app.desktop.launch import collect_garbage_here
from wakeline_app.desktop.importing.report_dialog import ReportDialog
from wakeline_app.desktop.window import Window

DOUBTFUL = "time,lat,lon\n03/04/2024 09:00,50,1\n"
FLEET = pl.concat(voyage(257000001 + n, (5, 60 + n), ship_type=70 + 10 * (n % 2)) for n in range(4))


class User:
    def __init__(self, qtbot, settings):
        self.qtbot = qtbot
        self.window = Window(installed(), QSettings(str(settings), QSettings.Format.IniFormat))
        collect_garbage_here(self.window)
        self.window.show()

    @property
    def fleet(self):
        return self.window.state.document.fleet

    def dialog(self, kind=ImportDialog):
        self.qtbot.waitUntil(lambda: not self.window.workflow.jobs.busy, timeout=60_000)
        return next((d for d in self.window.findChildren(kind) if d.isVisible()), None)

    def open(self, *files, **options):
        self.window.workflow.open(files, options)
        return self.dialog()

    def pick(self, box, title):
        box.setCurrentIndex(box.findText(title, Qt.MatchFlag.MatchStartsWith))
        box.activated.emit(box.currentIndex())

    def click(self, button):
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        return self.dialog()


@pytest.fixture
def start(qtbot, tmp_path):
    """Each call is a new start of the program, with the same settings file."""
    users = []
    yield lambda: users.append(User(qtbot, tmp_path / "settings.ini")) or users[-1]
    while users:
        window = users.pop().window
        window.close()
        qtbot.waitUntil(lambda window=window: not window.isVisible(), timeout=30_000)
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    gc.enable()


def test_an_answer_is_remembered_for_that_header_alone(start, save):
    user = start()
    dialog = user.open(save(DOUBTFUL))
    assert "day or the month" in dialog.notice.text()
    assert dialog.table.item(0, 0).text() == "03/04/2024 09:00"
    user.pick(dialog.file_page.spelling["date_order"], "Month first")
    dialog.file_page.spelling["timezone"].setEditText("Europe/Oslo")
    assert user.click(dialog.open_button) is None
    assert f"{user.fleet.report.period[0]:%d %b %H}" == "04 Mar 08"

    user = start()
    other = save("Date time,lat,lon\n2024-06-01 09:00,50,1\n", name="other.csv")
    assert user.open(save(DOUBTFUL.replace("/04", "/05")), other) is None
    assert [f"{time:%d %b %H}" for time in user.fleet.report.period] == ["05 Mar 08", "01 Jun 09"]
    assert "Europe/Oslo" in user.window.status.currentMessage()
    assert user.open(save(DOUBTFUL), date_order="dmy") is None
    assert user.fleet.report.period[0].month == 4
    assert "does not fit" in user.open(save(DOUBTFUL.replace("03/", "13/"))).notice.text()


def test_an_answer_can_be_forgotten(start, save):
    user = start()
    dialog = user.open(path := save(DOUBTFUL))
    user.pick(dialog.file_page.spelling["date_order"], "Day first")
    user.click(dialog.open_button)
    user.window.settings_action.trigger()
    user.dialog().remember.setChecked(False)
    assert user.click(user.dialog().open_button) is None
    assert start().open(path) is not None


def test_the_vessel_column_and_the_speed_unit_are_asked_for(start, save):
    rows = FLEET.select("time", "lon", "lat", hull="mmsi", speed=18.0)
    user = start()
    dialog = user.open(save(rows, name="boats.csv"))
    assert "several vessels" in dialog.notice.text()
    user.pick(dialog.file_page.columns["vessel"], "hull")
    dialog = user.click(dialog.open_button)
    assert "speed unit" in dialog.notice.text()
    user.pick(dialog.file_page.spelling["speed_unit"], "km/h")
    assert user.click(dialog.open_button) is None
    assert user.fleet.report.vessels == 4
    assert user.fleet.load().fixes["sog"][0] == pytest.approx(9.72, abs=0.01)


def test_a_file_with_no_header_in_another_encoding(start, save):
    user = start()
    dialog = user.open(path := save("2024-03-14 09:00;50,5;1,5;ЃЌЏ\n".encode("cp1251")))
    user.pick(dialog.file_page.spelling["encoding"], "Cyrillic")
    assert dialog.table.item(0, 3).text() == "ЃЌЏ"
    assert user.click(dialog.open_button) is dialog
    for n, field in enumerate(["time", "lat", "lon", "name"], 1):
        user.pick(dialog.file_page.columns[field], f"Column {n}")
    assert user.click(dialog.open_button) is None
    assert (user.fleet.tracks["name"][0], user.fleet.load().fixes["lat"][0]) == ("ЃЌЏ", 50.5)
    assert start().open(path) is not None


def test_filter_trip_rules_and_fleet_list(qtbot, start, save):
    user = start()
    assert user.open(save(FLEET)) is None
    user.window.settings_action.trigger()
    page = (dialog := user.dialog()).scope_page
    dialog.pages.setCurrentWidget(page)
    user.click(page.view_button)
    qtbot.keyClicks(page.end, "soon")
    assert "no time" in user.click(dialog.open_button).notice.text()
    page.end.setText("2024-03-14 08:05")
    page.ship_types["tug"].setChecked(True)
    dialog = user.click(dialog.open_button)
    assert "passes the filter" in dialog.notice.text()
    dialog.scope_page.fleet_list.setText(str(save("MMSI,Name,Type\n257000003,BO,tug\n")))
    dialog.scope_page.gap.setValue(0.5)
    assert user.click(dialog.open_button) is None
    assert user.fleet.tracks["name"].to_list() == ["BO"]
    assert (user.fleet.report.rows_kept, user.fleet.report.trips) == (6, 0)


def test_the_report_saves_the_dropped_rows(start, save, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "lost"), ""))
    user = start()
    user.open(save(FLEET, FLEET[0], name="fleet.csv"))
    user.window.report_action.trigger()
    report = user.dialog(ReportDialog)
    (line,) = (label for label in report.findChildren(QLabel) if label.text() == "1: duplicate")
    assert line.textFormat() == Qt.TextFormat.PlainText
    user.click(report.save_button)
    assert pl.read_csv(tmp_path / "lost.csv")["row", "reason"].rows() == [(34, "duplicate")]


def test_a_dropped_folder_is_opened_and_never_moved(start, save):
    user, dragged = start(), QMimeData()
    dragged.setUrls([QUrl.fromLocalFile(save(FLEET).parent)])
    actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    for kind in (QDragEnterEvent, QDropEvent):
        keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier
        QCoreApplication.sendEvent(
            user.window, event := kind(QPointF(99, 99), actions, dragged, *keys)
        )
        assert (event.isAccepted(), event.dropAction()) == (True, Qt.DropAction.CopyAction)
    assert user.dialog() is None
    assert user.fleet.report.vessels == 4
