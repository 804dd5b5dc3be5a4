"""The main window: it joins the state, the views and the commands, and closes them in order."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSettings, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from wakeline.chart.palette import DAY, NIGHT
from wakeline.plugin.registry import Registry
from wakeline_app.desktop import dialogs
from wakeline_app.desktop.commands import Commands
from wakeline_app.desktop.importing.opening import Opening
from wakeline_app.desktop.importing.remembered import Remembered
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.preferences import Preferences, restore_preferences
from wakeline_app.desktop.projects import Projects
from wakeline_app.desktop.status_bar import JobStatusBar
from wakeline_app.desktop.theme import apply_theme
from wakeline_app.desktop.welcome import Welcome
from wakeline_app.desktop.work.charts import Charts
from wakeline_app.desktop.work.jobs import JobQueue
from wakeline_app.desktop.work.keeping import Keeping
from wakeline_app.desktop.work.workflow import Workflow
from wakeline_app.desktop.workspace import Workspace
from wakeline_resources import SAMPLE, SAMPLE_CREDIT

if TYPE_CHECKING:
    from wakeline.export.subject import Subject

LOG = "wakeline.log"

_GEOMETRY, _NIGHT = "window/geometry", "window/night"
_SMALL_SCREEN_PX = 900
_PATIENCE_MS = 5000


class Window(QMainWindow):
    stuck = Signal()
    """It is closed, all is saved, and yet a plugin will not stop."""

    def __init__(
        self, registry: Registry, settings: QSettings | None = None, home: Path | None = None
    ) -> None:
        """`home` is for the log, the tiles and the copies of unsaved work."""
        super().__init__()
        self.registry, self._settings = registry, settings
        self.log = home / LOG if home else None
        self._closing = False
        self._preparing = JobQueue(self)
        self.state = state = WindowState(self)
        state.scheme.set(NIGHT if settings and settings.value(_NIGHT, type=bool) else DAY)
        state.scheme.changed.connect(lambda: apply_theme(state.scheme.value))
        apply_theme(state.scheme.value)
        self.workflow = Workflow(state, registry, Remembered(settings), self)
        self.keeping = Keeping(state, self.workflow, home / "recovery" if home else None, self)
        self.projects = Projects(self, state, self.workflow, self.keeping, settings)
        self.charts = Charts(state, settings, home, self)
        self.opening = Opening(self, state, self.workflow, self.projects)
        self.workspace = Workspace(self, state, self.workflow, registry, self.charts)
        self.commands = Commands(self)
        self.status = JobStatusBar([self.keeping.saving, self.workflow.jobs])
        self.welcome = Welcome(self.commands, self.projects)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self.setCentralWidget(self._pages)
        self.setStatusBar(self.status)
        self.setWindowTitle("Wakeline")
        self.resize(self.screen().availableSize() * 0.94)
        if settings:
            restore_preferences(settings, state, self.workflow)
            if isinstance(geometry := settings.value(_GEOMETRY), QByteArray):
                self.restoreGeometry(geometry)
            elif self.screen().availableSize().height() < _SMALL_SCREEN_PX:
                self.setWindowState(Qt.WindowState.WindowMaximized)
        self._pages.addWidget(self.workspace.centre)
        self._queues = self.findChildren(JobQueue)
        self._connect()

    def _connect(self) -> None:
        workspace = self.workspace
        self.state.document_changed.connect(self._show_document)
        self.workflow.exported.connect(lambda files: dialogs.show_exported(self, files))
        workspace.runs.command_wanted.connect(
            lambda r: self.projects.copy_command(r, self.registry)
        )
        workspace.series.zone_button.clicked.connect(self.show_preferences)
        for watched in (self.keeping.path, self.keeping.modified):
            watched.changed.connect(self._show_title)
        for speaker in (self.projects.said, workspace.search.missed):
            speaker.connect(lambda text: self.status.showMessage(text, 8000))
        for source in (self.state, self.workflow, self.keeping, workspace.centre.map.rendering):
            source.failed.connect(self.show_error)
        for queue in self._queues:
            queue.changed.connect(self._jobs_changed)
        self._jobs_changed()

    @property
    def busy(self) -> bool:
        return any(queue.busy for queue in self._queues)

    def show_error(self, error: BaseException) -> None:
        dialogs.show_error(self, error)

    def show_preferences(self) -> None:
        Preferences(self, self._settings, self.state, self.workflow).open()

    def show_plugins(self) -> None:
        from wakeline_app.desktop.plugin_dialog import PluginDialog

        dialog = PluginDialog(self, self.registry, self._settings)
        dialog.changed.connect(self.workspace.analysis.list_algorithms)
        dialog.open()

    def export(self) -> None:
        from wakeline_app.desktop.exporting import prepare_export

        prepare_export(self.state, self.workspace.centre.map.picture, self._preparing, self._offer)

    def _offer(self, subject: "Subject") -> None:
        from wakeline_app.desktop.export_dialog import ExportDialog

        folder = self.projects.folder() / f"{self.projects.name()} export"
        dialog = ExportDialog(self, subject, self.registry, folder)
        dialog.chosen.connect(self.workflow.export)
        dialog.open()

    def _show_document(self) -> None:
        if document := self.state.document:
            report = document.fleet.report
            is_sample = any(source.path.name == SAMPLE.name for source in report.sources)
            thinned = "The map shows a thinned copy; runs use every fix. " * (
                not document.fleet.whole
            )
            self.status.showMessage(
                f"Sample: {SAMPLE_CREDIT}" if is_sample else thinned + report.notes()
            )
        self._show_title()
        if not self.workspace.is_shown:
            self._pages.setCurrentWidget(self.workspace.centre)
            self._pages.removeWidget(self.welcome)
            self.workspace.show(self._settings)

    def _show_title(self) -> None:
        if project := self.state.project.value:
            more = len({source.path for source in project.fleet.report.sources}) - 1
            name = self.projects.source().name
            name += f" and {more:,} more" * (more > 0 and not self.keeping.path.value)
            self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – Wakeline")
            self.setWindowModified(self.keeping.modified.value)

    def _jobs_changed(self) -> None:
        self.commands.enable()
        self.welcome.setEnabled(not self.workflow.jobs.busy)
        if self._closing and not self.busy:
            QTimer.singleShot(0, self, self.close)

    def _close_now(self) -> None:
        self.keeping.modified.set(False)
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        """Qt aborts if a thread outlives its window, so close once the jobs have stopped."""
        if self.keeping.saving.busy:
            event.ignore()
            QTimer.singleShot(100, self, self.close)
            return
        if self.keeping.modified.value and not self._closing:
            event.ignore()
            self.projects.guard(self._close_now)
            return
        if not self._closing:
            self._closing = True
            if self._settings:
                self._settings.setValue(_GEOMETRY, self.saveGeometry())
                self._settings.setValue(_NIGHT, self.state.scheme.value.night)
                self.workspace.remember(self._settings)
                self._settings.sync()
            self.workspace.centre.hide()
            self.keeping.end()
            QTimer.singleShot(_PATIENCE_MS, self, self.stuck.emit)
        for queue in self._queues:
            if queue.busy:
                queue.cancel()
                event.ignore()
