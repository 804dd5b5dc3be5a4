"""AIS messages (ITU-R M.1371), from their six-bit text to the fields that tracks need."""

from typing import Any

import numpy as np
import polars as pl
from numba import njit

from wakeline.arrays import Ints, offsets_of
from wakeline.read.nmea.sentences import DAMAGED, NO_POSITION
from wakeline.read.values import category, identifier
from wakeline.tracks.report import NOT_A_VESSEL
from wakeline.tracks.screening import first_fault

Bits = dict[str, tuple[int, int]]
"""Each field's first bit and number of bits."""

_A: Bits = {"sog": (50, 10), "lon": (61, 28), "lat": (89, 27), "cog": (116, 12)}
_B: Bits = {"sog": (46, 10), "lon": (57, 28), "lat": (85, 27), "cog": (112, 12)}
_LONG_RANGE: Bits = {"lon": (44, 18), "lat": (62, 17), "sog": (79, 6), "cog": (85, 9)}
_LONG_RANGE |= {"status": (40, 4)}


def _described(ship_type: int, bow: int) -> Bits:
    return {"ship_type": (ship_type, 8), "bow": (bow, 9), "stern": (bow + 9, 9)}


_PART_A, _PART_B = 240, 241  # of message 24
# The message types, the fewest characters that such a message has, and its fields.
_MESSAGES: list[tuple[list[int], int, Bits]] = [
    ([1, 2, 3], 28, _A | {"heading": (128, 9), "status": (38, 4)}),
    ([18], 28, _B | {"heading": (124, 9)}),
    ([19], 52, _B | {"heading": (124, 9), "name": (143, 120)} | _described(263, 271)),
    ([27], 16, _LONG_RANGE),
    ([5], 70, {"imo": (40, 30), "name": (112, 120), "draught": (294, 8)} | _described(232, 240)),
    ([_PART_A], 27, {"name": (40, 120)}),
    ([_PART_B], 27, _described(40, 132)),
]
_HEAD = 7  # characters that hold the type and the MMSI
_WORDS = ("status", "name", "imo", "ship_type")
_NUMBERS = ("lon", "lat", "sog", "cog", "heading", "draught", "length")
_STATIONS = [4, 9, 21]  # base stations, aircraft and aids to navigation
_MOST_PARTS = 4  # of the messages above
_ARMOUR = r"^[0-W`-w]+$"
_SIX_BITS = np.zeros(256, np.int64)
_SIX_BITS[[*range(48, 88), *range(96, 120)]] = range(64)


def decode(lines: pl.DataFrame) -> pl.DataFrame:
    """A row for each VDM or VDO line. A message in several parts is on the row of its last."""
    lines = _with_payloads(lines)
    data, starts, lengths = _end_to_end(lines["payload"])
    whole = lines["fault"].is_null().to_numpy() & (lengths >= _HEAD)
    kinds, mmsi = _number(data, starts, 0, 6) * whole, _number(data, starts, 8, 30) * whole
    kinds = np.where(kinds == 24, _PART_A + _number(data, starts, 38, 2), kinds)

    numbers = {name: np.full(lines.height, np.nan) for name in _NUMBERS}
    words = {name: pl.Series(dtype=pl.Categorical).clear(lines.height) for name in _WORDS}
    for types, least, bits in _MESSAGES:
        these = np.isin(kinds, types, kind="sort")
        whole[these & (lengths < least)] = False
        if not len(these := np.flatnonzero(these & whole)):
            continue
        for name, values in _fields(data, starts[these], bits).items():
            if name in words:
                words[name].scatter(these, category(pl.Series(values)))
            else:
                numbers[name][these] = values
    # A craft that belongs to a mother ship gives that ship's MMSI in place of its size.
    numbers["length"][mmsi // 10**7 == 98] = np.nan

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
        own=pl.col("kind") == "VDO",
        fault=pl.col("fault").fill_null(first_fault(faults)),
    )


def _with_payloads(lines: pl.DataFrame) -> pl.DataFrame:
    """With each message's whole `payload`, or else the line's `fault`."""
    lines = lines.with_columns(pl.col("parts", "part").cast(pl.UInt8, strict=False))
    payload, part, parts = pl.col("payload"), pl.col("part"), pl.col("parts")
    well_formed = (part.is_between(1, parts) & payload.str.contains(_ARMOUR)).fill_null(False)
    lines = lines.with_columns(fault=pl.when(~well_formed).then(pl.lit(DAMAGED)))
    several = lines.select(pl.col("fault").is_null() & (parts > 1)).to_series().arg_true()
    joined = _joined(lines[several])
    return lines.with_columns(
        lines[name].scatter(several, joined[name]) for name in ("time", "payload", "fault")
    )


def _joined(lines: pl.DataFrame) -> pl.DataFrame:
    """Parts follow one another under one id, but other messages may come between them."""
    key, part = ("parts", "id", "channel", "group"), pl.col("part")
    payload, time, complete = pl.col("payload"), pl.col("time"), part <= _MOST_PARTS
    for back in range(1, _MOST_PARTS):
        earlier = pl.col("part", "payload", "time").shift(back).over(key)
        before = lines.select(earlier)
        reaches = part > back
        complete &= ~reaches | (part - back).eq_missing(before["part"])
        payload = pl.when(reaches).then(before["payload"]).otherwise(pl.lit("")) + payload
        time = time.fill_null(pl.when(reaches).then(before["time"]))
    fault = first_fault({NO_POSITION: part < pl.col("parts"), "incomplete message": ~complete})
    return lines.with_columns(payload=payload, time=time, fault=fault)


def _fields(data: Ints, starts: Ints, bits: Bits) -> dict[str, Any]:
    """What messages of one kind say, in degrees, knots and metres."""
    long_range = bits is _LONG_RANGE
    said: dict[str, Any] = {
        name: (_text if name == "name" else _number)(data, starts, *at) for name, at in bits.items()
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
    return said


def _end_to_end(payloads: pl.Series) -> tuple[Ints, Ints, Ints]:
    """All the characters, with room to read on past the last, and each one's start and length."""
    joined = pl.concat([payloads, pl.Series(["0" * _HEAD])]).str.join("").cast(pl.Binary).item()
    lengths = payloads.str.len_bytes().fill_null(0).to_numpy()
    return np.frombuffer(joined, np.uint8), offsets_of(lengths)[:-1], lengths


def _number(data: Ints, starts: Ints, first: int, width: int) -> Ints:
    """One field of the messages that begin at `starts`."""
    return _unpacked(data, starts, first, width, np.empty(len(starts), np.int64))


@njit(cache=True, nogil=True)
def _unpacked(data: Ints, starts: Ints, first: int, width: int, numbers: Ints) -> Ints:
    stop = (first + width + 5) // 6
    for n in range(len(starts)):
        value = 0
        for at in range(first // 6, stop):
            value = value << 6 | _SIX_BITS[data[starts[n] + at]]
        numbers[n] = value >> (6 * stop - first - width) & ((1 << width) - 1)
    return numbers


def _text(data: Ints, starts: Ints, first: int, width: int) -> pl.Series:
    places = range(first, first + width, 6)
    codes = np.stack([_number(data, starts, at, 6) for at in places], axis=1)
    letters = np.where(codes < 32, codes + 64, codes).astype(np.uint8).view(f"S{width // 6}")
    padded = pl.Series(letters.ravel().tolist(), dtype=pl.Binary).cast(pl.String)
    return padded.str.split_exact("@", 0).struct[0]
