"""What can be done with the selection, from the Edit menu or a right click."""

from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from wakeline_app.desktop.dialogs import ask_text
from wakeline_app.desktop.model.selection import Selection
from wakeline_app.desktop.model.state import MIN_POINTS, WindowState
from wakeline_app.desktop.work import editing


class SelectionMenu(QMenu):
    def __init__(self, state: WindowState, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._window = state, window
        self.rename = self.addAction("Re&name…", QKeySequence("F2"), self._rename)
        self.explain = self.addAction("Mark as e&xplained…", QKeySequence("F3"), self._explain)
        self.only_cluster = self.addAction("Show only this c&luster", self._only_cluster)
        self.only_vessels = self.addAction("Show only these &vessels", self._only_vessels)
        state.selection.changed.connect(self._enable)
        self._enable()

    def offer_on(self, widget: QWidget) -> None:
        def offer(at: QPoint) -> None:
            if self._state.tool.value not in MIN_POINTS:
                self.popup(widget.mapToGlobal(at))

        widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        widget.customContextMenuRequested.connect(offer)

    def escape(self) -> None:
        """Leave the tool, or else playback, or else the selection."""
        if self._state.tool.value != "pan":
            self._state.tool.set("pan")
        elif self._state.moment.value is not None:
            self._state.moment.set(None)
        else:
            self._state.select(Selection())

    def _enable(self) -> None:
        selection = self._state.selection.value
        named = editing.selected_for_renaming(self._state)
        self.rename.setEnabled(named is not None)
        self.only_cluster.setEnabled(named is not None and isinstance(named[0], int))
        has_spans = selection.spans.height > 0 and not selection.whole_cluster
        self.explain.setEnabled(has_spans and self._state.run.value is not None)
        self.only_vessels.setEnabled(has_spans)

    def _rename(self) -> None:
        if named := editing.selected_for_renaming(self._state):
            label = "The new name. Leave it empty to restore the original."
            take = partial(editing.rename, self._state, named[0])
            ask_text(self._window, "Rename", label, named[1], take)

    def _explain(self) -> None:
        ask_text(
            self._window,
            "Mark as explained",
            "Why is this no cause for concern? An empty note removes the mark.",
            editing.note_on_selection(self._state),
            lambda text: editing.explain(self._state, text),
        )

    def _only_cluster(self) -> None:
        self._state.narrow(
            clusters=[self._state.selection.value.cluster], run=self._state.run.value
        )

    def _only_vessels(self) -> None:
        self._state.narrow(vessels=self._state.selected_vessels())
