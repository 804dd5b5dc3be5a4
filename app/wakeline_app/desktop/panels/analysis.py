"""The panel in which an algorithm is chosen, set and run, and its finding is read."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QFrame,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from wakeline import Result, WakelineError
from wakeline.formatting import cell, counted, heading
from wakeline.plugin.parameters import describe
from wakeline.plugin.registry import Registry
from wakeline.project import Run, outdated_runs
from wakeline_app.desktop.dialogs import in_words
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.panels.form import ParameterForm
from wakeline_app.desktop.theme import plain_label
from wakeline_app.desktop.widgets import narrow_choice
from wakeline_app.desktop.work.run_controller import RunController


class AnalysisPanel(QScrollArea):
    def __init__(self, state: WindowState, runner: RunController, registry: Registry) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._state, self._runner, self._registry = state, runner, registry
        self._columns: dict[str, list[str]] = {}
        self.chooser = narrow_choice()
        self._typed: dict[str, Mapping[str, Any]] = {}
        self._form_for = ""
        self.form: ParameterForm | None = None
        self.run_button = QPushButton("Run")
        self.run_button.setEnabled(False)
        self.run_button.setObjectName("primary")
        self._description = plain_label(name="quiet")
        self.finding = plain_label(name="finding")
        self._figures = plain_label(name="quiet")

        self.setWidget(body := QWidget())
        self._layout = QVBoxLayout(body)
        self._broken = plain_label(name="quiet")
        for widget in (
            self.chooser,
            self._description,
            self.run_button,
            self.finding,
            self._figures,
            self._broken,
        ):
            self._layout.addWidget(widget)
        self._layout.addStretch()

        self.chooser.currentIndexChanged.connect(self._build_form)
        self.run_button.clicked.connect(self._run)
        runner.jobs.changed.connect(self._enable)
        state.run_view_changed.connect(self._show_run_view)
        state.filtered_changed.connect(self._enable)
        state.filtered_changed.connect(self._show_finding)
        self.list_algorithms()

    def list_algorithms(self) -> None:
        with QSignalBlocker(self.chooser):
            chosen = self.chooser.currentData()
            self.chooser.clear()
            for algorithm in self._registry.algorithms.values():
                self.chooser.addItem(algorithm.title, algorithm.id)
            self.chooser.setCurrentIndex(max(self.chooser.findData(chosen), 0))
        broken = [plugin.name for plugin in self._registry.plugins if plugin.error]
        self._broken.setText(f"Broken: {', '.join(broken)}. See Tools > Plugins." if broken else "")
        self._build_form()

    def take_settings(self, run: Run) -> None:
        record = run.result.record
        if record.algorithm not in self._registry.algorithms:
            missing = f"'{record.title}' is not among the plugins. Load it in Tools > Plugins."
            self._state.failed.emit(WakelineError(missing))
            return
        self.chooser.setCurrentIndex(self.chooser.findData(record.algorithm))
        if self.form:
            self.form.fill(run.settings)

    def _build_form(self) -> None:
        """What was typed for an algorithm comes back with it."""
        if self.form:
            self._typed[self._form_for] = self.form.values()
            self.form.hide()
            self.form.deleteLater()
        self.form, self._form_for = None, self.chooser.currentData()
        algorithm = self._registry.algorithms.get(self._form_for)
        self._description.setText(
            algorithm.description if algorithm else "No plugin is switched on."
        )
        if algorithm and self._columns:
            self.form = ParameterForm(algorithm.parameters, self._columns, self._state)
            self.form.fill(self._typed.get(algorithm.id, {}))
            self._layout.insertWidget(2, self.form)
        self._enable()

    def _enable(self) -> None:
        self.run_button.setEnabled(self.form is not None)
        verb = "Add to the queue" if self._runner.jobs.busy else "Run"
        self.run_button.setText(
            verb + (" on what is shown" if verb == "Run" and bool(self._state.keep.value) else "")
        )

    def _run(self) -> None:
        if self.form:
            self._runner.run(self._form_for, self.form.values())

    def _show_run_view(self) -> None:
        if (run_view := self._state.run_view) is None:
            return
        fleet = run_view.fleet
        columns = {"column": fleet.trips.columns, "measurement": fleet.measurements}
        if self._columns != columns:
            self._columns = columns
            self._build_form()
        algorithms = self._registry.algorithms
        suitable = [a.id for a in algorithms.values() if set(a.needs) <= fleet.columns]
        if suitable and self._form_for not in suitable:
            self.chooser.setCurrentIndex(self.chooser.findData(suitable[0]))
        result = run_view.result
        if result and result.record.algorithm in algorithms and not self._runner.jobs.busy:
            self.chooser.setCurrentIndex(self.chooser.findData(result.record.algorithm))

    def _show_finding(self) -> None:
        if (filtered := self._state.filtered) is None or (
            project := self._state.project.value
        ) is None:
            return
        run_view, fleet = filtered.run_view, filtered.run_view.fleet
        if (result := run_view.result) and (run := run_view.run):
            scope = [f"Filter: {run.keep}."] if run.keep else []
            if filtered.is_narrower:
                scope.append("This is of the whole run. Run again for only what is shown.")
            if reason := outdated_runs(project).get(run.number):
                scope.append(f"Out of date: {reason}. Update it in Runs.")
            self.finding.setText(
                "\n\n".join([result.summary, *scope, *map(in_words, result.record.warnings)])
            )
            figures = {**result.metrics, **self._chosen_by(result, run)}.items()
            self._figures.setText("\n".join(f"{heading(n)}: {cell(v, 3)}" for n, v in figures))
        else:
            report = fleet.report
            what = counted(report.trips, "trip") if "lon" in fleet.columns else "Speeds"
            whole = ", before the filter" if filtered.keep else ""
            self.finding.setText(f"{what} of {counted(report.vessels, 'vessel')}{whole}.")
            self._figures.setText(
                f"{report.rows_kept:,} of {report.rows_read:,} rows kept: see File > Import report."
            )

    def _chosen_by(self, result: Result, run: Run) -> dict[str, Any]:
        """The values that the user left to the run."""
        algorithm = self._registry.algorithms.get(result.record.algorithm)
        fixed = (
            {a.name for a in describe(algorithm.parameters) if a.default is not None}
            if algorithm
            else ()
        )
        return {
            name: value
            for name, value in result.parameters.items()
            if name not in (*run.settings, *fixed) and isinstance(value, int | float | str)
        }
