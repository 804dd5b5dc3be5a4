"""A whole log: giving each line its time, and each fix its vessel."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import polars as pl

from wakeline.errors import WakelineError
from wakeline.geo.geodesy import distance_m, to_ecef
from wakeline.io.blocks import pieces_of, prefetch, whole_lines
from wakeline.io.inputs import Input
from wakeline.io.nmea import ais, gps, radar
from wakeline.io.nmea.sentences import fields, sentences
from wakeline.io.options import ReadOptions
from wakeline.io.times import Clock
from wakeline.plugin.contract import Batch
from wakeline.tracks.filters import Filter
from wakeline.tracks.model import TIME
from wakeline.tracks.report import NO_POSITION

_NOISE = bytes([0, *range(128, 256)])  # from the wire, or what a power cut leaves in a file
_AIS_KINDS = ["VDM", "VDO"]
_NEAR_LINES = 500  # how far a GPS time, or the first part of a message, may be from its use
_CLOCK_ERROR = timedelta(seconds=5)  # more than logging a sentence takes
_ON_BOARD_M, _SAME_RECEIVER_M = 60.0, 3.0

_row, _kind, _time, _fault = pl.col("row"), pl.col("kind"), pl.col("time"), pl.col("fault")


def read(file: Input, options: ReadOptions, keep: Filter) -> Iterator[Batch]:
    return prefetch(_batches(file, Clock(options.date_order, options.timezone)))


def _batches(file: Input, clock: Clock) -> Iterator[Batch]:
    earlier, stem = pl.DataFrame(), Path(file.name).stem
    ahead_by = pl.DataFrame(schema={"row": pl.UInt32, "ahead": pl.Duration("us")})
    draughts = pl.DataFrame(schema={"vessel": pl.Categorical, "draught": pl.Float64})
    own_vessel, kinds, placed, timed = None, set[str](), False, False
    for fresh in prefetch(_lines(file, clock)):
        # The end of the block before is read again, for the messages and dates that run on.
        lines = _with_received_times(pl.concat([earlier, fresh], how="diagonal"))
        sound = lines.filter(_fault.is_null())
        own = gps.decode(sound.filter(_kind.is_in(gps.KINDS)))
        ahead_by = pl.concat([ahead_by.tail(1), _logger_ahead(own)]).sort("row")
        heard, targets = (
            _dated_by(own, ahead_by, sound.filter(_kind.is_in(of_kind)))
            for of_kind in (_AIS_KINDS, radar.KINDS)
        )
        heard, targets = ais.decode(heard), radar.decode(targets, _placed(own), sound, stem)
        is_read = _kind.is_in([*gps.KINDS, *_AIS_KINDS, *radar.KINDS]).fill_null(False)
        others = lines.filter(_fault.is_not_null() | ~is_read).select(
            "row", "text", fault=_fault.fill_null(NO_POSITION)
        )
        earlier = lines.tail(_NEAR_LINES).update(own.select("row", "time"), on="row")

        heard, draughts = _with_draughts(heard, draughts)
        own_vessel = own_vessel or _own_vessel(heard, _placed(own))
        # Of two sentences about one instant the first stays, and only RMC has a speed.
        own = own.sort(_kind != "RMC", maintain_order=True).drop("kind", "stamp")
        own = own.with_columns(vessel=pl.lit(own_vessel or stem, pl.Categorical))
        fixes = pl.concat([own, heard.drop("own"), targets, others], how="diagonal_relaxed")
        fixes = fixes.filter(_row >= fresh["row"][0])

        senders = {"AIS": heard, "GPS": own, "radar": targets}
        kinds |= {name for name, rows in senders.items() if rows.height}
        times = fixes["time"].filter(fixes["fault"].is_null())
        placed, timed = placed or len(times) > 0, timed or times.count() > 0
        layout = " ".join(["NMEA", " and ".join(sorted(kinds))]).strip()
        yield Batch(fixes, layout, marks_stations=True)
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
                stamps = clock.read(lines["stamp"])
                yield lines.with_columns(stamp=stamps, time=stamps)
            row += block.count(b"\n")


def _with_received_times(lines: pl.DataFrame) -> pl.DataFrame:
    """`$PGHP` says when the next line was heard, and a logger only when it was written.

    A line with no time takes that of its tag group.
    """
    if lines["time"].has_nulls():
        grouped = pl.col("group").is_not_null()
        lines = lines.with_columns(
            _time.fill_null(pl.when(grouped).then(_time.forward_fill().over("group")))
        )
    if not (lines["kind"] == "PGHP").any():
        return lines
    marks = lines.filter(_fault.is_null(), kind="PGHP")
    marks = fields(marks, "form year month day hour minute second ms").filter(form="1")
    said = pl.format("{}-{}-{} {}:{}:{}", "year", "month", "day", "hour", "minute", "second")
    time = said.str.to_datetime("%Y-%m-%d %H:%M:%S", time_zone="UTC", strict=False).cast(TIME)
    time += pl.duration(milliseconds=pl.col("ms").cast(pl.UInt16, strict=False).fill_null(0))
    lines = lines.join(marks.select("row", mark=time), on="row", how="left", maintain_order="left")
    return lines.with_columns(time=pl.coalesce(pl.col("mark").shift(), _time)).drop("mark")


def _placed(rows: pl.DataFrame) -> pl.DataFrame:
    """The sound fixes."""
    rows = pl.concat(
        [pl.DataFrame(schema={"lon": pl.Float64, "lat": pl.Float64}), rows], how="diagonal"
    )
    return rows.filter(_fault.is_null()).drop_nulls(["lon", "lat", "time"])


def _logger_ahead(own: pl.DataFrame) -> pl.DataFrame:
    """How far the logging computer's clock is ahead of the GPS's, as when it keeps local time."""
    ahead_by = pl.col("stamp") - _time
    return own.filter(_fault.is_null()).select("row", ahead=ahead_by).drop_nulls()


def _dated_by(own: pl.DataFrame, ahead_by: pl.DataFrame, lines: pl.DataFrame) -> pl.DataFrame:
    """On board, AIS is logged between the sentences of the ship's GPS, whose clock is right."""
    if ahead_by.height:
        lines = lines.join_asof(ahead_by, on="row", strategy="nearest")
        is_wrong = (pl.col("ahead").abs() > _CLOCK_ERROR) & (_time == pl.col("stamp"))
        lines = lines.with_columns(
            time=pl.when(is_wrong).then(_time - pl.col("ahead")).otherwise(_time)
        )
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


