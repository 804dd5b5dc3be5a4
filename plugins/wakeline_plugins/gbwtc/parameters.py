"""GBWTC's parameters. The two presets differ in nothing but these values."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from wakeline.plugin import Parameters, SavedModel, parameter


class RouteParameters(Parameters):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": {
            "choose_k": "silhouette",
            "abnormal_cells": "isolated",
            "stranded_run": 3,
            "most_cells": 1000,
            "merging": "sum",
            "relative": False,
            "centres": "roulette",
            "outliers": "paper",
            "settle_borders": False,
            "least_trips": 1,
        }
    }

    preset: Literal["default", "paper"] = parameter(
        "default", "Preset", "The default suits real ship data; 'paper' is the method as published."
    )
    k: int | None = parameter(
        None, "Routes", "The number of routes. Each direction counts as one.", low=1, high=1000
    )
    cell_m: float | None = parameter(
        None, "Cell size", "The side of a grid cell.", unit="m", low=0.1, high=1_000_000
    )
    least_trips: int = parameter(
        5,
        "Trips that make a route",
        "Fewer alike trips than this are no route.",
        low=1,
        high=100_000,
    )
    ignore_direction: bool = parameter(
        False, "Ignore direction", "Count the way there and the way back as one route."
    )
    sweep: bool = parameter(
        False, "Sweep routes and cell size", "Also chart the silhouette for other k and cell sizes."
    )
    model: SavedModel | None = parameter(
        None,
        "Saved routes",
        "Assign the trips to the routes in an earlier run's model.safetensors, and rank the "
        "departures from them.",
    )

    tolerance: float = parameter(
        0.03,
        "Route tolerance",
        "How unlike its route a trip may be, when routes are chosen by density. "
        "0.03 is a mean offset of about a twentieth of the trip's length.",
        low=0.001,
        high=1,
        advanced=True,
    )
    lane_cell_m: float | None = parameter(
        None,
        "Lane cell size",
        "How far apart two tracks at sea may lie and share a lane. By the shore it is less.",
        unit="m",
        low=1,
        high=100_000,
        advanced=True,
    )
    choose_k: Literal["density", "silhouette"] = parameter(
        "density",
        "Choose routes by",
        "Without a number of routes: every dense group of trips, or the best k from 2 to 15.",
        advanced=True,
    )
    abnormal_cells: Literal["spikes", "isolated"] = parameter(
        "spikes",
        "Abnormal cells",
        "Drop spikes and fill the cells between fixes, or drop each cell that touches no other.",
        advanced=True,
    )
    stranded_run: int = parameter(
        4,
        "Stranded run",
        "The shortest to-and-fro between two cells that is cut to its ends.",
        unit="cells",
        low=3,
        high=100,
        advanced=True,
    )
    most_cells: int = parameter(
        32,
        "Cells a trip",
        "Longer trips are thinned evenly to this many cells.",
        low=4,
        high=1000,
        advanced=True,
    )
    merging: Literal["mean", "sum", "off"] = parameter(
        "mean",
        "Cell merging",
        "Measure a visit's distance to the shared edge from its mean position, or from each fix.",
        advanced=True,
    )
    relative: bool = parameter(
        True, "Relative distance", "Divide the edit distance by the trips' lengths.", advanced=True
    )
    centres: Literal["swaps", "roulette"] = parameter(
        "swaps",
        "First centres",
        "For a given k: a roulette improved by FasterPAM swaps, or the paper's roulette alone.",
        advanced=True,
    )
    outliers: Literal["spread", "paper"] = parameter(
        "spread",
        "Outlier rule",
        "Set aside trips far beyond their route's usual spread, or use the paper's function.",
        advanced=True,
    )
    settle_borders: bool = parameter(
        True,
        "Settle borders",
        "For a given k: give a trip between two routes to the one whose corridor fits it better.",
        advanced=True,
    )
