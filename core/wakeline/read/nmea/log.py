"""A whole log: giving each line its time, and each fix its vessel."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from wakeline.errors import WakelineError
from wakeline.plugin.contract import Batch
from wakeline.read.blocks import ahead, pieces_of, whole_lines
from wakeline.read.inputs import Input
from wakeline.read.nmea import ais, gps
from wakeline.read.nmea.sentences import NO_POSITION, fields, sentences
from wakeline.read.options import ReadOptions
from wakeline.read.times import Clock
from wakeline.tracks.filters import Filter
from wakeline.tracks.model import TIME

_NOISE = bytes([0, *range(128, 256)])  # from the wire, or what a power cut leaves in a file
_NEAR_LINES = 500  # how far a GPS time, or the first part of a message, may be from its use

_row, _kind, _time, _fault = pl.col("row"), pl.col("kind"), pl.col("time"), pl.col("fault")


def read(file: Input, options: ReadOptions, keep: Filter) -> Iterator[Batch]:
    return ahead(_batches(file, Clock(options.date_order, options.timezone)))


def _batches(file: Input, clock: Clock) -> Iterator[Batch]:
    earlier = pl.DataFrame()
    draughts = pl.DataFrame(schema={"vessel": pl.Categorical, "draught": pl.Float64})
    own_vessel, kinds, placed, timed = None, set[str](), False, False
    for fresh in ahead(_lines(file, clock)):
        # The end of the block before is read again, for the messages and dates that run on.
        lines = _with_received_times(pl.concat([earlier, fresh], how="diagonal"))
        sound = lines.filter(_fault.is_null())
        own = gps.decode(sound.filter(_kind.is_in(gps.KINDS)))
        heard = ais.decode(_dated_by(own, sound.filter(_kind.is_in(["VDM", "VDO"]))))
        others = lines.filter(
            _fault.is_not_null() | ~_kind.is_in([*gps.KINDS, "VDM", "VDO"]).fill_null(False)
        ).select("row", "text", fault=_fault.fill_null(NO_POSITION))
        earlier = lines.tail(_NEAR_LINES).update(own.select("row", "time"), on="row")

        heard, draughts = _with_draughts(heard, draughts)
        own_vessel = own_vessel or _own_vessel(heard)
        # Of two sentences about one instant the first stays, and only RMC has a speed.
        own = own.sort(_kind != "RMC", maintain_order=True).drop("kind")
        own = own.with_columns(vessel=pl.lit(own_vessel or Path(file.name).stem, pl.Categorical))
        fixes = pl.concat([own, heard.drop("own"), others], how="diagonal_relaxed")
        fixes = fixes.filter(_row >= fresh["row"][0])

        kinds |= {name for name, rows in (("AIS", heard), ("GPS", own)) if rows.height}
        times = fixes["time"].filter(fixes["fault"].is_null())
        placed, timed = placed or len(times) > 0, timed or times.count() > 0
        yield Batch(fixes, " ".join(["NMEA", " and ".join(sorted(kinds))]).strip())
    if placed and not timed:
        raise WakelineError(
            "its sentences have no date and time, which the receiver must add. Log them with "
            "time stamps (a tag block, or a time before or after each), or with a GPS's RMC."
        )


def _lines(file: Input, clock: Clock) -> Iterator[pl.DataFrame]:
    row = 1
    with file.open() as raw:
        pieces = (
            piece if piece.isascii() and b"\0" not in piece else piece.translate(None, _NOISE)
            for piece in pieces_of(raw, ending=b"\n")
        )
        for block in whole_lines(pieces):
            if not block.isspace():
                lines = sentences(block, row)
                yield lines.drop("stamp").with_columns(time=clock.read(lines["stamp"]))
            row += block.count(b"\n")


def _with_received_times(lines: pl.DataFrame) -> pl.DataFrame:
    """A line with no time takes that of its tag group, or of the `$PGHP` line just before it."""
    if not lines["time"].has_nulls():
        return lines
    of_group = pl.when(pl.col("group").is_not_null()).then(_time.forward_fill().over("group"))
    lines = lines.with_columns(_time.fill_null(of_group))
    marks = lines.filter(_fault.is_null(), kind="PGHP")
    marks = fields(marks, "form year month day hour minute second ms").filter(form="1")
    said = pl.format("{}-{}-{} {}:{}:{}", "year", "month", "day", "hour", "minute", "second")
    time = said.str.to_datetime("%Y-%m-%d %H:%M:%S", time_zone="UTC", strict=False).cast(TIME)
    time += pl.duration(milliseconds=pl.col("ms").cast(pl.UInt16, strict=False).fill_null(0))
    lines = lines.join(marks.select("row", mark=time), on="row", how="left", maintain_order="left")
    return lines.with_columns(_time.fill_null(pl.col("mark").shift())).drop("mark")


def _dated_by(own: pl.DataFrame, lines: pl.DataFrame) -> pl.DataFrame:
    """On board, AIS is logged with no time, between the sentences of the ship's GPS."""
    if (clock := own.select("row", gps=_time).drop_nulls()).is_empty():
        return lines
    lines = lines.join_asof(clock, on="row", tolerance=_NEAR_LINES)
    return lines.with_columns(_time.fill_null(pl.col("gps"))).drop("gps")


def _with_draughts(heard: pl.DataFrame, known: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each fix with the draught that its vessel last gave, and the last of every vessel."""
    given = heard.select("row", "vessel", "draught").drop_nulls()
    given = pl.concat([known.with_columns(row=pl.lit(0, pl.UInt32)), given], how="diagonal")
    heard = heard.drop("draught").join_asof(given, on="row", by="vessel", check_sortedness=False)
    return heard, given.unique("vessel", keep="last").drop("row")


def _own_vessel(heard: pl.DataFrame) -> str | None:
    """The GPS is on the ship that sends VDO, unless several stations do."""
    senders = heard["vessel"].filter(heard["own"] & heard["fault"].is_null()).drop_nulls().unique()
    return senders[0] if len(senders) == 1 else None
