"""What the map draws of the selection, as vectors over its picture."""

from typing import Any

import numpy as np
import polars as pl
import pyqtgraph as pg
from PySide6.QtCore import QObject, Qt

from wakeline.arrays import Floats, owners_of
from wakeline.chart import palette
from wakeline.chart.features import Pieces, span_pieces
from wakeline.wording import cell, heading
from wakeline_app.desktop.chart_plot import tint
from wakeline_app.desktop.state import WindowState

_MOST_DOTS = 3000


class MapSelection(QObject):
    def __init__(self, state: WindowState, box: Any) -> None:
        super().__init__(box)
        self._state = state
        self.path: Floats = np.empty((0, 2))
        pens = ((palette.HIGHLIGHT, 8), (palette.INK, 2), (palette.ALERT, 4))
        self._halo, self.line, self._related = (
            pg.PlotCurveItem(pen=_pen(*pen), antialias=True) for pen in pens
        )
        self._start = pg.ScatterPlotItem(size=10, brush="white", pen=pg.mkPen(palette.INK, width=2))
        self.similar = pg.PlotCurveItem(pen=_pen(palette.INK, 1.5), antialias=True)
        self.along = pg.ScatterPlotItem(pen=pg.mkPen("white"), brush=tint(palette.ALERT, 190))
        self.note = ""
        lines = (self.similar, self._halo, self.line, self._related)
        for item in (*lines, self.along, self._start):
            box.addItem(item, ignoreBounds=True)
        state.selection_changed.connect(self._show_line)
        state.similar_changed.connect(self._show_similar)
        state.document_changed.connect(self._show_similar)

    def _show_line(self) -> None:
        document, selection = self._state.document, self._state.selection
        path: Floats = np.empty((0, 2))
        related = [path]
        if document and selection.span is not None:
            path = document.scene.project(span_pieces(selection.span, document.tracks))
            for drawing in document.scene.drawings:
                if (
                    drawing.role == "main"
                    and drawing.kind == "lines"
                    and "vessel" in drawing.rows.columns
                    and "trip" in drawing.rows.columns
                ):
                    related.append(
                        drawing.paths(drawing.rows["trip"].eq_missing(selection.trip).to_numpy())[0]
                    )
        for item, xy in (
            (self._halo, path),
            (self.line, path),
            (self._related, np.vstack(related)),
            (self._start, path[:1]),
        ):
            item.setData(x=xy[:, 0], y=xy[:, 1])
        self._show_along()
        self.path = path

    def _show_along(self) -> None:
        """A dot at each fix of the selection, whose size shows the result's value there."""
        document, span = self._state.document, self._state.selection.span
        self.along.clear()
        self.note = ""
        if document and span is not None and document.result and (name := document.result.along):
            fixes = document.tracks.gather(span)[0]
            dots = fixes.select(
                "lon", "lat", value=document.values_at(fixes).get_column(name, default=None)
            )
            dots = (
                dots.drop_nulls()
                .filter(pl.col("value").is_finite())
                .with_row_index()
                .top_k(_MOST_DOTS, by="value")
                .sort("index")
            )
            if dots.height:
                _, lon, lat, value = dots.cast(pl.Float64).to_numpy().T
                xy = document.scene.project(
                    Pieces("points", lon, lat, np.array([0, len(lon)]), np.zeros(1, int))
                )
                share = (value - value.min()) / (np.ptp(value) or 1)
                self.along.setData(pos=xy, size=np.rint(4 + 10 * share))
                least, most = cell(value.min(), 3), cell(value.max(), 3)
                self.note = f"{heading(name)}: {least} (small dots) to {most} (large)"

    def _show_similar(self) -> None:
        document, similar = self._state.document, self._state.similar
        self.similar.clear()
        if document and similar:
            pieces = span_pieces(similar.rows, document.tracks)
            xy = document.scene.project(pieces)
            joined = np.diff(owners_of(pieces.offsets), append=-1) == 0
            self.similar.setData(x=xy[:, 0], y=xy[:, 1], connect=joined)


def _pen(colour: str, width: float) -> Any:
    pen = pg.mkPen(colour, width=width)
    pen.setCapStyle(Qt.PenCapStyle.RoundCap)
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    return pen
