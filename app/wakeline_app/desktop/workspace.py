"""The views and panels, and their places in the window."""

from typing import Any

from PySide6.QtCore import QByteArray, QObject, QSettings, Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget, QWidget

from wakeline.plugin.registry import Registry
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.panels.analysis import AnalysisPanel
from wakeline_app.desktop.panels.filters import FilterPanel
from wakeline_app.desktop.panels.layers import LayerPanel
from wakeline_app.desktop.panels.project import ProjectPanel
from wakeline_app.desktop.panels.runs import RunsPanel
from wakeline_app.desktop.panels.search import Search
from wakeline_app.desktop.panels.vessel import VesselPanel
from wakeline_app.desktop.selection_menu import SelectionMenu
from wakeline_app.desktop.views.centre import Centre
from wakeline_app.desktop.views.series import SeriesView
from wakeline_app.desktop.views.tables import Tables
from wakeline_app.desktop.work.basemaps import BaseMaps
from wakeline_app.desktop.work.following import Following
from wakeline_app.desktop.work.import_controller import ImportController
from wakeline_app.desktop.work.run_controller import RunController

_Area = Qt.DockWidgetArea
_PLACES = "window/docks"
# The docks of each side. Those of the left and of the right are tabs of one another.
_SIDES = {
    _Area.LeftDockWidgetArea: ("Analysis", "Runs", "Filter", "Project"),
    _Area.RightDockWidgetArea: ("Layers", "Vessel"),
    _Area.BottomDockWidgetArea: ("Tables", "Time series"),
}


class Workspace(QObject):
    def __init__(
        self,
        window: QMainWindow,
        state: WindowState,
        imports: ImportController,
        runner: RunController,
        following: Following,
        registry: Registry,
        charts: BaseMaps,
    ) -> None:
        super().__init__(window)
        self._window = window
        self.centre = Centre(state)
        self.analysis = AnalysisPanel(state, runner, registry)
        self.runs, self.filters = RunsPanel(state, state.jobs), FilterPanel(state)
        self.layers, self.vessel = LayerPanel(state, charts), VesselPanel(state)
        self.tables, self.series = Tables(state), SeriesView(state)
        self.search, self.project = Search(state), ProjectPanel(state, imports, following)
        self.selection_menu = SelectionMenu(state, window)
        for view in (self.centre.map, self.tables.view, self.layers.legend, self.centre.cards):
            self.selection_menu.offer_on(view)
        panels = (self.analysis, self.runs, self.filters, self.project, self.layers, self.vessel)
        titles = (title for side in _SIDES.values() for title in side)
        self.docks = {
            title: self._dock(title, panel)
            for title, panel in zip(titles, (*panels, self.tables, self.series), strict=True)
        }
        window.setCorner(Qt.Corner.BottomLeftCorner, _Area.LeftDockWidgetArea)
        window.setTabPosition(_Area.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        self.is_shown = False

        state.jobs.plotted.connect(self.centre.show_live_point)
        state.jobs.changed.connect(
            lambda: None if state.jobs.busy else self.centre.charts.end_live()
        )
        self.runs.update_wanted.connect(runner.update_all)
        self.runs.again.connect(self.analysis.take_settings)
        self.runs.again.connect(lambda: self._bring("Analysis"))
        self.search.found.connect(lambda: self._bring("Vessel"))

    def show(self, settings: QSettings | None) -> None:
        """Bring out the docks, where the user last had them."""
        self.is_shown = True
        self.reset()
        if settings and isinstance(places := settings.value(_PLACES), QByteArray):
            self._window.restoreState(places)
        self.set_movable(False)

    def remember(self, settings: QSettings | None) -> None:
        if settings and self.is_shown:
            settings.setValue(_PLACES, self._window.saveState())

    def reset(self) -> None:
        window, em = self._window, self._window.fontMetrics().height()
        for area, titles in _SIDES.items():
            first, *others = docks = [self.docks[title] for title in titles]
            for dock in docks:
                dock.hide()  # or, while they stand one above the other, they stretch the window
                dock.setFloating(False)
                window.addDockWidget(area, dock)
            for dock in others if area != _Area.BottomDockWidgetArea else ():
                window.tabifyDockWidget(first, dock)
            for dock in docks:
                dock.show()
            first.raise_()
        widths = {"Analysis": 20 * em, "Layers": 17 * em, "Tables": 38 * em, "Time series": 30 * em}
        docks = [self.docks[title] for title in widths]
        window.resizeDocks(docks, list(widths.values()), Qt.Orientation.Horizontal)
        height = max(15 * em, window.height() * 29 // 100)
        window.resizeDocks([self.docks["Tables"]], [height], Qt.Orientation.Vertical)

    def take_apart(self) -> None:
        """Before the window goes."""
        for view in (self.centre, self.series):
            view.hide()
        self.centre.charts.clear()
        self.series.take_apart()

    def set_editable(self, editable: bool) -> None:
        self.analysis.setEnabled(editable)
        self.project.setEnabled(editable)
        for action in (self.selection_menu.rename, self.selection_menu.explain):
            action.setVisible(editable)

    def set_movable(self, movable: bool) -> None:
        """A dock's title bar moves it, but takes room that a small screen lacks."""
        for dock in self.docks.values():
            if blank := dock.titleBarWidget():
                blank.deleteLater()
            no_bar: Any = None if movable or dock.isFloating() else QWidget()
            dock.setTitleBarWidget(no_bar)

    def _dock(self, title: str, widget: QWidget) -> QDockWidget:
        dock = QDockWidget(title, self._window)
        dock.setObjectName(title)
        dock.setWidget(widget)
        dock.hide()
        dock.ensurePolished()  # now, rather than while the first file opens
        return dock

    def _bring(self, title: str) -> None:
        self.docks[title].show()
        self.docks[title].raise_()
