"""Finding a vessel by its name, MMSI or IMO number."""

from typing import Any

import polars as pl
from PySide6.QtCore import QModelIndex, QStringListModel, Signal
from PySide6.QtWidgets import QCompleter, QLineEdit

from wakeline_app.desktop.icons import icon
from wakeline_app.desktop.model.state import WindowState

_MAX_OFFERED = 30


class Search(QLineEdit):
    found = Signal()
    missed = Signal(str)

    def __init__(self, state: WindowState) -> None:
        super().__init__(placeholderText="Find a vessel by name or MMSI", clearButtonEnabled=True)
        self._state = state
        self._vessels: list[str] = []
        self._offers = QStringListModel(self)
        self._completer = QCompleter(self._offers, self)
        self._completer.setWidget(self)
        self._completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.addAction(icon("magnify"), QLineEdit.ActionPosition.LeadingPosition)
        self.setFixedWidth(17 * self.fontMetrics().height())
        self.textEdited.connect(self._offer)
        self.returnPressed.connect(self._entered)
        activated: Any = self._completer.activated
        activated[QModelIndex].connect(lambda index: self._take(index.row()))

    def _offer(self) -> None:
        run_view, text = self._state.run_view, self.text().strip().lower()
        self._vessels, labels = [], []
        if run_view and text:
            imo = "IMO " + pl.col("imo")
            label = pl.concat_str("name", "vessel", imo, separator=" · ", ignore_nulls=True)
            crafts = run_view.fleet.tracks.unique("vessel", keep="first").with_columns(label=label)
            place = pl.col("label").str.to_lowercase().str.find(text, literal=True)
            exact = (pl.col("name").str.to_lowercase() == text) | (pl.col("vessel") == text)
            best = crafts.filter(place.is_not_null()).sort(~exact.fill_null(False), place, "label")
            self._vessels, labels = (
                best[c].head(_MAX_OFFERED).to_list() for c in ("vessel", "label")
            )
        self._offers.setStringList(labels)
        if labels:
            self._completer.complete()
        elif popup := self._completer.popup():
            popup.hide()

    def _entered(self) -> None:
        popup = self._completer.popup()
        if self._vessels:
            self._take(max(popup.currentIndex().row(), 0) if popup else 0)
        elif self.text().strip():
            self.missed.emit(f"No vessel's name or number holds '{self.text().strip()}'.")

    def _take(self, row: int) -> None:
        if popup := self._completer.popup():
            popup.hide()
        self._state.select_vessel(self._vessels[row], self)
        self.found.emit()
