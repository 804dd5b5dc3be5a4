"""The map's layers: their colours, visibility, opacity and order. The clusters stand below."""

from html import escape
from typing import get_args

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QSlider,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from wakeline.render import palette
from wakeline.render.map.colouring import ColourBy
from wakeline.render.map.layers import OVERLAY
from wakeline_app.desktop.icons import icon, icon_button
from wakeline_app.desktop.model.run_view import PLACE_LAYERS
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.model.styles import DENSITY, Layer, Measure
from wakeline_app.desktop.panels.legend import Legend
from wakeline_app.desktop.panels.swatch import SWATCH, swatch
from wakeline_app.desktop.widgets import CHECKED, UNCHECKED
from wakeline_app.desktop.work.basemaps import BaseMaps
from wakeline_app.desktop.work.editing import remove_overlay

_MAX_ROWS = 9


class LayerPanel(QSplitter):
    def __init__(self, state: WindowState, charts: BaseMaps) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._state, self._charts = state, charts
        self._layers: list[Layer] = []
        """As listed: from the top down."""
        self._fitted = 0
        self.colour_by, self.measure = QComboBox(), QComboBox()
        self.colour_by.addItems([choice.capitalize() for choice in get_args(ColourBy)])
        self.measure.addItems([choice.capitalize() for choice in get_args(Measure)])
        self.list = QListWidget()
        self.list.setIconSize(SWATCH)
        self.list.setMinimumHeight(3 * self.fontMetrics().height())
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setRange(2, 100)
        self.opacity.setToolTip("The chosen layer's opacity")
        self.up, self.down = icon_button("arrow-up", "Raise"), icon_button("arrow-down", "Lower")
        self.remove_button = icon_button("minus", "Remove this overlay or chart")
        self.add_menu, add_button = QMenu(self), icon_button("plus", "Add an overlay or a chart")
        add_button.setMenu(self.add_menu)
        add_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.legend = Legend(state)

        layout, row = QVBoxLayout(top := QWidget()), QHBoxLayout()
        layout.setContentsMargins(0, 3, 0, 0)
        layout.setSpacing(2)
        layout.addLayout(form := QFormLayout())
        self._form = form
        form.setContentsMargins(4, 0, 2, 0)
        form.addRow("Colour by", self.colour_by)
        form.addRow("Density as", self.measure)
        layout.addWidget(self.list, 1)
        layout.addLayout(row)
        for widget in (add_button, self.remove_button, self.up, self.down, self.opacity):
            row.addWidget(widget)
        self.addWidget(top)
        self.addWidget(self.legend)
        self.setStretchFactor(1, 1)

        self.colour_by.activated.connect(lambda n: state.restyle(colour_by=get_args(ColourBy)[n]))
        self.measure.activated.connect(lambda n: state.restyle(measure=get_args(Measure)[n]))
        self.list.itemChanged.connect(self._switched)
        self.list.currentRowChanged.connect(self._enable)
        self.opacity.valueChanged.connect(self._fade)
        self.up.clicked.connect(lambda: self._move(-1))
        self.down.clicked.connect(lambda: self._move(1))
        self.remove_button.clicked.connect(self._remove)
        state.filtered_changed.connect(self._fill)
        for observable in (state.styles, state.charts, state.scheme):
            observable.changed.connect(self._fill)

    @property
    def _current(self) -> Layer | None:
        return self._layers[row] if (row := self.list.currentRow()) >= 0 else None

    def _fill(self) -> None:
        styles, current = self._state.styles.value, self._current
        self._layers = self._state.layers()[::-1]
        self.colour_by.setCurrentText(styles.colour_by.capitalize())
        self.measure.setCurrentText(styles.measure.capitalize())
        self._form.setRowVisible(self.measure, styles.visible.get(DENSITY, False))
        with QSignalBlocker(self.list):
            while self.list.count() > len(self._layers):
                self.list.takeItem(0)
            self.list.setCurrentRow(-1)
            for row, layer in enumerate(self._layers):
                item = self.list.item(row) or QListWidgetItem(self.list)
                item.setText(layer.title)
                item.setToolTip(f"<p>{escape(layer.title)}</p>")
                item.setIcon(self._icon(layer))
                item.setCheckState(CHECKED if layer.visible else UNCHECKED)
                if current and layer.name == current.name:
                    self.list.setCurrentRow(row)
        self._enable()
        rows = min(len(self._layers), _MAX_ROWS) * self.list.sizeHintForRow(0) + 6
        if rows != self._fitted and (top := self.widget(0)):  # the clusters get the rest
            self._fitted = rows
            height = top.sizeHint().height() - self.list.sizeHint().height() + rows
            self.setSizes([height, max(self.height() - height, 1)])

    def _icon(self, layer: Layer) -> QIcon:
        scheme, rendered = self._state.scheme.value, layer.rendered
        if rendered is None:
            return icon("map-outline") if layer.chart else swatch(palette.TRAFFIC[2], 10)
        colour = (scheme.wash if rendered.role == "density" else scheme.line)(rendered.swatch)
        return swatch(colour, 10 if rendered.kind == "areas" else 2, rendered.dashed)

    def _enable(self) -> None:
        layer, row = self._current, self.list.currentRow()
        self.up.setEnabled(row > 0)
        self.down.setEnabled(0 <= row < len(self._layers) - 1)
        self.opacity.setEnabled(layer is not None)
        is_overlay = bool(
            layer
            and layer.rendered
            and layer.rendered.role == OVERLAY
            and layer.name not in PLACE_LAYERS
        )
        self.remove_button.setEnabled(is_overlay or bool(layer and layer.chart))
        with QSignalBlocker(self.opacity):
            self.opacity.setValue(round(100 * layer.opacity) if layer else 0)

    def _switched(self, item: QListWidgetItem) -> None:
        name, styles = self._layers[self.list.row(item)].name, self._state.styles.value
        self._state.restyle(visible={**styles.visible, name: item.checkState() == CHECKED})

    def _fade(self, percent: int) -> None:
        if layer := self._current:
            self._state.restyle(
                opacity={**self._state.styles.value.opacity, layer.name: percent / 100}
            )

    def _move(self, step: int) -> None:
        names, row = [layer.name for layer in self._layers], self.list.currentRow()
        names.insert(row + step, names.pop(row))
        self._state.restyle(order=names[::-1])

    def _remove(self) -> None:
        if (layer := self._current) and layer.chart:
            self._charts.remove(layer.name)
        elif layer:
            remove_overlay(self._state, layer.name)
