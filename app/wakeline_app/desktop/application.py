"""The application: it connects the state, the views and the actions, and stops them in order."""

from pathlib import Path
from typing import TYPE_CHECKING

import pyqtgraph as pg
from PySide6.QtCore import QObject, QTimer, Signal

from wakeline.plugin.registry import Registry
from wakeline_app.desktop import dialogs
from wakeline_app.desktop.importing.opening import Opening
from wakeline_app.desktop.importing.saved_mappings import SavedMappings
from wakeline_app.desktop.log import LOG
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.preferences import Preferences, restore_preferences
from wakeline_app.desktop.project_dialogs import Projects
from wakeline_app.desktop.status_bar import JobStatusBar
from wakeline_app.desktop.window import Window
from wakeline_app.desktop.work.basemaps import BaseMaps
from wakeline_app.desktop.work.following import Following
from wakeline_app.desktop.work.import_controller import ImportController
from wakeline_app.desktop.work.jobs import JobQueue
from wakeline_app.desktop.work.project_controller import ProjectController
from wakeline_app.desktop.work.run_controller import RunController
from wakeline_app.desktop.workspace import Workspace
from wakeline_resources import SAMPLE, SAMPLE_CREDIT

if TYPE_CHECKING:
    from wakeline.export.subject import Subject

_PATIENCE_MS = 5000
_MESSAGE_MS = 8000


