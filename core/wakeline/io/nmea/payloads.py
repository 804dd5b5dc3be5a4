"""The six-bit text that carries an AIS message: joining its parts, and reading its bits."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numba import njit

from wakeline.arrays import Ints, offsets_of
from wakeline.clean.validation import first_fault
from wakeline.io.nmea.sentences import DAMAGED
from wakeline.tracks.report import NO_POSITION

HEAD_CHARS = 7  # which hold the type and the MMSI

_MAX_PARTS = 4  # of the messages that are read
_STATION = r"(?:[\\,]s:|\*\w\w,(?:.*,)?[rb])([^,*]+)"  # in a tag block, or after the checksum
_ARMOUR = r"^[0-W`-w]+$"
_SIX_BITS = np.zeros(256, np.int64)
_SIX_BITS[[*range(48, 88), *range(96, 120)]] = range(64)


def with_whole_payloads(lines: pl.DataFrame) -> pl.DataFrame:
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
    key, part = ["parts", "id", "channel", "group"], pl.col("part")
    if lines.select(((part == 1) & (part.shift().over(key) == 1)).any()).item():
        lines, key = _told_apart(lines, key)
    payload, time, complete = pl.col("payload"), pl.col("time"), part <= _MAX_PARTS
    for back in range(1, _MAX_PARTS):
        earlier = pl.col("part", "payload", "time").shift(back).over(key)
        before = lines.select(earlier)
        reaches = part > back
        complete &= ~reaches | (part - back).eq_missing(before["part"])
        payload = pl.when(reaches).then(before["payload"]).otherwise(pl.lit("")) + payload
        time = time.fill_null(pl.when(reaches).then(before["time"]))
    fault = first_fault({NO_POSITION: part < pl.col("parts"), "incomplete message": ~complete})
    return lines.with_columns(payload=payload, time=time, fault=fault)


def _told_apart(lines: pl.DataFrame, key: list[str]) -> tuple[pl.DataFrame, list[str]]:
    """Two stations may use one id at once. If they are not named, their parts come in turn."""
    part, station = pl.col("part"), pl.col("text").str.extract(_STATION)
    lines = lines.with_columns(station=pl.when(station.is_not_null().all()).then(station))
    key = [*key, "station"]
    lines = lines.with_columns(round=(part == 1) & part.shift().over(key).ne_missing(1))
    lines = lines.with_columns(pl.col("round").cum_sum().over(key))
    turn = part.cum_count(reverse=True).over(*key, "round", "part")
    return lines.with_columns(turn=turn), [*key, "round", "turn"]


@dataclass(frozen=True, eq=False)
class Payloads:
    """Many, end to end. Any one's head can be read, but more only as far as its length goes."""

    data: Ints
    starts: Ints
    lengths: Ints

    @staticmethod
    def of(texts: pl.Series) -> "Payloads":
        joined = pl.concat([texts, pl.Series(["0" * HEAD_CHARS])]).str.join("")
        data = np.frombuffer(joined.cast(pl.Binary).item(), np.uint8)
        lengths = texts.str.len_bytes().fill_null(0).to_numpy()
        return Payloads(data, offsets_of(lengths)[:-1], lengths)

    def take(self, rows: Ints) -> "Payloads":
        return Payloads(self.data, self.starts[rows], self.lengths[rows])

    def number(self, first: int, width: int) -> Ints:
        """The `width` bits from bit `first` on, without a sign."""
        return _numbers(self.data, self.starts, first, width, np.empty(len(self.starts), np.int64))

    def text(self, first: int, width: int) -> pl.Series:
        """Some senders end a message early, so the letters beyond its end count as padding."""
        places = range(first, first + width, 6)
        codes = np.stack([self.number(at, 6) * (at + 6 <= 6 * self.lengths) for at in places], 1)
        letters = np.where(codes < 32, codes + 64, codes).astype(np.uint8).view(f"S{width // 6}")
        padded = pl.Series(letters.ravel().tolist(), dtype=pl.Binary).cast(pl.String)
        return padded.str.split("@").list.first()


@njit(cache=True, nogil=True)
def _numbers(data: Ints, starts: Ints, first: int, width: int, numbers: Ints) -> Ints:
    stop = (first + width + 5) // 6
    for n in range(len(starts)):
        value = 0
        for at in range(first // 6, stop):
            value = value << 6 | _SIX_BITS[data[starts[n] + at]]
        numbers[n] = value >> (6 * stop - first - width) & ((1 << width) - 1)
    return numbers
