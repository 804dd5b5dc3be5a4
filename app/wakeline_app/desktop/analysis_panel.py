"""The panel in which an algorithm is chosen, set and run, and its finding is read."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from wakeline.plugin.registry import Registry
from wakeline.wording import cell, counted, heading
from wakeline_app.desktop.form import ParameterForm
from wakeline_app.desktop.state import WindowState
from wakeline_app.desktop.theme import plain_label
from wakeline_app.desktop.workflow import Workflow


class AnalysisPanel(QScrollArea):
    def __init__(self, state: WindowState, workflow: Workflow, registry: Registry) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._state, self._workflow, self._registry = state, workflow, registry
        self._columns: dict[str, list[str]] = {}
        self.chooser = QComboBox()
        for algorithm in registry.algorithms.values():
            self.chooser.addItem(algorithm.title, algorithm.id)
        self.form: ParameterForm | None = None
        self.run_button = QPushButton("Run")
        self.run_button.setEnabled(False)
        self.run_button.setObjectName("primary")
        self._description = plain_label(name="quiet")
        self.finding = plain_label(name="finding")
        self._figures = plain_label(name="quiet")

        self.setWidget(body := QWidget())
        self._layout = QVBoxLayout(body)
        broken = [
            plain_label(f"The plugin {p.name} is broken: {p.error}", "quiet")
            for p in registry.plugins
            if p.error
        ]
        for widget in (
            self.chooser,
            self._description,
            self.run_button,
            self.finding,
            self._figures,
            *broken,
        ):
            self._layout.addWidget(widget)
        self._layout.addStretch()
        self._build_form()

        self.chooser.currentIndexChanged.connect(self._build_form)
        self.run_button.clicked.connect(self._run)
        workflow.jobs.busy_changed.connect(self._enable)
        state.document_changed.connect(self._show_document)

    def _build_form(self) -> None:
        if self.form:
            self.form.deleteLater()
        if algorithm := self._registry.algorithms.get(self.chooser.currentData()):
            self._description.setText(algorithm.description)
            self.form = ParameterForm(algorithm.parameters, self._columns)
            self._layout.insertWidget(2, self.form)

    def _enable(self) -> None:
        self.run_button.setEnabled(
            bool(self.form and self._state.document and not self._workflow.jobs.busy)
        )

    def _run(self) -> None:
        if self.form:
            self._workflow.run(self.chooser.currentData(), self.form.values())

    def _show_document(self) -> None:
        if (document := self._state.document) is None:
            return
        columns = {
            "column": document.fleet.trips.columns,
            "measurement": document.fleet.measurements,
        }
        if self._columns != columns:
            self._columns = columns
            self._build_form()
        suitable = [
            a.id
            for a in self._registry.algorithms.values()
            if set(a.needs) <= document.fleet.columns
        ]
        if suitable and self.chooser.currentData() not in suitable:
            self.chooser.setCurrentIndex(self.chooser.findData(suitable[0]))
        if result := document.result:
            self.chooser.setCurrentIndex(self.chooser.findData(result.record.algorithm))
            self.finding.setText("\n\n".join([result.summary, *result.record.warnings]))
            asked = self.form.values() if self.form else {}
            chosen = {
                name: value
                for name, value in result.parameters.items()
                if name not in asked and value is not None
            }
            figures = {**result.metrics, **chosen}.items()
            self._figures.setText("\n".join(f"{heading(n)}: {cell(v, 3)}" for n, v in figures))
        else:
            report = document.fleet.report
            what = counted(report.trips, "trip") if "lon" in document.fleet.columns else "Speeds"
            self.finding.setText(f"{what} of {counted(report.vessels, 'vessel')}.")
            self._figures.setText(
                f"{report.rows_kept:,} of {report.rows_read:,} rows kept: see File > Import report."
            )
        self._enable()