class Application(QObject):
    jobs_changed = Signal()
    stuck = Signal()
    """The user has closed the window, all is saved, and yet a plugin will not stop."""

    def __init__(self, window: Window, registry: Registry, home: Path | None = None) -> None:
        """`home` is for the log, the tiles and the copies of unsaved work."""
        super().__init__(window)
        self.window, self.registry, settings = window, registry, window.settings
        self.log = home / LOG if home else None
        self._closing, self._news = False, ""
        self._preparing = JobQueue(self)
        self._arriving = QTimer(self, singleShot=True, interval=10)
        self._arriving.timeout.connect(self._show_workspace)
        self.state = state = WindowState(self)
        state.scheme.set(window.scheme)
        state.scheme.changed.connect(self._restyle)
        self._restyle()
        self.imports = ImportController(state, registry, SavedMappings(settings), self)
        self.runner = RunController(state, registry, self)
        self.following = Following(state, self.imports, settings, self)
        recovery = home / "recovery" if home else None
        self.controller = ProjectController(state, self.imports, recovery, self)
        self.projects = Projects(window, state, self.imports, self.controller, settings)
        self.charts = BaseMaps(state, settings, home, self)
        self.opening = Opening(window, state, self.imports, self.projects)
        self.workspace = Workspace(
            window, state, self.imports, self.runner, self.following, registry, self.charts
        )
        self.status = JobStatusBar([self.controller.saving, state.jobs])
        window.setStatusBar(self.status)
        window.pages.addWidget(self.workspace.centre)
        window.may_close = self._may_close
        if settings:
            restore_preferences(settings, state)
        self._queues = window.findChildren(JobQueue)
        self._connect()

    def _connect(self) -> None:
        workspace, welcome, projects = self.workspace, self.window.welcome, self.projects
        welcome.recent_chosen.connect(lambda path: projects.open([path], {}))
        self.state.run_view_changed.connect(self._show_run_view)
        self.imports.run_wanted.connect(lambda name: self.runner.run(name, {}, worth_saving=False))
        self.opening.export_wanted.connect(self.runner.export)
        workspace.project.add_wanted.connect(self.add_data)
        workspace.project.report_wanted.connect(self.opening.show_report)
        self.imports.said.connect(self._say_after_drawing)
        self.runner.exported.connect(lambda files: dialogs.show_exported(self.window, files))
        workspace.runs.command_wanted.connect(lambda run: projects.copy_command(run, self.registry))
        workspace.series.zone_button.clicked.connect(self.show_preferences)
        for observable in (self.controller.path, self.controller.modified):
            observable.changed.connect(self._show_title)
        for speaker in (projects.said, workspace.search.missed):
            speaker.connect(lambda text: self.status.showMessage(text, _MESSAGE_MS))
        for source in (
            self.state,
            self.imports,
            self.runner,
            self.controller,
            workspace.centre.map.rendering,
        ):
            source.failed.connect(self.show_error)
        for queue in self._queues:
            queue.changed.connect(self._jobs_changed)
        self._jobs_changed()

    @property
    def busy(self) -> bool:
        waiting = self._arriving.isActive() or self.workspace.centre.charts.busy
        return waiting or any(queue.busy for queue in self._queues)

    def show_error(self, error: BaseException) -> None:
        dialogs.show_error(self.window, error)

    def add_data(self) -> None:
        self.projects.add(dialogs.choose_files(self.window, self.registry, "Add data"))

    def show_preferences(self) -> None:
        Preferences(self.window, self.window.settings, self.state).open()

    def show_plugins(self) -> None:
        from wakeline_app.desktop.plugins.dialog import PluginDialog

        dialog = PluginDialog(self.window, self.registry, self.window.settings)
        dialog.changed.connect(self.workspace.analysis.list_algorithms)
        dialog.open()

    def export(self) -> None:
        from wakeline_app.desktop.work.exporting import prepare_export

        prepare_export(self.state, self.workspace.centre.map.picture, self._preparing, self._offer)

    def _offer(self, subject: "Subject") -> None:
        from wakeline_app.desktop.export_dialog import ExportDialog

        folder = self.projects.folder() / f"{self.projects.name()} export"
        dialog = ExportDialog(self.window, subject, self.registry, folder)
        dialog.chosen.connect(self.runner.export)
        dialog.open()

    def _say_after_drawing(self, text: str) -> None:
        """New data replaces the status bar's message once it is drawn, so this waits for that."""
        self._news = text if self.state.deriving.busy else ""
        self.status.showMessage(dialogs.in_words(text))

    def _restyle(self) -> None:
        self.window.set_scheme(scheme := self.state.scheme.value)
        pg.setConfigOptions(background=scheme.paper, foreground=scheme.ink)

    def _show_run_view(self) -> None:
        if run_view := self.state.run_view:
            report = run_view.fleet.report
            notes = [*(text.rstrip(".") for text in run_view.thinning), report.notes()]
            if any(source.path.name == SAMPLE.name for source in report.sources):
                notes.insert(0, f"Sample: {SAMPLE_CREDIT}")
            self.status.showMessage(dialogs.in_words(self._news) or ". ".join(filter(None, notes)))
            self._news = ""
        self._show_title()
        if not self.workspace.is_shown:  # in a turn of its own, or the window would stall
            self._arriving.start()

    def _show_workspace(self) -> None:
        self.window.pages.setCurrentWidget(self.workspace.centre)
        self.window.pages.removeWidget(self.window.welcome)  # it is larger than the map need be
        self.workspace.show(self.window.settings)

    def _show_title(self) -> None:
        if project := self.state.project.value:
            more = len({source.path for source in project.fleet.report.sources}) - 1
            name = self.projects.source().name
            name += f" and {more:,} more" if more > 0 and not self.controller.path.value else ""
            self.window.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – Wakeline")
            self.window.setWindowModified(self.controller.modified.value)

    def _jobs_changed(self) -> None:
        self.jobs_changed.emit()
        self.workspace.set_editable(not self.state.jobs.is_exclusive)
        self.window.welcome.setEnabled(not self.state.jobs.busy)
        if self._closing:
            QTimer.singleShot(0, self, self.window.close)

    def _let_go(self) -> None:
        self.controller.modified.set(False)
        self.window.close()

    def _may_close(self) -> bool:
        """Qt aborts if a thread outlives its window, so it closes once the jobs have stopped."""
        if self.controller.saving.busy:
            QTimer.singleShot(100, self, self.window.close)
            return False
        if not self._closing:
            if self.controller.modified.value:
                self.projects.guard(self._let_go)
                return False
            self._closing = True
            self.workspace.remember(self.window.settings)
            self.window.remember()
            self._arriving.stop()
            self.following.timer.stop()
            self.workspace.take_apart()
            self.controller.end()
            QTimer.singleShot(_PATIENCE_MS, self, self.stuck.emit)
        for queue in self._queues:
            if not all(job.cancelled.is_set() for job in queue.jobs):
                queue.cancel()
        return not any(queue.busy for queue in self._queues)
