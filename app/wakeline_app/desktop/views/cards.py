"""A result's cards, one for each cluster. A click on one selects its cluster."""

from html import escape
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QScrollArea, QVBoxLayout, QWidget

from wakeline.formatting import card_lines
from wakeline.render.map.legend import colours_of
from wakeline_app.desktop.model.state import WindowState

_MAX_CARDS = 60
_CARD_EMS = 19


class Card(QLabel):
    clicked = Signal(object)

    def __init__(
        self, cluster: int | None, name: str, colour: str, lines: list[tuple[str, str]]
    ) -> None:
        rows = "".join(
            f"<tr><td style='color:#7d8792; white-space:nowrap'>{escape(title)}&nbsp;&nbsp;</td>"
            f"<td>{escape(value)}</td></tr>"
            for title, value in lines
        )
        super().__init__(f"<b>{escape(name)}</b><table>{rows}</table>", wordWrap=True)
        self.cluster = cluster
        self.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setStyleSheet(f"background: palette(base); border-top: 4px solid {colour};")
        self.setMargin(8)
        self.setIndent(0)

    def mousePressEvent(self, event: Any) -> None:
        self.clicked.emit(self.cluster)


class CardsView(QScrollArea):
    def __init__(self, state: WindowState) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._state = state
        self.cards: list[Card] = []
        self.setWidget(body := QWidget())
        self._grid = QGridLayout()
        layout = QVBoxLayout(body)
        layout.addLayout(self._grid)
        layout.addStretch()
        state.filtered_changed.connect(self._fill)
        state.scheme.changed.connect(self._fill)

    def _fill(self) -> None:
        while self.cards:
            self.cards.pop().deleteLater()
        tables = self._state.filtered.tables if self._state.filtered else ()
        table = next((table for table in tables if table.look == "cards"), None)
        if table and self._state.run_view:
            rows = table.rows.head(_MAX_CARDS)
            by_day = colours_of(rows, self._state.run_view.scene.legend)
            colours = map(self._state.scheme.value.line, by_day)
            for row, colour, lines in zip(rows.to_dicts(), colours, card_lines(rows), strict=True):
                self.cards.append(Card(row.get("cluster"), str(row["name"]), colour, lines))
                self.cards[-1].clicked.connect(self._choose)
        self._arrange()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self._arrange()

    def _arrange(self) -> None:
        columns = max(self.width() // (_CARD_EMS * self.fontMetrics().height()), 1)
        for n, card in enumerate(self.cards):
            self._grid.addWidget(card, *divmod(n, columns))
        for column in range(self._grid.columnCount()):
            self._grid.setColumnStretch(column, int(column < columns))

    def _choose(self, cluster: int | None) -> None:
        if cluster is not None:
            self._state.select_cluster(cluster, self)
