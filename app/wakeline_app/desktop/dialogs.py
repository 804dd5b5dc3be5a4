"""Messages and questions, in plain text."""

import traceback
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QInputDialog, QLabel, QMessageBox, QWidget

from wakeline import WakelineError
from wakeline.errors import AmbiguityError
from wakeline.plugin.registry import Registry

_PLAIN_WORDS = {"dmy": "The day comes first", "mdy": "The month comes first"}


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
    box = tell(parent, "Exported", f"{len(files)} files are in {folder}.")
    for title, path in (("Open the map", folder / "map.html"), ("Open the folder", folder)):
        if path.exists():
            url = QUrl.fromLocalFile(path.resolve())
            button = box.addButton(title, QMessageBox.ButtonRole.ActionRole)
            button.clicked.connect(lambda _=False, url=url: QDesktopServices.openUrl(url))


def ask(parent: QWidget, question: AmbiguityError) -> str | None:
    choices = {_PLAIN_WORDS.get(choice, choice): choice for choice in question.choices}
    dialog = QInputDialog(parent)
    dialog.setWindowTitle("A question about this file")
    dialog.setLabelText(f"{question.cause}\n\nWhich is right?")
    dialog.setComboBoxItems(list(choices))
    for label in dialog.findChildren(QLabel):
        label.setTextFormat(Qt.TextFormat.PlainText)
        label.setWordWrap(True)
    answer = choices[dialog.textValue()] if dialog.exec() else None
    dialog.deleteLater()
    return answer


def file_filter(registry: Registry) -> str:
    endings = " ".join(
        f"*{suffix}" for reader in registry.readers.values() for suffix in reader.suffixes
    )
    return f"Tracks ({endings});;All files (*)"
