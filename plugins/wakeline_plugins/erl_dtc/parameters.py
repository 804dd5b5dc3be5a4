"""The parameters. The two presets, and the paper's ablations, differ in nothing but these."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from wakeline import WakelineError
from wakeline.plugin import ColumnName, Parameters, SavedModel, parameter


def _count(default: int, title: str, help: str, low: int, high: int, unit: str = "") -> Any:
    return parameter(default, title, help, unit=unit, low=low, high=high, advanced=True)


def _weight(default: float, loss: str, equation: int) -> Any:
    help = f"The weight of equation {equation} among the clustering losses. 0 turns it off."
    return parameter(default, f"Weight of the {loss} loss", help, low=0, high=100, advanced=True)


class Design(Parameters):
    """What fixes an encoder's input and shape, and so is saved with it."""

    position: bool = parameter(
        True,
        "Use position",
        "Let where a vessel sails count. Turn it off for a model that is to serve other waters.",
    )
    motion: bool = parameter(True, "Use motion", "Let speed and course count.", advanced=True)
    span: Literal["auto", "trip", "day"] = parameter(
        "auto",
        "Judge each",
        "A trip, or a vessel's day. 'auto' takes the trips if the files give them.",
        advanced=True,
    )
    least_fixes: int = _count(
        10, "Fewest fixes", "A shorter trip or day is reported, and not judged.", 2, 1000
    )
    thin_s: int = _count(
        30, "Thin to", "Keep one fix in each such interval. 0 keeps all.", 0, 86_400, "s"
    )
    fill_gaps_s: int = _count(
        0, "Fill gaps", "Interpolate longer gaps at this interval. 0 fills none.", 0, 86_400, "s"
    )
    features: Literal["rich", "paper"] = parameter(
        "rich",
        "Features",
        "Turns, and histograms of motion and place; or the paper's course and statistics.",
        advanced=True,
    )
    window: int = _count(10, "Window", "The fixes that the BiLSTM reads at once.", 2, 64, "fixes")
    stride: int = _count(10, "Stride", "The step from a window to the next.", 2, 64, "fixes")
    lstm_width: int = _count(16, "BiLSTM width", "The hidden size of each direction.", 2, 256)
    lstm_layers: int = _count(1, "BiLSTM layers", "The depth of the BiLSTM.", 1, 4)
    aggregation: bool = parameter(
        True, "Aggregate windows", "Use TA-MAN's two levels of attention.", advanced=True
    )
    width: int = _count(64, "Embedding width", "d, a multiple of the heads.", 4, 512)
    layers: int = _count(2, "DualSFE layers", "The depth of the fusion encoder.", 1, 12)
    heads: int = _count(4, "Attention heads", "The heads of each DualSFE layer.", 1, 16)
    motion_values: bool = parameter(
        True,
        "Motion in the values",
        "Add the motion branch to DualSFE's values, and not only to its attention.",
        advanced=True,
    )

    def check(self) -> None:
        if not (self.position or self.motion):
            raise WakelineError("With neither position nor motion there is nothing to learn from.")
        if self.width % self.heads:
            raise WakelineError(f"The width must be a multiple of the {self.heads} heads.")
        if self.stride > self.window:
            raise WakelineError("A stride longer than the window would skip fixes. Shorten it.")


class Training(Design):
    """An encoder, and its contrastive pre-training."""

    positives: Literal["neighbours", "self"] = parameter(
        "neighbours",
        "Positive pairs",
        "Pair a trip with one of similar statistics, or with a distorted copy of itself.",
        advanced=True,
    )
    crop_fixes: int = _count(
        120, "Crop", "Train on random stretches of this length. 0 takes all.", 0, 4096, "fixes"
    )
    temperature: float = parameter(
        0.5, "Temperature", "Of the contrastive loss.", low=0.01, high=10, advanced=True
    )
    batch: int = _count(128, "Batch size", "The trips of one training step.", 2, 1024)
    learning_rate: float = parameter(
        0.002, "Learning rate", "Adam's.", low=0.000001, high=0.1, advanced=True
    )
    epochs: int = _count(10, "Pre-training epochs", "The most, before clustering.", 1, 1000)
    patience: int = _count(
        10, "Patience", "Stop a stage after so many epochs without a lower loss.", 1, 1000
    )


class ClusterParameters(Training):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": {
            "least_fixes": 30,
            "thin_s": 0,
            "fill_gaps_s": 600,
            "features": "paper",
            "stride": 5,
            "lstm_width": 64,
            "lstm_layers": 2,
            "width": 256,
            "layers": 6,
            "motion_values": False,
            "positives": "self",
            "crop_fixes": 0,
            "temperature": 0.07,
            "batch": 16,
            "learning_rate": 0.0001,
            "epochs": 20,
            "diffusion": False,
            "balance": 0.5,
        }
    }

    k: int | None = parameter(
        None, "Groups", "The number of groups. By default, the elbow from 2 to 12.", low=2, high=50
    )
    model: SavedModel | None = parameter(
        None, "Saved model", "Apply the model.safetensors of an earlier run, and train nothing."
    )
    preset: Literal["default", "paper"] = parameter(
        "default",
        "Preset",
        "The default suits real ship data; 'paper' is the method as published, and far slower.",
    )

    like: str | None = parameter(
        None, "Trips like", "A trip's id: also list the ten most like it.", advanced=True
    )
    joint_epochs: int = _count(10, "Joint epochs", "The most, with clustering losses.", 0, 1000)
    diffusion: bool = parameter(
        True,
        "Diffusion",
        "Find the groups after averaging each trip with its neighbours, and hold them in training.",
        advanced=True,
    )
    balance: float = parameter(
        0.1,
        "Contrastive share",
        "Lambda of equation 32: the contrastive loss's share of the joint loss.",
        low=0,
        high=1,
        advanced=True,
    )
    kmeans_loss: float = _weight(3, "k-means", 33)
    soft_loss: float = _weight(3, "soft-assignment", 36)
    inter_loss: float = _weight(2, "inter-cluster", 37)
    neighbour_loss: float = _weight(2, "neighbourhood", 38)


class IdentifyParameters(Training):
    epochs: int = _count(5, "Pre-training epochs", "The most, before the types.", 1, 1000)
    label: ColumnName | None = parameter(
        None,
        "Known types",
        "The column that holds the known types. By default ship_type, or else label.",
    )
    model: SavedModel | None = parameter(
        None,
        "Saved model",
        "A model.safetensors. One from this tool needs no known types; one from ERL-DTC lends "
        "its encoder.",
    )
