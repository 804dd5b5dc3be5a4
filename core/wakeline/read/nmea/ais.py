"""AIS messages (ITU-R M.1371), from their six-bit text to the fields that tracks need."""

import numpy as np
import polars as pl

from wakeline.arrays import Ints
from wakeline.read.nmea.sentences import DAMAGED, NO_POSITION, as_bytes, fields
from wakeline.read.values import category, identifier
from wakeline.tracks.report import NOT_A_VESSEL
from wakeline.tracks.screening import first_fault

Bits = dict[str, tuple[int, int]]
"""Each field's first bit and number of bits."""

_A: Bits = {"sog": (50, 10), "lon": (61, 28), "lat": (89, 27), "cog": (116, 12)}
_B: Bits = {"sog": (46, 10), "lon": (57, 28), "lat": (85, 27), "cog": (112, 12)}
_LONG_RANGE: Bits = {"lon": (44, 18), "lat": (62, 17), "sog": (79, 6), "cog": (85, 9)}


def _described(ship_type: int, bow: int) -> Bits:
    return {"ship_type": (ship_type, 8), "bow": (bow, 9), "stern": (bow + 9, 9)}


_PART_A, _PART_B = 240, 241  # of message 24
# The message types, the fewest characters that such a message has, and its fields.
_MESSAGES: list[tuple[list[int], int, Bits]] = [
    ([1, 2, 3], 28, _A | {"heading": (128, 9), "status": (38, 4)}),
    ([18], 28, _B | {"heading": (124, 9)}),
    ([19], 52, _B | {"heading": (124, 9), "name": (143, 120)} | _described(263, 271)),
    ([27], 16, _LONG_RANGE | {"status": (40, 4)}),
    ([5], 70, {"imo": (40, 30), "name": (112, 120), "draught": (294, 8)} | _described(232, 240)),
    ([_PART_A], 27, {"name": (40, 120)}),
    ([_PART_B], 27, _described(40, 132)),
]
_STATIONS = [4, 9, 21]  # base stations, aircraft and aids to navigation
_MOST_PARTS = 4  # of the messages above
_ARMOUR = r"^[0-W`-w]+$"


def decode(lines: pl.DataFrame) -> pl.DataFrame:
    """A row for each VDM or VDO line. A message in several parts is on the row of its last."""
    lines = fields(lines, "parts part id channel payload").with_columns(
        pl.col("parts", "part").cast(pl.UInt8, strict=False)
    )
    payload, part, parts = pl.col("payload"), pl.col("part"), pl.col("parts")
    well_formed = (part.is_between(1, parts) & payload.str.contains(_ARMOUR)).fill_null(False)
    lines = lines.with_columns(fault=pl.when(~well_formed).then(pl.lit(DAMAGED)))
    several = lines.select(pl.col("fault").is_null() & (parts > 1)).to_series().arg_true()
    joined = _joined(lines[several])
    lines = lines.select(
        "row",
        "text",
        *(lines[name].scatter(several, joined[name]) for name in ("time", "payload", "fault")),
        own=pl.col("kind") == "VDO",
    )
    faulty, whole = (lines.filter(pl.col("fault").is_null() == ok) for ok in (False, True))

    start = _sixes(whole["payload"], 7)
    kinds = _number(start, 0, 6)
    kinds = np.where(kinds == 24, _PART_A + _number(start, 38, 2), kinds)
    whole = whole.drop("fault").with_columns(type=kinds, mmsi=_number(start, 8, 30))
    pieces = [faulty.select("row", "text", "time", "fault")]
    for types, least, bits in _MESSAGES:
        these = whole[np.flatnonzero(np.isin(kinds, types))]
        short = payload.str.len_bytes() < least
        pieces.append(these.filter(short).with_columns(fault=pl.lit(DAMAGED)))
        pieces.append(_message(these.filter(~short), least, bits, types == [27]))
    others = whole.filter(~pl.col("type").is_in([n for types, *_ in _MESSAGES for n in types]))
    reason = pl.when(pl.col("type").is_in(_STATIONS)).then(pl.lit(NOT_A_VESSEL))
    pieces.append(others.with_columns(fault=reason.otherwise(pl.lit(NO_POSITION))))
    decoded = pl.concat(pieces, how="diagonal_relaxed").drop("payload", "type").sort("row")
    return decoded.drop("mmsi").with_columns(
        category(decoded["status"]),
        vessel=identifier(decoded["mmsi"].replace(0, None), is_mmsi=True),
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


def _message(lines: pl.DataFrame, chars: int, bits: Bits, long_range: bool) -> pl.DataFrame:
    sixes = _sixes(lines["payload"], chars)
    said = {name: pl.Series(_number(sixes, *at)) for name, at in bits.items() if name != "name"}
    for name in said.keys() & {"lon", "lat"}:
        whole = 2 ** bits[name][1]
        signed = (said[name] + whole // 2) % whole - whole // 2
        said[name] = signed / (600 if long_range else 600_000)
    for name in said.keys() & {"sog", "cog", "draught"}:
        said[name] = said[name] / (1 if long_range else 10)
    if long_range:
        said["sog"] = said["sog"].replace(63, 102.3)
    if "bow" in said:
        # A craft that belongs to a mother ship gives that ship's MMSI in place of its size.
        said["length"] = (said.pop("bow") + said.pop("stern")) * (lines["mmsi"] // 10**7 != 98)
    if "name" in bits:
        said["name"] = _text(sixes, *bits["name"])
    fault = pl.lit(None if "lon" in said else NO_POSITION, pl.String)
    return lines.with_columns(**said, fault=fault)


def _sixes(payloads: pl.Series, chars: int) -> Ints:
    """A row for each of the first characters, with its six bits in every message."""
    even = payloads.str.head(chars).str.pad_end(chars, "0")
    codes = np.frombuffer(as_bytes(even), np.uint8).reshape(-1, chars).T - np.uint8(48)
    sixes: Ints = np.ascontiguousarray(codes - np.uint8(8) * (codes > 40))
    return sixes


def _number(sixes: Ints, first: int, width: int) -> Ints:
    value: Ints = np.zeros(sixes.shape[1], np.int64)
    stop = -(-(first + width) // 6)
    for six in sixes[first // 6 : stop]:
        value = value << 6 | six
    return (value >> (6 * stop - first - width)) & ((1 << width) - 1)


def _text(sixes: Ints, first: int, width: int) -> pl.Series:
    codes = np.stack([_number(sixes, at, 6) for at in range(first, first + width, 6)], axis=1)
    letters = np.where(codes < 32, codes + 64, codes).astype(np.uint8).view(f"S{width // 6}")
    padded = pl.Series(letters.ravel().tolist(), dtype=pl.Binary).cast(pl.String)
    return padded.str.replace("@.*", "").str.strip_chars().replace("", None)
