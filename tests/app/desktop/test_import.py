"""The import dialog, the report and dropping files, driven by real clicks and keys."""

import polars as pl
import pytest
from PySide6.QtCore import QCoreApplication, QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFileDialog, QLabel

from tests.core.io.writers import voyage
from wakeline_app.desktop.importing.dialog import ImportDialog
from wakeline_app.desktop.importing.report_dialog import ReportDialog

DOUBTFUL = "time,lat,lon\n03/04/2024 09:00,50,1\n"
FLEET = pl.concat(voyage(257000001 + n, (5, 60 + n), ship_type=70 + 10 * (n % 2)) for n in range(4))


def read(user, *files, **options):
    user.application.projects.open(files, options)
    return asked(user)


def asked(user):
    user.settle()
    return user.dialog(ImportDialog)


def click(user, button):
    user.click(button)
    return asked(user)


def pick(box, title):
    box.setCurrentIndex(box.findText(title, Qt.MatchFlag.MatchStartsWith))
    box.activated.emit(box.currentIndex())


def test_an_answer_is_remembered_for_that_header_alone(start, save):
    user = start()
    dialog = read(user, save(DOUBTFUL))
    assert "day or the month" in dialog.notice.text()
    assert dialog.table.item(0, 0).text() == "03/04/2024 09:00"
    pick(dialog.file_page.spelling["date_order"], "Month first")
    dialog.file_page.spelling["timezone"].setEditText("Europe/Oslo")
    assert click(user, dialog.open_button) is None
    assert f"{user.fleet.report.period[0]:%d %b %H}" == "04 Mar 08"

    user = start()
    other = save("Date time,lat,lon\n2024-06-01 09:00,50,1\n", name="other.csv")
    assert read(user, save(DOUBTFUL.replace("/04", "/05")), other) is None
    assert [f"{time:%d %b %H}" for time in user.fleet.report.period] == ["05 Mar 08", "01 Jun 09"]
    assert "Europe/Oslo" in user.application.status.currentMessage()
    assert read(user, save(DOUBTFUL), date_order="dmy") is None
    assert user.fleet.report.period[0].month == 4
    assert "does not fit" in read(user, save(DOUBTFUL.replace("03/", "13/"))).notice.text()


def test_an_answer_can_be_forgotten(start, save):
    user = start()
    dialog = read(user, path := save(DOUBTFUL))
    pick(dialog.file_page.spelling["date_order"], "Day first")
    click(user, dialog.open_button)
    user.actions.import_settings.trigger()
    asked(user).remember.setChecked(False)
    assert click(user, asked(user).open_button) is None
    assert read(start(), path) is not None


def test_the_vessel_column_and_the_speed_unit_are_asked_for(start, save):
    rows = FLEET.select("time", "lon", "lat", hull="mmsi", speed=18.0)
    user = start()
    dialog = read(user, save(rows, name="boats.csv"))
    assert "several vessels" in dialog.notice.text()
    pick(dialog.file_page.columns["vessel"], "hull")
    dialog = click(user, dialog.open_button)
    assert "speed unit" in dialog.notice.text()
    pick(dialog.file_page.spelling["speed_unit"], "km/h")
    assert click(user, dialog.open_button) is None
    assert user.fleet.report.vessels == 4
    assert user.fleet.load().fixes["sog"][0] == pytest.approx(9.72, abs=0.01)


def test_a_file_with_no_header_in_another_encoding(start, save):
    user = start()
    dialog = read(user, path := save("2024-03-14 09:00;50,5;1,5;ЃЌЏ\n".encode("cp1251")))
    pick(dialog.file_page.spelling["encoding"], "Cyrillic")
    assert dialog.table.item(0, 3).text() == "ЃЌЏ"
    assert click(user, dialog.open_button) is dialog
    for n, field in enumerate(["time", "lat", "lon", "name"], 1):
        pick(dialog.file_page.columns[field], f"Column {n}")
    assert click(user, dialog.open_button) is None
    assert (user.fleet.tracks["name"][0], user.fleet.load().fixes["lat"][0]) == ("ЃЌЏ", 50.5)
    assert read(start(), path) is not None


def test_filter_trip_rules_and_fleet_list(qtbot, start, save):
    user = start()
    assert read(user, save(FLEET)) is None
    user.actions.import_settings.trigger()
    page = (dialog := asked(user)).scope_page
    dialog.pages.setCurrentWidget(page)
    click(user, page.view_button)
    qtbot.keyClicks(page.end, "soon")
    assert "no time" in click(user, dialog.open_button).notice.text()
    page.end.setText("2024-03-14 08:05")
    page.ship_types["tug"].setChecked(True)
    dialog = click(user, dialog.open_button)
    assert "passes the filter" in dialog.notice.text()
    dialog.scope_page.fleet_list.setText(str(save("MMSI,Name,Type\n257000003,BO,tug\n")))
    dialog.scope_page.gap.setValue(0.5)
    assert click(user, dialog.open_button) is None
    assert user.fleet.tracks["name"].to_list() == ["BO"]
    assert (user.fleet.report.rows_kept, user.fleet.report.trips) == (6, 0)


def test_the_report_saves_the_dropped_rows(start, save, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "lost"), ""))
    user = start()
    read(user, save(FLEET, FLEET[0], name="fleet.csv"))
    user.actions.report.trigger()
    report = user.dialog(ReportDialog)
    (line,) = (label for label in report.findChildren(QLabel) if label.text() == "1: duplicate")
    assert line.textFormat() == Qt.TextFormat.PlainText
    click(user, report.save_button)
    assert pl.read_csv(tmp_path / "lost.csv")["row", "reason"].rows() == [(34, "duplicate")]


def test_a_dropped_folder_is_opened_and_never_moved(start, save):
    user, dragged = start(), QMimeData()
    dragged.setUrls([QUrl.fromLocalFile(save(FLEET).parent)])
    actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    for kind in (QDragEnterEvent, QDropEvent):
        keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier
        QCoreApplication.sendEvent(
            user.window, event := kind(QPoint(99, 99), actions, dragged, *keys)
        )
        assert (event.isAccepted(), event.dropAction()) == (True, Qt.DropAction.CopyAction)
    assert asked(user) is None
    assert user.fleet.report.vessels == 4