def _own_vessel(heard: pl.DataFrame, own: pl.DataFrame) -> str | None:
    """The GPS is on the ship that sends VDO, unless several stations do. A separate receiver
    hears that ship as a target, which is then always where the GPS is."""
    senders = heard["vessel"].filter(heard["own"] & heard["fault"].is_null()).drop_nulls().unique()
    if len(senders) == 1 or own.is_empty():
        return senders[0] if len(senders) == 1 else None
    own = own.select("time", own_lon="lon", own_lat="lat").sort("time")
    pairs = (
        _placed(heard).sort("time").join_asof(own, on="time", strategy="nearest", tolerance="30s")
    )
    pairs = pairs.drop_nulls(["vessel", "own_lon"])
    target, ship = (
        to_ecef(pairs[f"{whose}lon"].to_numpy(), pairs[f"{whose}lat"].to_numpy())
        for whose in ("", "own_")
    )
    pairs = pairs.with_columns(
        *pl.DataFrame(ship, list("xyz"), orient="row"), apart_m=distance_m(target, ship)
    )
    extent_m = pl.max_horizontal(pl.col(axis).max() - pl.col(axis).min() for axis in "xyz")
    # At a berth, the next boat is as near as own antenna.
    limit_m = pl.when(extent_m > 4 * _ON_BOARD_M).then(_ON_BOARD_M).otherwise(_SAME_RECEIVER_M)
    vessels = pairs.group_by("vessel").agg(
        pl.col("apart_m").quantile(0.8), limit_m=limit_m, reports=pl.len()
    )
    on_board = vessels.filter(pl.col("apart_m") < pl.col("limit_m"), pl.col("reports") >= 3)
    return next(iter(on_board.sort("apart_m")["vessel"]), None)
