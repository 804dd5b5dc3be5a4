"""The main window: it lays out the views and offers the commands, and knows no more."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import qtawesome
from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QAction, QCloseEvent, QKeySequence
from PySide6.QtWidgets import (
    QDockWidget,
    QFileDialog,
    QMainWindow,
    QStackedWidget,
    QWidget,
)

from wakeline import SAMPLE
from wakeline.plugin.registry import Registry
from wakeline_app import ROUTES_DEMO, TUGS_DEMO, Demo
from wakeline_app.desktop import dialogs
from wakeline_app.desktop.analysis_panel import AnalysisPanel
from wakeline_app.desktop.centre import Centre
from wakeline_app.desktop.chart_view import ChartView
from wakeline_app.desktop.legend import Legend
from wakeline_app.desktop.map_view import MapView
from wakeline_app.desktop.opening import Opening
from wakeline_app.desktop.remembered import Remembered
from wakeline_app.desktop.report_dialog import ReportDialog
from wakeline_app.desktop.series_view import SeriesView
from wakeline_app.desktop.state import Selection, WindowState
from wakeline_app.desktop.status_bar import JobStatusBar
from wakeline_app.desktop.table_view import Tables
from wakeline_app.desktop.theme import ACCENT
from wakeline_app.desktop.welcome import Welcome
from wakeline_app.desktop.workflow import Workflow
from wakeline_resources import SAMPLE_CREDIT

_Area = Qt.DockWidgetArea
_Key = QKeySequence.StandardKey


class Window(QMainWindow):
    def __init__(self, registry: Registry, settings: QSettings | None = None) -> None:
        super().__init__()
        self._registry = registry
        self._closing = False
        self.state = WindowState(self)
        self.workflow = Workflow(self.state, registry, Remembered(settings), self)
        self.map = MapView(self.state)
        self.opening = Opening(self, self.workflow, self.map)
        self.legend = Legend(self.state)
        self.tables = Tables(self.state)
        self.series = SeriesView(self.state)
        self.charts = ChartView(self.state)
        self.analysis = AnalysisPanel(self.state, self.workflow, registry)
        self.status = JobStatusBar(self.workflow.jobs)
        self.centre = Centre(self.state, self.map, self.charts)
        self._docks = [
            self._dock("Analysis", self.analysis, _Area.LeftDockWidgetArea),
            self._dock("Legend", self.legend, _Area.RightDockWidgetArea),
            self._dock("Tables", self.tables, _Area.BottomDockWidgetArea),
            self._dock("Time series", self.series, _Area.BottomDockWidgetArea),
        ]
        self._add_commands()
        self.welcome = Welcome(self.open_action, self.sample_action, self.tugs_action)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.centre)
        self.setCentralWidget(self._pages)
        self.setStatusBar(self.status)
        self.setCorner(Qt.Corner.BottomLeftCorner, _Area.LeftDockWidgetArea)
        self.setWindowTitle("Wakeline")
        self.resize(self.screen().availableSize() * 0.94)

        self.state.document_changed.connect(self._show_document)
        self.workflow.exported.connect(self._show_exported)
        self.workflow.jobs.plotted.connect(self.centre.show_live_point)
        self.workflow.jobs.busy_changed.connect(self.charts.end_live)
        for source in (self.workflow, self.map):
            source.failed.connect(self.show_error)
        for queue in (self.workflow.jobs, self.map.renders):
            queue.busy_changed.connect(self._busy_changed)
        self._busy_changed()

    def _dock(self, title: str, widget: QWidget, area: Qt.DockWidgetArea) -> QDockWidget:
        dock = QDockWidget(title, self)
        dock.setWidget(widget)
        self.addDockWidget(area, dock)
        dock.hide()
        return dock

    def _add_commands(self) -> None:
        def action(
            text: str, act: Callable[[], object], key: _Key | str = "", icon: str = ""
        ) -> QAction:
            made = QAction(text, self)
            made.setShortcut(QKeySequence(key))
            made.triggered.connect(lambda: act())
            if icon:
                made.setIcon(qtawesome.icon(f"mdi6.{icon}", color=ACCENT))
            return made

        files = partial(dialogs.choose_files, self, self._registry)
        folder = partial(dialogs.choose_folder, self)
        plainly, asking = self.opening.open, self.opening.open_with_settings
        self.open_action = action(
            "&Open…", lambda: plainly(files()), _Key.Open, "folder-open-outline"
        )
        self._open_actions = [
            self.open_action,
            action("Open with se&ttings…", lambda: asking(files()), "Ctrl+Shift+O"),
            action("Open a &folder…", lambda: plainly(folder())),
            action("Open a folder with settin&gs…", lambda: asking(folder())),
        ]
        self.settings_action = action("Import s&ettings…", self.workflow.reconfigure)
        self.sample_action = action("Open the &sample", partial(self._demo, ROUTES_DEMO))
        self.tugs_action = action("Open the simulated t&ugs", partial(self._demo, TUGS_DEMO))
        self._open_actions += [self.sample_action, self.tugs_action]
        self.report_action = action("&Import report", self._show_report)
        self.export_action = action("E&xport…", self._choose_folder, "Ctrl+E", "tray-arrow-up")
        self._map_actions = [
            action("Zoom &in", lambda: self.map.zoom_by(2), _Key.ZoomIn, "magnify-plus-outline"),
            action(
                "Zoom &out", lambda: self.map.zoom_by(0.5), _Key.ZoomOut, "magnify-minus-outline"
            ),
            action("Show &all", self.map.zoom_to_all, "Ctrl+0", "fit-to-screen-outline"),
            action(
                "&Clear selection", lambda: self.state.select(Selection()), "Esc", "selection-off"
            ),
        ]
        file_menu, view_menu = self.menuBar().addMenu("&File"), self.menuBar().addMenu("&View")
        file_menu.addActions(self._open_actions)
        file_menu.addSeparator()
        file_menu.addActions([self.report_action, self.settings_action, self.export_action])
        file_menu.addSeparator()
        file_menu.addAction(action("&Quit", self.close, "Ctrl+Q"))
        view_menu.addActions(self._map_actions)
        view_menu.addSeparator()
        view_menu.addActions([dock.toggleViewAction() for dock in self._docks])
        self.toolbar = self.addToolBar("Tools")
        self.toolbar.setMovable(False)
        self.toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toolbar.addActions([self.open_action, self.export_action])
        self.toolbar.addSeparator()
        self.toolbar.addActions(self._map_actions)

    def _demo(self, demo: Demo) -> None:
        self.workflow.open([demo.file], {}, demo.algorithm)

    def _choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Export the map, tables and report to"):
            self.workflow.export(Path(name))

    def _show_report(self) -> None:
        if self.state.document:
            ReportDialog(self, self.state.document.fleet.report, self.workflow).open()

    def _show_exported(self, files: list[Path]) -> None:
        dialogs.show_exported(self, files)

    def show_error(self, error: BaseException) -> None:
        dialogs.show_error(self, error)

    def _show_document(self) -> None:
        if self.state.document:
            report = self.state.document.fleet.report
            names = list(dict.fromkeys(source.path.name for source in report.sources))
            self.setWindowTitle(f"{', '.join(names[:3])}{'…' * (len(names) > 3)} – Wakeline")
            self.status.showMessage(
                f"Sample: {SAMPLE_CREDIT}" if SAMPLE.name in names else report.notes()
            )
        if self._pages.currentWidget() is self.welcome:
            self._pages.setCurrentWidget(self.centre)
            for dock in self._docks:
                dock.show()
            em = self.fontMetrics().height()
            self.resizeDocks(
                self._docks, [20 * em, 17 * em, 36 * em, 30 * em], Qt.Orientation.Horizontal
            )
            self.resizeDocks(
                self._docks[2:3], [max(16 * em, self.height() * 3 // 10)], Qt.Orientation.Vertical
            )

    def _busy_changed(self) -> None:
        document, idle = self.state.document, not self.workflow.jobs.busy
        for starter in self._open_actions:
            starter.setEnabled(idle)
        self.welcome.setEnabled(idle)
        self.settings_action.setEnabled(idle and document is not None)
        for action in (self.report_action, *self._map_actions):
            action.setEnabled(document is not None)
        self.export_action.setEnabled(idle and document is not None and document.result is not None)
        if self._closing and idle and not self.map.renders.busy:
            self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        """Qt aborts if a thread outlives its window, so close once the jobs have stopped."""
        self._closing = True
        self.map.hide()
        for queue in (self.workflow.jobs, self.map.renders):
            queue.cancel()
            if queue.busy:
                event.ignore()
