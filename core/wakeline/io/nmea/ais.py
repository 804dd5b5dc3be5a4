"""AIS messages (ITU-R M.1371), and the fields of them that tracks need."""

from typing import Any

import numpy as np
import polars as pl

from wakeline.clean.validation import first_fault
from wakeline.clean.values import category, identifier
from wakeline.io.nmea.payloads import HEAD_CHARS, Payloads, with_whole_payloads
from wakeline.io.nmea.sentences import DAMAGED
from wakeline.tracks.report import NO_POSITION, NOT_A_VESSEL

Bits = dict[str, tuple[int, int]]
"""Each field's first bit and number of bits."""

_A: Bits = {"sog": (50, 10), "lon": (61, 28), "lat": (89, 27), "cog": (116, 12)}
_B: Bits = {"sog": (46, 10), "lon": (57, 28), "lat": (85, 27), "cog": (112, 12)}
_LONG_RANGE: Bits = {
    "lon": (44, 18),
    "lat": (62, 17),
    "sog": (79, 6),
    "cog": (85, 9),
    "status": (40, 4),
}


def _described(ship_type: int, bow: int) -> Bits:
    sides = {"port": (bow + 18, 6), "starboard": (bow + 24, 6)}
    return {"ship_type": (ship_type, 8), "bow": (bow, 9), "stern": (bow + 9, 9), **sides}


_VOYAGE: Bits = {
    "imo": (40, 30),
    "call_sign": (70, 42),
    "name": (112, 120),
    "draught": (294, 8),
    "destination": (302, 120),
}
_PART_A, _PART_B = 240, 241  # of message 24
# The message types, the fewest characters that such a message has, and its fields.
_MESSAGES: list[tuple[list[int], int, Bits]] = [
    ([1, 2, 3], 28, _A | {"heading": (128, 9), "status": (38, 4)}),
    ([18], 28, _B | {"heading": (124, 9)}),
    ([19], 52, _B | {"heading": (124, 9), "name": (143, 120)} | _described(263, 271)),
    ([27], 16, _LONG_RANGE),
    ([5], 70, _VOYAGE | _described(232, 240)),
    ([_PART_A], 27, {"name": (40, 120)}),
    ([_PART_B], 27, {"call_sign": (90, 42)} | _described(40, 132)),
]
_TEXTS = ("name", "call_sign", "destination")
_WORDS = ("status", "imo", "ship_type", *_TEXTS)
_NUMBERS = ("lon", "lat", "sog", "cog", "heading", "draught", "length", "beam")
_STATIONS = [4, 9, 21]  # base stations, aircraft and aids to navigation


def decode(lines: pl.DataFrame) -> pl.DataFrame:
    """A row for each VDM or VDO line. A message in several parts is on the row of its last."""
    lines = with_whole_payloads(lines)
    payloads = Payloads.of(lines["payload"])
    whole = lines["fault"].is_null().to_numpy() & (payloads.lengths >= HEAD_CHARS)
    kinds, mmsi = payloads.number(0, 6) * whole, payloads.number(8, 30) * whole
    kinds = np.where(kinds == 24, _PART_A + payloads.number(38, 2), kinds)

    numbers = {name: np.full(lines.height, np.nan) for name in _NUMBERS}
    words = {name: pl.Series(dtype=pl.Categorical).clear(lines.height) for name in _WORDS}
    for types, least, bits in _MESSAGES:
        of_kind = np.isin(kinds, types, kind="sort")
        whole[of_kind & (payloads.lengths < least)] = False
        if not len(these := np.flatnonzero(of_kind & whole)):
            continue
        for name, values in _fields(payloads.take(these), bits).items():
            if name in words:
                words[name].scatter(these, category(pl.Series(values)))
            else:
                numbers[name][these] = values
    # A craft that belongs to a mother ship gives that ship's MMSI in place of its size.
    for size in ("length", "beam"):
        numbers[size][mmsi // 10**7 == 98] = np.nan

    faults = {
        DAMAGED: pl.Series(~whole),
        NOT_A_VESSEL: pl.Series(np.isin(kinds, _STATIONS, kind="sort")),
        NO_POSITION: pl.Series(np.isnan(numbers["lon"])),
    }
    return lines.select(
        "row",
        "text",
        "time",
        *pl.DataFrame(numbers, nan_to_null=True),
        **words,
        vessel=identifier(pl.Series(mmsi).replace(0, None), is_mmsi=True),
        coarse=pl.Series(kinds == 27),
        own=pl.col("kind") == "VDO",
        fault=pl.col("fault").fill_null(first_fault(faults)),
    )


def _fields(payloads: Payloads, bits: Bits) -> dict[str, Any]:
    """What messages of one kind say, in degrees, knots and metres."""
    long_range = bits is _LONG_RANGE
    said: dict[str, Any] = {
        name: payloads.text(*at) if name in _TEXTS else payloads.number(*at)
        for name, at in bits.items()
    }
    for name in said.keys() & {"lon", "lat"}:
        whole = 2 ** bits[name][1]
        signed = said[name] - whole * (said[name] >= whole // 2)
        said[name] = signed / (600 if long_range else 600_000)
    for name in said.keys() & {"sog", "cog", "draught"}:
        said[name] = said[name] / (1 if long_range else 10)
    if long_range:
        said["sog"] = np.where(said["sog"] == 63, 102.3, said["sog"])
    if "bow" in said:
        said["length"] = said.pop("bow") + said.pop("stern")
        said["beam"] = said.pop("port") + said.pop("starboard")
    return said
