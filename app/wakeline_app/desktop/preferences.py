"""The few settings of the window: the time zone, and where large jobs run."""

from datetime import UTC, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QWidget,
)

from wakeline.compute.scheduler import is_scheduler
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.theme import plain_label
from wakeline_app.desktop.widgets import make_searchable

_SCALE = ("scheduler", "scratch")
_SCALE_HELP = (
    "To share the work, give a Dask scheduler's whole address, such as tcp://HOST:8786, or "
    "“local” for this computer's cores. "
    "Data too large for memory is kept in the scratch folder, which a cluster must reach too."
)


def restore_preferences(settings: QSettings, state: WindowState) -> None:
    state.zone.set(_zone(str(settings.value("zone", "UTC"))) or UTC)
    state.scale = {name: str(value) for name in _SCALE if (value := settings.value(name))}


def _zone(name: str) -> tzinfo | None:
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None


class Preferences(QDialog):
    def __init__(self, parent: QWidget, settings: QSettings | None, state: WindowState) -> None:
        super().__init__(parent)
        self._settings, self._state = settings, state
        self.setWindowTitle("Settings")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.zone = QComboBox()
        places = sorted(name for name in available_timezones() if "/" in name and name[:3] != "Etc")
        self.zone.addItems(["UTC", *places])
        self.zone.setCurrentText(str(state.zone.value))
        make_searchable(self.zone)
        self.scheduler = QLineEdit(state.scale.get("scheduler", ""), placeholderText="None")
        self.scratch = QLineEdit(state.scale.get("scratch", ""), placeholderText="Automatic")
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
        self.ok = buttons.button(kinds.Ok)
        form = QFormLayout(self)
        form.addRow("Time zone", self.zone)
        form.addRow(
            plain_label(
                "For the time series and the timeline. Tables and files are in UTC.", "quiet"
            )
        )
        form.addRow("Scheduler", self.scheduler)
        form.addRow("Scratch folder", self.scratch)
        form.addRow(plain_label(_SCALE_HELP, "quiet"))
        form.addRow(buttons)
        width = 30 * self.fontMetrics().height()
        self.resize(width, self.heightForWidth(width))
        self.zone.currentTextChanged.connect(self._check)
        self.scheduler.textChanged.connect(self._check)
        self._check()
        buttons.accepted.connect(self._take)
        buttons.rejected.connect(self.reject)

    def _check(self) -> None:
        scheduler = self.scheduler.text().strip()
        is_sound = not scheduler or is_scheduler(scheduler)
        self.ok.setEnabled(is_sound and bool(_zone(self.zone.currentText())))

    def _take(self) -> None:
        scale = {"scheduler": self.scheduler.text().strip(), "scratch": self.scratch.text().strip()}
        self._state.zone.set(_zone(self.zone.currentText()) or UTC)
        self._state.scale = {name: value for name, value in scale.items() if value}
        if self._settings:
            for name, value in {**scale, "zone": self.zone.currentText()}.items():
                self._settings.setValue(name, value)
        self.accept()
