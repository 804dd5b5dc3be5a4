"""Messages and questions in plain text, and choosing files."""

import logging
import traceback
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QFileDialog, QInputDialog, QLabel, QMessageBox, QWidget

from wakeline import WakelineError
from wakeline.errors import reword_arguments
from wakeline.plugin.registry import Registry
from wakeline.project import SUFFIX

SHAPE_FILES = "Shapes (*.geojson *.json *.gpkg *.shp);;All files (*)"

_Button = QMessageBox.StandardButton
_Role = QMessageBox.ButtonRole

_log = logging.getLogger(__name__)


def in_words(message: str) -> str:
    """With the name of a setting where the library names a Python argument."""
    return reword_arguments(message, lambda name, value: f"the setting “{name.replace('_', ' ')}”")


def ask(
    parent: QWidget,
    text: str,
    answers: Mapping[str, Callable[[], object]],
    icon: QMessageBox.Icon = QMessageBox.Icon.NoIcon,
    way_out: _Button = _Button.Close,
) -> QMessageBox:
    """A box that does not block, with a button for each answer."""
    box = QMessageBox(icon, "Wakeline", in_words(text), way_out, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for title, act in answers.items():
        box.addButton(title, _Role.ActionRole).clicked.connect(lambda _=False, act=act: act())
    box.open()
    return box


def ask_text(
    parent: QWidget, title: str, label: str, text: str, take: Callable[[str], None]
) -> None:
    dialog = QInputDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle(title)
    dialog.setLabelText(label)
    dialog.setTextValue(text)
    for own in dialog.findChildren(QLabel):
        own.setTextFormat(Qt.TextFormat.PlainText)
    dialog.textValueSelected.connect(take)
    dialog.resize(28 * parent.fontMetrics().height(), 0)
    dialog.open()


def show_error(parent: QWidget, error: BaseException) -> None:
    _log.error("%s", error, exc_info=error)
    expected = isinstance(error, WakelineError)
    text = (
        str(error) if expected else f"Something went wrong, but your data is intact.\n\n{error!r}"
    )
    details = "".join(traceback.format_exception(error))
    copy = {"Copy the details": lambda: QGuiApplication.clipboard().setText(details)}
    ask(parent, text, copy, QMessageBox.Icon.Warning).setDefaultButton(_Button.Close)


def show_exported(parent: QWidget, files: list[Path]) -> None:
    folder = files[0].parent
    written = f"{len(files)} files are" if len(files) > 1 else f"{files[0].name} is"
    pages = [file for file in files if file.suffix == ".html"]
    places = {f"Open {page.name}": page for page in pages[:2]} | {"Open the folder": folder}
    ask(parent, f"{written} in {folder}.", {t: partial(reveal, p) for t, p in places.items()})


def reveal(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(path.resolve()))


def choose_files(parent: QWidget, registry: Registry, title: str = "Open") -> list[Path]:
    from wakeline.io.inputs import ARCHIVES

    suffixes = [suffix for reader in registry.readers.values() for suffix in reader.suffixes]
    endings = " ".join(f"*{suffix}" for suffix in (SUFFIX, *suffixes, *ARCHIVES))
    kinds = f"Tracks and projects ({endings});;Projects (*{SUFFIX});;All files (*)"
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, title, filter=kinds)[0]]


def choose_folder(parent: QWidget, title: str = "Open all the tracks in a folder") -> list[Path]:
    name = QFileDialog.getExistingDirectory(parent, title)
    return [Path(name)] if name else []
