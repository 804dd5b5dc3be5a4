"""Messages in plain text, and choosing files."""

import traceback
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from wakeline import WakelineError
from wakeline.plugin.registry import Registry
from wakeline.read.inputs import ARCHIVES


def tell(
    parent: QWidget, title: str, text: str, icon: QMessageBox.Icon = QMessageBox.Icon.NoIcon
) -> QMessageBox:
    box = QMessageBox(icon, title, text, QMessageBox.StandardButton.Close, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
    return box


def show_error(parent: QWidget, error: BaseException) -> None:
    expected = isinstance(error, WakelineError)
    text = (
        str(error) if expected else f"Something went wrong, but your data is intact.\n\n{error!r}"
    )
    box = tell(parent, "Wakeline", text, QMessageBox.Icon.Warning)
    if error.__cause__ or not expected:
        box.setDetailedText("".join(traceback.format_exception(error)))


def show_exported(parent: QWidget, files: list[Path]) -> None:
    folder = files[0].parent
    written = f"{len(files)} files are" if len(files) > 1 else f"{files[0].name} is"
    box = tell(parent, "Exported", f"{written} in {folder}.")
    for title, path in (("Open the map", folder / "map.html"), ("Open the folder", folder)):
        if path == folder or path in files:
            url = QUrl.fromLocalFile(path.resolve())
            button = box.addButton(title, QMessageBox.ButtonRole.ActionRole)
            button.clicked.connect(lambda _=False, url=url: QDesktopServices.openUrl(url))


def choose_files(parent: QWidget, registry: Registry) -> list[Path]:
    suffixes = [suffix for reader in registry.readers.values() for suffix in reader.suffixes]
    endings = " ".join(f"*{suffix}" for suffix in (*suffixes, *ARCHIVES))
    names, _ = QFileDialog.getOpenFileNames(
        parent, "Open tracks", filter=f"Tracks ({endings});;All files (*)"
    )
    return [Path(name) for name in names]


def choose_folder(parent: QWidget) -> list[Path]:
    name = QFileDialog.getExistingDirectory(parent, "Open all the tracks in a folder")
    return [Path(name)] if name else []
