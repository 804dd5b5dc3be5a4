from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QPoint

import wakeline
from tests import kitchen_sink
from tests.user import LEFT
from wakeline.export.subject import Subject
from wakeline.plugin.registry import discover
from wakeline.progress import silent
from wakeline.render.map.scene import compose
from wakeline_app.desktop.export_dialog import ExportDialog

EXAMPLE = Path(__file__).parents[3] / "plugins" / "example"


@pytest.fixture
def opened(qtbot, tmp_path):
    registry = discover(others=False)
    registry.load(EXAMPLE)

    def show(subject, *only):
        qtbot.addWidget(dialog := ExportDialog(None, subject, registry, tmp_path / "out"))
        dialog.show()
        if only:
            qtbot.mouseClick(dialog.none, LEFT)
            assert not dialog.export.isEnabled()
        for box in map(dialog.boxes.get, only):
            qtbot.mouseClick(box, LEFT, pos=QPoint(8, box.height() // 2))
        return dialog

    yield show
    registry.remove(EXAMPLE)


@pytest.fixture
def exported(qtbot):
    def click(dialog):
        with qtbot.waitSignal(dialog.chosen) as chosen:
            qtbot.mouseClick(dialog.export, LEFT)
        assert not dialog.isVisible()
        return {path.name: path for path in chosen.args[0](silent)}

    return click


def test_one_click_gives_the_usual_files_and_a_map_to_print(opened, exported, routes, tmp_path):
    dialog = opened(Subject(routes.fleet, routes))
    assert (dialog.width() <= 1300, dialog.height() <= 680, dialog.export.isDefault()) == (
        True,
    ) * 3
    usual = {path.name for path in routes.export(tmp_path / "usual")}
    assert set(exported(dialog)) == usual | {"map_A4.pdf"}


def test_the_map_is_as_shown_and_as_titled(opened, exported, routes, qtbot):
    scene = compose(routes.fleet.load(), routes)
    scene = replace(scene, layers=[d for d in scene.layers if d.name != "stretches"])
    dialog = opened(Subject(routes.fleet, routes, scene, scene.view), "svg", "summary-text")
    dialog.title.selectAll()
    qtbot.keyClicks(dialog.title, "Approaches")
    qtbot.keyClicks(dialog.paper, "L")
    files = exported(dialog)
    assert set(files) == {"map_Letter.svg", "summary.txt"}
    words = set(ElementTree.parse(files["map_Letter.svg"]).getroot().itertext())
    assert words & {"Approaches", "Fairways", "Unusual stretches"} == {"Approaches", "Fairways"}


def test_one_chart_is_picked_from_the_list(opened, exported, harbour, qtbot):
    result = wakeline.run("sink", harbour, registry=kitchen_sink.registry())
    dialog = opened(Subject(harbour, replace(result, charts=result.charts[:2])), "charts-pdf")
    row = dialog.charts.visualItemRect(dialog.charts.item(0))
    qtbot.mouseClick(dialog.charts.viewport(), LEFT, pos=QPoint(10, row.center().y()))
    assert set(exported(dialog)) == {"scatter.pdf"}


def test_with_no_result_only_what_has_content_is_offered(opened, exported, harbour):
    dialog = opened(Subject(harbour), "tables", "fixes", "workbook", "model", "summary-text")
    assert set(exported(dialog)) == {"trips.csv", "fixes.csv"}


@pytest.mark.parametrize(
    ("folder", "cause"), [("", "whole path"), (f"{__file__}/x", "cannot write")]
)
def test_a_bad_folder_keeps_the_dialog_open(opened, harbour, qtbot, folder, cause):
    dialog = opened(Subject(harbour))
    dialog.folder.setText(folder)
    with qtbot.assertNotEmitted(dialog.chosen):
        qtbot.mouseClick(dialog.export, LEFT)
    assert (dialog.isVisible(), cause in dialog.message.text()) == (True, True)
