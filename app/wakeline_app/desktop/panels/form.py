"""A form generated from a parameter model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from html import escape
from typing import Any

from PySide6.QtCore import QLocale, Qt
from PySide6.QtGui import QCursor, QDoubleValidator, QIntValidator
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QFormLayout,
    QLabel,
    QLineEdit,
    QMenu,
    QStyle,
    QWidget,
)

from wakeline.plugin.parameters import Description, Parameters, describe
from wakeline.project.model import RUN
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.panels.places import PlaceList
from wakeline_app.desktop.widgets import narrow_choice

_SEED = Description(
    "seed", "int", "Seed", "The same seed gives the same result.", "", 0, False, (), True
)


@dataclass(frozen=True)
class _Editor:
    widget: QWidget
    get: Callable[[], Any]
    set: Callable[[Any], None]


class ParameterForm(QWidget):
    def __init__(
        self, model: type[Parameters], columns: Mapping[str, Sequence[str]], state: WindowState
    ) -> None:
        """`columns` holds the choices for the kinds of parameter that name a column."""
        super().__init__()
        self._model = model
        self._about = [*describe(model), _SEED]
        self.editors = {about.name: _editor(about, columns, state) for about in self._about}
        self._layout = QFormLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._layout.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
        self.more = QCheckBox("Advanced settings")
        self._add_rows(advanced=False)
        self._layout.addRow(self.more)
        self._add_rows(advanced=True)
        self._show_advanced(False)
        self.more.toggled.connect(self._show_advanced)
        preset = self.editors.get("preset")
        if preset and isinstance(preset.widget, QComboBox):
            preset.widget.currentTextChanged.connect(self._apply_preset)

    def values(self) -> dict[str, Any]:
        """What differs from the defaults. The model validates it, and supplies the rest."""
        preset = self.editors.get("preset")
        usual = self._defaults(preset.get() if preset else "") | {
            "preset": self._defaults("").get("preset")
        }
        filled = {name: editor.get() for name, editor in self.editors.items()}
        return {name: value for name, value in filled.items() if value not in (None, usual[name])}

    def fill(self, values: Mapping[str, Any]) -> None:
        for name, value in {**self._defaults(values.get("preset", "")), **values}.items():
            if name in self.editors:
                self.editors[name].set(value)
        self.more.setChecked(any(about.advanced and about.name in values for about in self._about))

    def _defaults(self, preset: str) -> dict[str, Any]:
        """With the preset first, since choosing it sets the others."""
        about = sorted(self._about, key=lambda about: about.name != "preset")
        return {a.name: a.default for a in about} | dict(self._model.presets.get(preset, {}))

    def _add_rows(self, advanced: bool) -> None:
        for about in self._about:
            if about.advanced == advanced:
                editor = self.editors[about.name]
                editor.set(about.default)
                editor.widget.setToolTip(f"<p>{escape(about.help)} {_bounds(about)}</p>")
                title = QLabel(about.title + (f" ({about.unit})" if about.unit else ""))
                title.setTextFormat(Qt.TextFormat.PlainText)
                title.setToolTip(editor.widget.toolTip())
                if about.kind == "bool":
                    self._layout.addRow(editor.widget)
                elif isinstance(editor.widget, PlaceList):
                    editor.widget.put_under(title)
                    self._layout.addRow(editor.widget)
                else:
                    self._layout.addRow(title, editor.widget)

    def _show_advanced(self, shown: bool) -> None:
        for about in self._about:
            if about.advanced:
                self._layout.setRowVisible(self.editors[about.name].widget, shown)

    def _apply_preset(self, name: str) -> None:
        presets = self._model.presets
        for about in self._about:
            if any(about.name in preset for preset in presets.values()):
                self.editors[about.name].set(presets.get(name, {}).get(about.name, about.default))


class _RunChoice(QComboBox):
    def __init__(self, state: WindowState, optional: bool) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._state, self._optional = state, optional
        state.project.changed.connect(self._fill)
        self._fill()

    def choose(self, value: Any) -> None:
        """With none, a required one is the run that is shown."""
        value = value or (None if self._optional else self._state.run.value)
        self.setCurrentIndex(max(self.findData(RUN + str(value).removeprefix(RUN)), 0))

    def _fill(self) -> None:
        chosen, project = self.currentData(), self._state.project.value
        self.clear()
        if self._optional:
            self.addItem("None")
        for run in project.runs if project else ():
            self.addItem(f"{run.number}. {run.result.record.title}", f"{RUN}{run.number}")
        self.choose(chosen)


def _choose_model(line: QLineEdit, title: str, state: WindowState) -> None:
    """From a file, or from one of the project's runs if any has a model."""

    def from_file() -> None:
        line.setText(QFileDialog.getOpenFileName(line, title)[0] or line.text())

    project = state.project.value
    if not (runs := [run for run in (project.runs if project else ()) if run.result.model]):
        from_file()
        return
    menu = QMenu(line)
    for run in runs:
        text = f"The model of run {run.number}: {run.result.record.title}".replace("&", "&&")
        menu.addAction(text, partial(line.setText, f"{RUN}{run.number}"))
    menu.addAction("A file…", from_file)
    menu.popup(QCursor.pos())


def _bounds(about: Description) -> str:
    limits = {"At least": about.low, "At most": about.high}
    return " ".join(f"{words} {limit:,g}." for words, limit in limits.items() if limit is not None)


def _editor(
    about: Description, columns: Mapping[str, Sequence[str]], state: WindowState
) -> _Editor:
    if about.kind == "lines" or about.kind == "polygons":
        shapes = PlaceList(state, about.kind)
        return _Editor(shapes, shapes.get, shapes.set)
    if about.kind == "run":
        runs = _RunChoice(state, about.optional)
        return _Editor(runs, runs.currentData, runs.choose)
    if about.kind == "bool":
        box = QCheckBox(about.title)
        return _Editor(box, box.isChecked, lambda value: box.setChecked(bool(value)))
    if about.choices or about.kind in ("column", "measurement"):
        choice = narrow_choice()
        if about.optional:
            choice.addItem("Automatic" if about.choices else "None")
        for name in about.choices or columns.get(about.kind, ()):
            choice.addItem(name, name)
        return _Editor(
            choice,
            choice.currentData,
            lambda value: choice.setCurrentIndex(max(choice.findData(value), 0)),
        )

    line = QLineEdit()
    if about.kind in ("int", "float"):
        line.setPlaceholderText("Automatic" if about.default is None else str(about.default))
        validator = QIntValidator(line) if about.kind == "int" else QDoubleValidator(line)
        plain = QLocale.c()
        plain.setNumberOptions(QLocale.NumberOption.RejectGroupSeparator)
        validator.setLocale(plain)
        line.setValidator(validator)
    elif about.kind != "text":
        line.setPlaceholderText("Choose a file")
        icon = line.style().standardIcon(QStyle.StandardPixmap.SP_DirOpenIcon)
        browse = line.addAction(icon, QLineEdit.ActionPosition.TrailingPosition)
        browse.triggered.connect(lambda: _choose_model(line, about.title, state))

    def get() -> Any:
        text = line.text().strip()
        try:
            return {"int": int, "float": float}.get(about.kind, str)(text) if text else None
        except ValueError:  # half typed; the model says what is wrong
            return text

    def put(value: Any) -> None:
        line.setText(
            "" if value is None else str(value).removesuffix(".0" if about.kind == "float" else "")
        )

    return _Editor(line, get, put)
