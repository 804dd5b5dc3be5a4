"""How the user has arranged the map's layers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from wakeline.render.map.colouring import ColourBy
from wakeline.render.map.layers import RenderedLayer
from wakeline.render.tiles import TileSource

DENSITY = "traffic density"  # no result's layer has a space in its name

Measure = Literal["transits", "vessel-hours"]


@dataclass(frozen=True)
class Layer:
    """One row of the layer list. Without `rendered` or `chart` it is the traffic density."""

    name: str
    title: str
    visible: bool
    opacity: float
    rendered: RenderedLayer | None = None
    chart: TileSource | None = None


@dataclass(frozen=True)
class LayerStyles:
    colour_by: ColourBy = "cluster"
    measure: Measure = "transits"
    graticule: bool = True
    arrows: bool = True
    visible: Mapping[str, bool] = field(default_factory=dict)
    opacity: Mapping[str, float] = field(default_factory=dict)
    order: Sequence[str] = ()
    """Layers' names from the bottom up. The layers that it does not name keep their places."""

    def arranged(self, layers: Sequence[Layer]) -> list[Layer]:
        named = (layer for layer in layers if layer.name in self.order)
        moved = iter(sorted(named, key=lambda layer: self.order.index(layer.name)))
        return [
            replace(
                layer,
                visible=self.visible.get(layer.name, layer.visible),
                opacity=self.opacity.get(layer.name, layer.opacity),
            )
            for layer in (next(moved) if layer.name in self.order else layer for layer in layers)
        ]
