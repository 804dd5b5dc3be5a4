"""A form generated from a parameter model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from PySide6.QtCore import QLocale
from PySide6.QtGui import QDoubleValidator, QIntValidator
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QStyle,
    QWidget,
)

from wakeline.plugin.parameters import Description, Parameters, describe

_SEED = Description(
    "seed", "int", "Seed", "The same seed gives the same result.", "", 0, False, (), True
)


@dataclass(frozen=True)
class _Editor:
    widget: QWidget
    get: Callable[[], Any]
    set: Callable[[Any], None]


class ParameterForm(QWidget):
    def __init__(self, model: type[Parameters], columns: Mapping[str, Sequence[str]]) -> None:
        """`columns` holds the choices for the kinds of parameter that name a column."""
        super().__init__()
        self._model = model
        self._about = [*describe(model), _SEED]
        self.editors = {about.name: _editor(about, columns) for about in self._about}
        self._layout = QFormLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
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
        """What is filled in. The model validates it, and supplies the rest."""
        return {
            name: value
            for name, editor in self.editors.items()
            if (value := editor.get()) is not None
        }

    def _add_rows(self, advanced: bool) -> None:
        for about in self._about:
            if about.advanced == advanced:
                editor = self.editors[about.name]
                editor.set(about.default)
                editor.widget.setToolTip(f"<p>{escape(about.help)}</p>")
                if about.kind == "bool":
                    self._layout.addRow(editor.widget)
                else:
                    self._layout.addRow(
                        about.title + (f" ({about.unit})" if about.unit else ""), editor.widget
                    )

    def _show_advanced(self, shown: bool) -> None:
        for about in self._about:
            if about.advanced:
                self._layout.setRowVisible(self.editors[about.name].widget, shown)

    def _apply_preset(self, name: str) -> None:
        presets = self._model.presets
        for about in self._about:
            if any(about.name in preset for preset in presets.values()):
                self.editors[about.name].set(presets.get(name, {}).get(about.name, about.default))


def _editor(about: Description, columns: Mapping[str, Sequence[str]]) -> _Editor:
    if about.kind == "bool":
        box = QCheckBox(about.title)
        return _Editor(box, box.isChecked, lambda value: box.setChecked(bool(value)))
    if about.choices or about.kind in ("column", "measurement"):
        choice = QComboBox()
        choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        choice.addItems([*[""] * about.optional, *(about.choices or columns.get(about.kind, ()))])
        return _Editor(
            choice,
            lambda: choice.currentText() or None,
            lambda value: choice.setCurrentText(value or ""),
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
        browse.triggered.connect(
            lambda: line.setText(QFileDialog.getOpenFileName(line, about.title)[0] or line.text())
        )

    def get() -> Any:
        text = line.text().strip()
        return int(text) if about.kind == "int" and text.lstrip("-").isdecimal() else text or None

    def put(value: Any) -> None:
        line.setText("" if value is None or isinstance(value, dict) else str(value))

    return _Editor(line, get, put)
