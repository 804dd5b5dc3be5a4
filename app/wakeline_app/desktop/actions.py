"""The menus and the tool bar."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QFileDialog, QMenu, QSizePolicy, QToolButton, QWidget

from wakeline.project import outdated_runs
from wakeline.render.palette import DAY, NIGHT
from wakeline.render.tiles import ONLINE
from wakeline_app import ROUTES_DEMO, TUGS_DEMO
from wakeline_app.desktop import dialogs
from wakeline_app.desktop.application import Application
from wakeline_app.desktop.help import KEYS, about
from wakeline_app.desktop.icons import icon
from wakeline_app.desktop.model.state import Tool
from wakeline_app.desktop.work.editing import add_overlay

_Key = QKeySequence.StandardKey

_TOOLS: dict[Tool, tuple[str, str, str]] = {
    "pan": ("&Pan and pick", "P", "cursor-default-outline"),
    "box": ("Select by &box", "B", "select-drag"),
    "lasso": ("Select by &lasso", "L", "lasso"),
    "measure": ("&Range and bearing", "R", "ruler"),
}


class Actions(QObject):
    def __init__(self, application: Application) -> None:
        super().__init__(application)
        self._application = application
        self._when_idle: list[QAction] = []
        self._with_data: list[QAction] = []
        bar = application.window.menuBar()
        self._file_menu(bar.addMenu("&File"))
        self._edit_menu(bar.addMenu("&Edit"))
        self._view_menu(bar.addMenu("&View"))
        self._layer_menu(bar.addMenu("&Layer"))
        self._tools_menu(bar.addMenu("&Tools"))
        self._help_menu(bar.addMenu("&Help"))
        self._tool_bar()
        welcome = application.window.welcome
        welcome.sample_button.clicked.connect(self.sample.trigger)
        welcome.tugs_button.clicked.connect(self.tugs.trigger)
        welcome.open_button.clicked.connect(self.open.trigger)
        application.jobs_changed.connect(self.enable)
        application.state.project.changed.connect(self.enable)
        self.enable()

    def enable(self) -> None:
        application = self._application
        idle, has_data = not application.state.jobs.busy, application.state.filtered is not None
        for action in self._when_idle:
            action.setEnabled(idle)
        for action in self._with_data:
            action.setEnabled(has_data)
        application.workspace.search.setEnabled(has_data)
        self.import_settings.setEnabled(idle and application.imports.opened is not None)
        state = application.state
        project = state.project.value
        self.update.setEnabled(idle and bool(project and outdated_runs(project)))
        for action, verb, steps in (
            (self.undo, "&Undo", state.undo_steps),
            (self.redo, "&Redo", state.redo_steps),
        ):
            text = steps[-1].text if steps else ""
            action.setEnabled(idle and bool(text))  # a job may need the run that it would remove
            action.setText(f"{verb} {text.replace('&', '&&')}".strip())
        self.recent.setEnabled(idle and bool(application.projects.recent.value))

    def _add(
        self,
        menu: QMenu,
        text: str,
        act: Callable[[], object],
        key: _Key | str = "",
        picture: str = "",
        into: list[QAction] | None = None,
    ) -> QAction:
        action = menu.addAction(text)
        action.setShortcut(QKeySequence(key))
        action.triggered.connect(lambda: act())
        if picture:
            action.setIcon(icon(picture))
            shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip(action.toolTip() + (f" ({shortcut})" if shortcut else ""))
        if into is not None:
            into.append(action)
        return action

    def _file_menu(self, menu: QMenu) -> None:
        application, projects = self._application, self._application.projects
        files = partial(dialogs.choose_files, application.window, application.registry)
        folder, asking = (
            partial(dialogs.choose_folder, application.window),
            application.opening.open_with_settings,
        )
        opener = partial(self._add, menu, into=self._when_idle)
        self.open = opener(
            "&Open…", lambda: projects.open(files(), {}), _Key.Open, "folder-open-outline"
        )
        opener("Open with se&ttings…", lambda: asking(files()), "Ctrl+Shift+O")
        opener("Open a &folder…", lambda: projects.open(folder(), {}))
        opener("Open a folder with settin&gs…", lambda: asking(folder()))
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        self.sample, self.tugs = (
            opener(text, partial(projects.open, [demo.file], {}, demo.algorithm))
            for text, demo in (
                ("Open the sam&ple", ROUTES_DEMO),
                ("Open the simulated t&ugs", TUGS_DEMO),
            )
        )
        menu.addSeparator()
        add = partial(self._add, menu, into=self._with_data)
        self.add_data = add("A&dd data…", application.add_data, "Ctrl+D", "database-plus-outline")
        add("Add a fo&lder…", lambda: projects.add(folder()))
        add("Follo&w a folder…", application.workspace.project.choose_folder)
        menu.addSeparator()
        self.save = add("&Save project", projects.save, _Key.Save, "content-save-outline")
        add("Save project &as…", projects.save_as, "Ctrl+Shift+S")
        self.export = add("E&xport…", application.export, "Ctrl+E", "tray-arrow-up")
        menu.addSeparator()
        self.report = add("&Import report", application.opening.show_report)
        self.import_settings = self._add(menu, "Import s&ettings…", application.opening.reconfigure)
        menu.addSeparator()
        self._add(menu, "&Quit", application.window.close, "Ctrl+Q")

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in self._application.projects.recent.value:
            opener = partial(self._application.projects.open, [path], {})
            self._add(self.recent, str(path).replace("&", "&&"), opener)

    def _edit_menu(self, menu: QMenu) -> None:
        application, add = self._application, partial(self._add, menu, into=self._with_data)
        self.undo = self._add(menu, "&Undo", application.state.undo, _Key.Undo)
        self.redo = self._add(menu, "&Redo", application.state.redo, _Key.Redo)
        menu.addSeparator()
        add("&Find a vessel", application.workspace.search.setFocus, _Key.Find)
        add("&Clear selection", application.workspace.selection_menu.escape, "Esc")
        menu.addSeparator()
        menu.addActions(application.workspace.selection_menu.actions())
        menu.addSeparator()
        self._add(menu, "&Settings…", application.show_preferences, "Ctrl+,")

    def _view_menu(self, menu: QMenu) -> None:
        application, add = self._application, partial(self._add, menu, into=self._with_data)
        state, centre = application.state, application.workspace.centre
        self.zooms = [
            add("Zoom &in", lambda: centre.map.zoom_by(2), _Key.ZoomIn, "magnify-plus-outline"),
            add(
                "Zoom &out", lambda: centre.map.zoom_by(0.5), _Key.ZoomOut, "magnify-minus-outline"
            ),
            add("Zoom to &all", centre.map.zoom_to_all, "Ctrl+0", "fit-to-screen-outline"),
        ]
        play = add("&Play or pause", centre.timeline.toggle, "Space")
        # Only there, or Space could tick no box.
        play.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        centre.addAction(play)
        menu.addSeparator()
        self.night = self._add(
            menu,
            "&Night colours",
            lambda: state.scheme.set(NIGHT if self.night.isChecked() else DAY),
            "Ctrl+Shift+N",
            "weather-night",
        )
        graticule = add(
            "&Graticule", lambda: state.restyle(graticule=not state.styles.value.graticule)
        )
        arrows = add(
            "&Direction arrows", lambda: state.restyle(arrows=not state.styles.value.arrows)
        )

        def follow() -> None:
            styles, night = state.styles.value, state.scheme.value.night
            for switch, on in (
                (self.night, night),
                (graticule, styles.graticule),
                (arrows, styles.arrows),
            ):
                switch.setCheckable(True)
                switch.setChecked(on)

        state.styles.changed.connect(follow)
        state.scheme.changed.connect(follow)
        follow()
        menu.addSeparator()
        self._with_data += (
            switches := [d.toggleViewAction() for d in application.workspace.docks.values()]
        )
        menu.addActions(switches)
        movable = add("&Move the panels", lambda: None)
        movable.setCheckable(True)
        movable.toggled.connect(application.workspace.set_movable)
        add("&Reset the panels", application.workspace.reset)

    def _layer_menu(self, menu: QMenu) -> None:
        application, add = self._application, partial(self._add, menu, into=self._with_data)

        def choose(title: str, kinds: str, take: Callable[[Path], None]) -> None:
            if name := QFileDialog.getOpenFileName(application.window, title, filter=kinds)[0]:
                take(Path(name))

        overlay = partial(add_overlay, application.state, application.state.jobs)
        self.overlay = add(
            "Add an &overlay…", partial(choose, "Overlay", dialogs.SHAPE_FILES, overlay)
        )
        kinds, chart = "Charts (*.mbtiles);;All files (*)", application.charts.add_file
        self.chart = add("Add an MBTiles &chart…", partial(choose, "Chart", kinds, chart))
        for service in ONLINE:
            add(
                f"Add {service[0]} (uses the internet)",
                partial(application.charts.add_service, *service),
            )
        application.workspace.layers.add_menu.addActions(menu.actions())

    def _tools_menu(self, menu: QMenu) -> None:
        state, group = self._application.state, QActionGroup(self)
        self.tools = {
            tool: self._add(
                menu, text, partial(state.tool.set, tool), key, picture, self._with_data
            )
            for tool, (text, key, picture) in _TOOLS.items()
        }
        for action in self.tools.values():
            action.setCheckable(True)
            group.addAction(action)
        self.tools["pan"].setChecked(True)
        state.tool.changed.connect(
            lambda: self.tools.get(state.tool.value, self.tools["pan"]).setChecked(True)
        )
        menu.addSeparator()
        self.update = self._add(menu, "&Update all runs", self._application.runner.update_all, "F5")
        self.plugins = self._add(menu, "Plu&gins…", self._application.show_plugins)

    def _help_menu(self, menu: QMenu) -> None:
        application = self._application
        self._add(menu, "&Keys and mouse", lambda: dialogs.ask(application.window, KEYS, {}), "F1")
        if log := application.log:
            self._add(menu, "Open the &log", partial(dialogs.reveal, log))
        self._add(menu, "&About Wakeline", lambda: dialogs.ask(application.window, about(), {}))

    def _tool_bar(self) -> None:
        self.toolbar = bar = self._application.window.addToolBar("Tools")
        bar.setObjectName("tools")
        bar.setMovable(False)
        bar.toggleViewAction().setVisible(False)
        for group in (
            [self.open, self.add_data, self.save, self.export],
            list(self.tools.values()),
            self.zooms,
        ):
            bar.addActions(group)
            bar.addSeparator()
        bar.addAction(self.night)
        for action in (self.open, self.add_data, self.save, self.export):
            if isinstance(button := bar.widgetForAction(action), QToolButton):
                button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        (gap := QWidget()).setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        bar.addWidget(gap)
        bar.addWidget(self._application.workspace.search)
