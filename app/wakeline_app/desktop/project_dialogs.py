"""The user's side of projects: saving, recent files, and the questions that guard their work."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from wakeline import WakelineError
from wakeline.formatting import first_few
from wakeline.plugin.registry import Registry
from wakeline.project import SUFFIX, Run, is_project
from wakeline_app.desktop import dialogs
from wakeline_app.desktop.command_line import command_line
from wakeline_app.desktop.model.state import Observable, WindowState
from wakeline_app.desktop.settings import RECENT, keep_list, recalled
from wakeline_app.desktop.work.import_controller import ImportController, Request
from wakeline_app.desktop.work.project_controller import ProjectController
from wakeline_resources import SAMPLE

_MAX_RECENT = 8
_CANCEL = QMessageBox.StandardButton.Cancel


class Projects(QObject):
    said = Signal(str)

    def __init__(
        self,
        window: QWidget,
        state: WindowState,
        imports: ImportController,
        controller: ProjectController,
        settings: QSettings | None,
    ) -> None:
        super().__init__(window)
        self._window, self._state, self._settings = window, state, settings
        self._imports, self._controller = imports, controller
        self.recent = Observable(self, [Path(name) for name in recalled(settings, RECENT)])
        imports.imported.connect(self._imported)
        controller.path.changed.connect(lambda: self._note(controller.path.value))
        controller.changed_meanwhile.connect(self._ask_to_replace)
        controller.saved.connect(lambda: self.said.emit(f"Saved {controller.path.value}"))

    def open(
        self, files: Sequence[Path], options: Mapping[str, Any], then_run: str | None = None
    ) -> None:
        if len(files) == 1 and is_project(files[0]):
            self.guard(lambda: self._controller.open(files[0], options.get("keep")))
        elif files:
            self.guard(lambda: self._imports.read(Request(files, options, then_run)))

    def add(self, files: Sequence[Path]) -> None:
        if files:
            self._imports.read(Request(files, adding=True))

    def drop(self, files: Sequence[Path]) -> None:
        """Files that are dropped on a project join it. On other open data, the user decides."""
        if self._state.project.value is None or any(map(is_project, files)):
            self.open(files, {})
        elif self._controller.path.value:
            self.add(files)
        else:
            answers = {"Add": lambda: self.add(files), "Open instead": lambda: self.open(files, {})}
            text = f"Add {first_few([file.name for file in files], 2)} to the data that is open?"
            dialogs.ask(self._window, text, answers, QMessageBox.Icon.Question, _CANCEL)

    def guard(self, then: Callable[[], object]) -> None:
        """Go on only when no work would be lost by it, or the user lets it go."""
        if not self._controller.modified.value:
            then()
            return
        text = "Save your work in a project first?"
        answers = {"Save": lambda: self.save(then), "Discard": then}
        dialogs.ask(self._window, text, answers, QMessageBox.Icon.Question, _CANCEL)

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        if path := self._controller.path.value:
            self._controller.save(path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], object] = lambda: None) -> None:
        usual = str(self.folder() / f"{self.name()}{SUFFIX}")
        name = QFileDialog.getSaveFileName(self._window, "Save", usual, f"Projects (*{SUFFIX})")[0]
        if not name:
            return
        path = Path(name) if is_project(Path(name)) else Path(name + SUFFIX)
        if path.exists() and path != Path(name):  # the file dialog asked about another name
            answers = {"Replace": lambda: self._controller.save(path, then)}
            dialogs.ask(self._window, f"{path.name} exists. Replace it?", answers, way_out=_CANCEL)
        else:
            self._controller.save(path, then)

    def _ask_to_replace(self, error: Exception, path: Path, then: Callable[[], object]) -> None:
        answers = {
            "Save mine under another name": lambda: self.save_as(then),
            "Replace their work": lambda: self._controller.save(path, then, overwrite=True),
        }
        box = dialogs.ask(self._window, str(error), answers, QMessageBox.Icon.Warning, _CANCEL)
        box.setDefaultButton(_CANCEL)

    def source(self) -> Path:
        """The project's file or, until it has one, the first file read."""
        project = self._state.project.value
        sources = project.fleet.report.sources if project else ()
        return self._controller.path.value or (sources[0].path if sources else Path("Wakeline"))

    def name(self) -> str:
        return (
            self.source().stem
            if self._controller.path.value
            else self.source().name.partition(".")[0]
        )

    def folder(self) -> Path:
        """Where the user's files for this data would go."""
        folder = self.source().absolute().parent
        return folder if folder != SAMPLE.parent and folder.is_dir() else Path.home()

    def offer_recovery(self) -> None:
        if recovery := self._controller.abandoned():
            text = "Wakeline did not close properly, and there is work that was not saved."
            answers = {
                "Recover it": lambda: self.guard(lambda: self._controller.recover(recovery)),
                "Discard it": recovery.discard,
            }
            dialogs.ask(self._window, text, answers, QMessageBox.Icon.Question)

    def copy_command(self, run: Run, registry: Registry) -> None:
        """A filtered run needs the project, whose trips keep their numbers under a filter."""
        opened, path = self._imports.opened, self._controller.path.value
        if opened and not run.keep and not run.sources and not self._imports.answers(opened):
            files, reading = list(opened.files), opened.options
        elif path and not self._controller.modified.value:
            files, reading = [path], {}
        else:
            answers = {"Save": lambda: self.save(lambda: self.copy_command(run, registry))}
            why = "The command for this run reads the project, which must be saved first."
            dialogs.ask(self._window, why, answers, way_out=_CANCEL)
            return
        try:
            text = command_line(run, files, reading, registry)
        except WakelineError as error:
            dialogs.show_error(self._window, error)
            return
        QGuiApplication.clipboard().setText(text)
        self.said.emit(f"Copied: {text}")

    def _imported(self, request: Request) -> None:
        if len(request.files) == 1 and request.files[0].parent != SAMPLE.parent:
            self._note(request.files[0])

    def _note(self, path: Path | None) -> None:
        if path:
            self.recent.set(
                list(dict.fromkeys([path.absolute(), *self.recent.value]))[:_MAX_RECENT]
            )
            keep_list(self._settings, RECENT, map(str, self.recent.value))
