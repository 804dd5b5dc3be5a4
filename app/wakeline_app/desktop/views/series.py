"""The selection's speed, course and acceleration against time, and a result's values for it."""

from html import escape
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QHBoxLayout, QLabel, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from wakeline.arrays import Flags, Floats, marked_runs
from wakeline.formatting import heading
from wakeline.render import palette
from wakeline.render.plot.curves import Curves
from wakeline_app.desktop.icons import icon_button
from wakeline_app.desktop.model.run_view import RunView
from wakeline_app.desktop.model.selection import Selection
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.views.chart_plot import empty, new_sheet
from wakeline_app.desktop.views.series_plot import SeriesPlot
from wakeline_app.desktop.widgets import key_entry

_HINT = "Click a line, a point or a row to see its speed, course and acceleration."
_FOUR_PLOTS_PX = 330
_MAX_CURVES = 8
_MAX_FIXES = 2_000_000
_PLOTS = {"Speed": "kn", "Course": "°", "Accel.": "m/s²", "Result": ""}


class SeriesView(QWidget):
    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self._state = state
        self._starts: list[float] = []
        self.title = QLabel(wordWrap=True, margin=3, textFormat=Qt.TextFormat.RichText)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.sheet = new_sheet()
        self.sheet.ci.layout.setSpacing(0)
        self.sheet.ci.layout.setContentsMargins(0, 2, 10, 0)
        self.plots = {name: SeriesPlot(state, unit) for name, unit in _PLOTS.items()}
        self.switches = {name: QToolButton(autoRaise=True) for name in _PLOTS}
        self.aligned = icon_button("align-horizontal-left", "Start the trips together")
        self.zone_button = QToolButton(autoRaise=True)
        self.zone_button.setToolTip("Choose the time zone")
        bar = QHBoxLayout()
        for name, switch in (*self.switches.items(), ("", self.aligned)):
            switch.setText(name)
            switch.setCheckable(True)
            switch.setChecked(True)
            switch.toggled.connect(self._show)
            bar.addWidget(switch)
        bar.addStretch()
        bar.addWidget(self.zone_button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(bar)
        layout.addWidget(self.title)
        layout.addWidget(self.sheet, 1)
        for plot in list(self.plots.values())[1:]:
            plot.setXLink(self.plots["Speed"])
        state.run_view_changed.connect(self._make_room)
        self.sheet.scene().sigMouseMoved.connect(self._pointed)
        for observable in (state.selection, state.scheme, state.zone):
            observable.changed.connect(self._show)
        self._show()

    def take_apart(self) -> None:
        for row, plot in enumerate(self.plots.values(), len(self.plots)):
            if plot not in self.sheet.ci.items:
                self.sheet.addItem(plot, row=row, col=0)
        empty(self.sheet)
        self.plots = {}

    def leaveEvent(self, event: Any) -> None:
        self._state.cursor.set(None)
        for plot in self.plots.values():
            plot.point_at(None)

    def showEvent(self, event: Any) -> None:
        self._show()

    def _make_room(self) -> None:
        """Where four plots would be too low, a result's own values matter more than the course."""
        result = self._state.run_view.result if self._state.run_view else None
        crowded = result and result.fix_values is not None and self.height() < _FOUR_PLOTS_PX
        self.switches["Course"].setChecked(not crowded)

    def _pointed(self, position: QPointF) -> None:
        shown = [plot for plot in self.plots.values() if plot in self.sheet.ci.items]
        if shown and self._starts:
            seconds = shown[0].vb.mapSceneToView(position).x()
            self._state.cursor.set(tuple(seconds + start for start in self._starts))
            for plot in shown:
                plot.point_at(seconds)

    def _show(self) -> None:
        if not self.plots:  # taken apart
            return
        state, scheme = self._state, self._state.scheme.value
        self.sheet.setBackground(scheme.paper)
        self.zone_button.setText(str(state.zone.value))
        state.cursor.set(None)
        for plot in self.plots.values():
            plot.empty(scheme)
        run_view, selection = state.run_view, state.selection.value
        groups = _groups(selection.spans) if run_view and self.isVisible() else []
        self.aligned.setVisible(selection.several and len(groups) > 1)
        if not run_view or not groups:
            self.title.setText(_HINT)
            self._lay_out()
            return
        aligned = self.aligned.isVisible() and self.aligned.isChecked()
        self._starts, key = [], []
        for n, spans in enumerate(groups):
            counts = run_view.tracks.rows(spans)[1]
            curves = Curves.of(run_view.tracks, spans.filter(counts.cumsum() - counts < _MAX_FIXES))
            self._starts.append(spans["start"][0].timestamp() if aligned else 0)
            colour = scheme.line(palette.CLUSTERS[n] if len(groups) > 1 else palette.TRACK)
            lines = curves.speed_kn(), curves.course_deg(), curves.acceleration_ms2()
            for plot, line in zip(self.plots.values(), lines, strict=False):
                plot.add(curves.seconds - self._starts[-1], *line, colour)
            key.append(key_entry(run_view.vessel_of(spans["track"][0]), colour))
        if len(groups) == 1:
            one = selection.span is not None
            key = [
                escape(self._caption(run_view, selection)),
                self._values(run_view, curves) if one else "",
            ]
        elif selection.spans.height > len(groups):
            key.append(f"and {selection.spans.height - len(groups):,} more, not drawn")
        self.title.setText(" ".join(filter(None, key)))
        self._lay_out(aligned)

    def _lay_out(self, elapsed: bool = False) -> None:
        """Stack the plots that are switched on, with the times under the last."""
        for name, switch in self.switches.items():
            switch.setVisible(bool(self.plots[name].curves))
        names = [
            n for n, plot in self.plots.items() if plot.curves and self.switches[n].isChecked()
        ]
        plots = [self.plots[name] for name in names]
        if list(self.sheet.ci.items) != plots:
            for plot in list(self.sheet.ci.items):
                self.sheet.removeItem(plot)
            for row, plot in enumerate(plots):
                self.sheet.addItem(plot, row=row, col=0)
        for row, (name, plot) in enumerate(zip(names, plots, strict=True)):
            plot.frame(name, plot is plots[-1], elapsed)
            self.sheet.ci.layout.setRowStretchFactor(row, 7 if plot is plots[-1] else 5)
        if not names:
            self._starts = []

    def _values(self, run_view: RunView, curves: Curves) -> str:
        """Draw the result's numbers, and shade by its states. Returns their key as HTML."""
        values, scheme, key = run_view.values_at(curves.fixes), self._state.scheme.value, []
        for n, column in enumerate(values.select(cs.numeric())):
            colour = scheme.line(palette.CLUSTERS[(n + 1) % len(palette.CLUSTERS)])
            numbers = column.cast(pl.Float64).to_numpy()
            self.plots["Result"].add(curves.seconds, *curves.line(numbers), colour)
            key.append(key_entry(heading(column.name), colour))
        for states in values.select(cs.enum()).get_columns()[:1]:
            codes = states.to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
            for code in np.unique(codes[codes >= 0]):
                colour = scheme.wash(palette.STATES[code % len(palette.STATES)])
                self.plots["Speed"].shade(*_periods(curves.seconds, codes == code), colour)
                name = escape(states.filter(codes == code)[0])
                key.append(f"<span style='background:{colour}'>&nbsp;{name}&nbsp;</span>")
        return " ".join(key)

    def _caption(self, run_view: RunView, selection: Selection) -> str:
        track, start, _ = selection.spans.row(0)
        parts = [run_view.vessel_of(track), f"{start.astimezone(self._state.zone.value):%Y-%m-%d}"]
        legend = run_view.scene.legend
        names = legend.filter(pl.col("cluster").eq_missing(selection.cluster))["name"].to_list()
        if selection.whole_cluster:
            names = [f"{name}, typical trip" for name in names]
        elif selection.several:
            names = [f"{selection.spans.height:,} trips"]
        elif selection.trip is not None:
            names = [f"Trip {selection.trip}", *names]
        return " · ".join([*names, *parts])


def _groups(spans: pl.DataFrame) -> list[pl.DataFrame]:
    """A curve for each span or, where one vessel has many, one curve for them all."""
    if spans.height > _MAX_CURVES and spans["track"].n_unique() == 1:
        return [spans.sort("start")]
    return list(spans.head(_MAX_CURVES).iter_slices(1))


def _periods(seconds: Floats, chosen: Flags) -> tuple[Floats, Floats]:
    edges = np.concatenate((seconds[:1], (seconds[1:] + seconds[:-1]) / 2, seconds[-1:]))
    first, stop = marked_runs(chosen)
    return edges[first], edges[stop]
