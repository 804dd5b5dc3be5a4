"""The list of plugins, to switch, load, reload and remove them."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSettings, QSize, Qt, Signal
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QFileDialog,
    QHBoxLayout,
    QHeaderView,
    QMessageBox,
    QPlainTextEdit,
    QPushButton,
    QStyle,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from wakeline import WakelineError
from wakeline.plugin.registry import Plugin, Registry
from wakeline_app.desktop.dialogs import ask
from wakeline_app.desktop.plugins.choices import OFF, PATHS
from wakeline_app.desktop.plugins.labels import WARNING, details_of, origin_of, state_of
from wakeline_app.desktop.settings import remember
from wakeline_app.desktop.theme import plain_label
from wakeline_app.desktop.widgets import CHECKED, UNCHECKED


class PluginDialog(QDialog):
    changed = Signal()

    def __init__(
        self, parent: QWidget | None, registry: Registry, settings: QSettings | None = None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Plugins")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, parent is not None)
        self.resize(880, 560)
        self._registry, self._settings = registry, settings
        self._offered = Path()
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setAllColumnsShowFocus(True)
        self.list.setHeaderLabels(["Plugin", "Version", "From", "Offers"])
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.list.header().setSectionResizeMode(3, QHeaderView.ResizeMode.Stretch)
        self.details = QPlainTextEdit(readOnly=True)

        buttons = QHBoxLayout()

        def button(text: str, action: Callable[[], object]) -> QPushButton:
            buttons.addWidget(made := QPushButton(text, autoDefault=False))
            made.clicked.connect(action)
            return made

        self.load_file = button("Load &file…", self._choose_file)
        self.load_folder = button("Load f&older…", self._choose_folder)
        self.reload = button("&Reload", self._reload)
        self.remove = button("Re&move", self._remove)
        self.remove.setToolTip("Take it off the list. Its files stay where they are.")
        buttons.addStretch()
        self.copy = button("&Copy details", self._copy)
        button("Close", self.accept)

        layout = QVBoxLayout(self)
        advice = "Plugins add analyses and file formats. Untick one to switch it off."
        alone = " Wakeline was started with --no-plugins, so others' plugins are off for now."
        layout.addWidget(plain_label(advice + alone * registry.own_only))
        layout.addWidget(self.list, 1)
        layout.addWidget(self.details, 1)
        layout.addLayout(buttons)
        self.list.currentItemChanged.connect(self._show)
        self.list.itemChanged.connect(self._switch)
        self._fill(0)

    def offer_to_load(self, path: Path) -> QMessageBox:
        """Nothing of it runs before the user has agreed."""
        cancel = QMessageBox.StandardButton.Cancel
        text = f"Load this plugin?\n{path}\n\n{WARNING}"
        box = ask(self, text, {}, QMessageBox.Icon.Warning, cancel)
        box.setDefaultButton(cancel)
        agree = box.addButton("Load", QMessageBox.ButtonRole.AcceptRole)
        self._offered = path.resolve()
        agree.clicked.connect(self._load)
        return box

    def _choose_file(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "Load a plugin", filter="Plugins (*.py)")
        if name:
            self.offer_to_load(Path(name))

    def _choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Load the plugins in a folder"):
            self.offer_to_load(Path(name))

    def _load(self) -> None:
        path = self._offered
        for plugin in self._change(lambda: self._registry.load(path)):
            remember(self._settings, PATHS, path, True)
            remember(self._settings, OFF, plugin.key, False)

    def _reload(self) -> None:
        if path := self._current().source.path:
            self._change(lambda: self._registry.reload(path))

    def _remove(self) -> None:
        if path := self._current().source.path:
            self._registry.remove(path)
            remember(self._settings, PATHS, path, False)
            self._change(list)

    def _switch(self, item: QTreeWidgetItem) -> None:
        key = self._registry.plugins[self.list.indexOfTopLevelItem(item)].key
        on = item.checkState(0) == CHECKED
        self._change(lambda: [self._registry.switch(key, on)])
        remember(self._settings, OFF, key, not on)

    def _change(self, action: Callable[[], list[Plugin]]) -> list[Plugin]:
        """Show the first of the plugins that `action` gives, or the first that failed."""
        QApplication.setOverrideCursor(Qt.CursorShape.WaitCursor)
        try:
            touched = action()
        except WakelineError as error:
            ask(self, str(error), {}, QMessageBox.Icon.Warning)
            return []
        finally:
            QApplication.restoreOverrideCursor()
        rows = [self._registry.plugins.index(p) for p in sorted(touched, key=lambda p: not p.error)]
        self._fill(rows[0] if rows else self.list.currentIndex().row())
        self.changed.emit()
        return touched

    def _fill(self, current: int) -> None:
        """Rows are kept and rewritten, since one of them may be in the middle of a click."""
        plugins = self._registry.plugins
        warning = self.style().standardIcon(QStyle.StandardPixmap.SP_MessageBoxWarning)
        self.list.blockSignals(True)
        while self.list.topLevelItemCount() > len(plugins):
            self.list.takeTopLevelItem(len(plugins))
        for row, plugin in enumerate(plugins):
            item = self.list.topLevelItem(row) or QTreeWidgetItem(self.list)
            texts = (plugin.name, plugin.version, origin_of(plugin), state_of(plugin))
            for column, text in enumerate(texts):
                item.setText(column, text)
                item.setSizeHint(column, self.fontMetrics().size(0, text) + QSize(44, 10))
            item.setData(3, Qt.ItemDataRole.DecorationRole, warning if plugin.error else None)
            if not (plugin.own and plugin.name == "formats"):  # with it off, no file would open
                item.setCheckState(0, CHECKED if plugin.on else UNCHECKED)
            if row == min(current, len(plugins) - 1):
                self.list.setCurrentItem(item)
        self.list.blockSignals(False)
        self._show()

    def _current(self) -> Plugin:
        return self._registry.plugins[max(self.list.currentIndex().row(), 0)]

    def _show(self) -> None:
        plugin = self._current() if self._registry.plugins else None
        self.details.setPlainText(details_of(plugin) if plugin else "")
        for button in (self.reload, self.remove):
            button.setEnabled(bool(plugin and plugin.source.path))

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.details.toPlainText())
