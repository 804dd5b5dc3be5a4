"""The tug profile's parameters. The two presets differ in nothing but these values."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from wakeline.plugin import Measurement, Parameters, parameter

TUG_TOP_KN = 15.0
TUG_LIMIT_MS2 = 0.3
PAPER_GAP_S = 120.0

Craft = Literal[
    "auto",
    "all",
    "tug",
    "pilot",
    "passenger",
    "high-speed",
    "cargo",
    "tanker",
    "fishing",
    "pleasure",
    "sailing",
    "other",
    "unknown",
]
Selection = Literal["search", "nearest", "random"]


def _advanced(default: Any, title: str, help: str, unit: str, low: float, high: float) -> Any:
    return parameter(default, title, help, unit=unit, low=low, high=high, advanced=True)


class ProfileParameters(Parameters):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": {
            "selection": "nearest",
            "fill_gaps": True,
            "open_segments": False,
            "gap_s": PAPER_GAP_S,
            "settle_s": 0,
            "alone_pct": 0,
            "shakes": 0,
        }
    }

    preset: Literal["default", "paper"] = parameter(
        "default", "Preset", "The default suits real tugs; 'paper' is the method as published."
    )
    craft: Craft = parameter(
        "auto", "Vessels", "A ship type. 'auto' takes the tugs if the file names any, or else all."
    )
    duration_s: int = parameter(
        3600, "Duration", "The length of the profile.", unit="s", low=120, high=7 * 86_400
    )
    k: int | None = parameter(
        None, "Conditions", "The number of sailing conditions to tell apart.", low=2, high=10
    )
    rated_kw: float | None = parameter(
        None,
        "Main engines",
        "Their rated power together. If empty, 5,370 kW for a fleet that sails like a tug.",
        unit="kW",
        low=1,
        high=200_000,
    )
    power: Measurement | None = parameter(
        None,
        "Measured power",
        "A column of the main engines' power, in kW unless its header says W, MW or hp.",
    )
    loads: str | None = parameter(
        None,
        "Known loads",
        "The main engines' load in some conditions, in percent of rated power, as in 1=30, 2=45.",
    )
    compare: bool = parameter(
        False, "Compare methods", "Also compare clusterings, selections and thresholds. Slower."
    )

    design_kn: float | None = _advanced(
        None, "Speed at full power", "If empty, the top speed.", "kn", 1, 200
    )
    push_load_pct: float = _advanced(
        30, "Load when pushing", "The upper estimate's load at working speeds.", "%", 0, 100
    )
    push_kn: float = _advanced(
        2, "Working speed", "Below this speed a tug may be pushing or pulling.", "kn", 0, 100
    )
    push_min: float = _advanced(
        60, "Longest push", "A longer stop is a berth, with main engines off.", "min", 0, 10_000
    )
    fuel: Literal["mgo", "hfo", "lng"] = parameter(
        "mgo", "Fuel", "Marine gas oil, heavy fuel oil or LNG: it sets the CO2.", advanced=True
    )
    base_g_kwh: float = _advanced(
        175, "Base fuel rate", "175 for medium-speed diesels, 185 for high.", "g/kWh", 50, 1000
    )
    berth_kw: float = _advanced(100, "Auxiliary, berthed", "Generators' load.", "kW", 0, 50_000)
    working_kw: float = _advanced(
        210, "Auxiliary, working", "Generators' load at working speeds.", "kW", 0, 50_000
    )
    sea_kw: float = _advanced(80, "Auxiliary, at sea", "Generators' load.", "kW", 0, 50_000)

    top_kn: float | None = _advanced(
        None, "Top speed", "Faster readings are errors. A tug's is 15.", "kn", 1, 200
    )
    limit_ms2: float | None = _advanced(
        None, "Acceleration limit", "Sharper changes are eased. A tug's is 0.3.", "m/s²", 0.01, 50
    )
    idle_kn: float = _advanced(0.5, "Stop speed", "Slower than this may be a stop.", "kn", 0.01, 10)
    stop_s: float = _advanced(60, "Stop length", "Slow for longer is a stop.", "s", 1, 3600)
    settle_s: int = _advanced(
        10, "Settling", "The speed eases to zero over this much of a stop.", "s", 0, 30
    )
    split_s: float = _advanced(
        120, "Stop that ends a segment", "Shorter stops stay inside one.", "s", 1, 3600
    )
    gap_s: float | None = _advanced(
        None, "Longest gap", "A longer silence is not interpolated.", "s", 1, 1800
    )
    fill_gaps: bool = parameter(
        False, "Fill gaps with stops", "Take silences of up to 30 min for stops.", advanced=True
    )
    open_segments: bool = parameter(
        True, "Use open segments", "Also those that start or end under way.", advanced=True
    )
    variance_pct: float = _advanced(
        85, "Variance kept", "What the principal components must explain.", "%", 1, 100
    )
    whales: int = _advanced(50, "Whales", "WOA's population.", "", 2, 1000)
    iterations: int = _advanced(100, "Iterations", "WOA's iterations.", "", 1, 10_000)
    alone_pct: float = _advanced(
        35, "Whales alone", "The iterations in which each whale refines only itself.", "%", 0, 100
    )
    shakes: int = _advanced(4, "Shakes", "Further tries from around the best whale.", "", 0, 100)
    runs: int = _advanced(4, "Clustering runs", "The best silhouette is kept.", "", 1, 100)
    selection: Selection = parameter(
        "search",
        "Selection",
        "Search for pieces, or take whole segments: those nearest their centres, or at random.",
        advanced=True,
    )
    piece_s: int = _advanced(90, "Piece length", "A piece's usual length.", "s", 20, 3600)
    moves: int = _advanced(300_000, "Search moves", "The search's effort.", "", 1000, 10**7)
    repeats: int = _advanced(30, "Repeats", "Runs of each method in a comparison.", "", 2, 1000)
