"""`Tracks`: an immutable table of fixes, with the tracks and trips that they form."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

import numpy as np
import polars as pl

from wakeline.arrays import Floats, Ints, expand_ranges, offsets_of, runs_of
from wakeline.geo.geodesy import wrap_deg

TIME = pl.Datetime("us", "UTC")

FIX_SCHEMA = pl.Schema(
    {
        "track": pl.Int64(),
        "time": TIME,
        "lon": pl.Float64(),
        "lat": pl.Float64(),
        "sog": pl.Float64(),
        "cog": pl.Float64(),
        "heading": pl.Float32(),
        "draught": pl.Float32(),
        "status": pl.Categorical(),
    }
)
ROW_SCHEMA = pl.Schema(
    {
        **FIX_SCHEMA,
        **dict.fromkeys(("vessel", "trip", "name", "imo", "ship_type"), pl.Categorical()),
        "length": pl.Float32(),
        "source": pl.UInt32(),
        "row": pl.UInt32(),
        "coarse": pl.Boolean(),
        "outside": pl.Boolean(),
    }
)
"""The fields of a row between reading and assembly. `source` is its place in the report. A row
that is `outside` the filter is held because the tracks inside may depend on it."""

# The columns that a filter adds to the fixes, so that the legs within it stay what they were.
RESUMED = "after_filtered"
"""True where the way from the fix before was left out, which is no silence."""
AFTER_GAP, STEP_S = "after_gap", "whole_step_s"
"""Whether the unfiltered step that leads here was a gap, and how long it took."""
AT_EDGE = "at_filter_edge"
"""True for a position that was interpolated where a leg meets the filter's edge."""
FILTER_COLUMNS = (RESUMED, AFTER_GAP, STEP_S, AT_EDGE)
PLACE = "place_before_filter"
"""While filtering: a row of the unfiltered fixes, with a fraction for a position on a leg."""
CLEANING_FLAGS = "cleaning_flags"
"""The last column of the fixes. It lets a project clean them again; see `clean/flags.py`."""
VESSEL_SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("name", "imo", "ship_type"), pl.String()),
        **dict.fromkeys(("length", "beam", "draught"), pl.Float32()),
        **dict.fromkeys(("call_sign", "flag", "destination"), pl.String()),
    }
)
"""What the track table says of each craft. Sizes are in metres."""
PARTICULARS = tuple(VESSEL_SCHEMA)
SPAN = ("track", "start", "end")
"""The columns by which a row of any table refers to a stretch of a track, ends included."""

TRIP_COLUMNS = (
    "trip",
    "vessel",
    "name",
    "ship_type",
    *SPAN,
    "fixes",
    "length_nm",
    "duration_min",
    "speed_kn",
    "start_lon",
    "start_lat",
    "end_lon",
    "end_lat",
    "length",
)

SILENCE_S = 1800.0
"""A shorter silence is a leg, at any reporting rate, unless the user sets another limit."""

TripIds = Iterable[int] | Iterable[str] | pl.Series


@dataclass(frozen=True)
class TripRules:
    """What a fleet's gaps and stops are. `segmentation.py` applies them."""

    gap_s: float | None = None
    """A longer silence is a gap. With None, each is judged by its vessel's own reporting."""
    stop_kn: float = 1.5


@dataclass(frozen=True, eq=False)
class Tracks:
    """The fixes of some vessels.

    `fixes` has `FIX_SCHEMA` and then the file's own numeric columns, sorted by track and time.
    One import numbers its tracks in vessel order. A project gives later ones the next numbers.
    `tracks` has a row for each physical craft: `track`, `vessel` and the `PARTICULARS`.
    `trips` has `TRIP_COLUMNS` and then the file's own attributes, in the order of the fixes.
    """

    fixes: pl.DataFrame
    tracks: pl.DataFrame
    trips: pl.DataFrame

    @staticmethod
    def concat(pieces: Sequence["Tracks"]) -> "Tracks":
        """Join pieces that hold ascending, separate ranges of tracks."""
        return Tracks(
            pl.concat([piece.fixes for piece in pieces]),
            pl.concat([piece.tracks for piece in pieces]),
            pl.concat([piece.trips for piece in pieces]),
        )

    def column(self, name: str) -> Floats:
        """A numeric column of the fixes, with NaN where it has no value."""
        return self.fixes[name].to_numpy()

    def rows(self, spans: pl.DataFrame) -> tuple[Ints, Ints]:
        """For each span, its first row in `fixes` and its number of rows."""
        track = self.fixes["track"].to_numpy()
        time = self.fixes["time"].to_physical().to_numpy()
        wanted = spans["track"].to_numpy()
        low, high = np.searchsorted(track, wanted), np.searchsorted(track, wanted, side="right")
        first = _bisect(time, spans["start"].cast(TIME).to_physical().to_numpy(), low, high)
        stop = _bisect(time, spans["end"].cast(TIME).to_physical().to_numpy() + 1, first, high)
        return first, stop - first

    def gather(self, spans: pl.DataFrame) -> tuple[pl.DataFrame, Ints]:
        """The spans' fixes end to end, and the offsets that part them."""
        first, counts = self.rows(spans)
        return self.fixes[expand_ranges(first, counts)], offsets_of(counts)

    def trip_of_fixes(self) -> pl.Series:
        """The `trip` of each fix, or null."""
        first, counts = self.rows(self.trips)
        place = np.full(self.fixes.height, self.trips.height)
        place[expand_ranges(first, counts)] = np.repeat(np.arange(len(counts)), counts)
        return self.trips["trip"].extend_constant(None, 1).gather(place)

    def whole_spans(self) -> pl.DataFrame:
        """For each track, the span from its first fix to its last."""
        time = pl.col("time")
        return self.fixes.group_by("track").agg(start=time.min(), end=time.max())

    def take(self, trip_ids: TripIds) -> "Tracks":
        """Only these trips, in their order here, and their fixes."""
        trips = among(self.trips, "trip", trip_ids)
        return Tracks(self.gather(trips)[0], among(self.tracks, "track", trips["track"]), trips)

    def between(self, first_track: int, last_track: int) -> "Tracks":
        """A range of whole tracks, sharing this one's memory."""
        tables = self.fixes, self.tracks, self.trips
        return Tracks(*(between(table, first_track, last_track) for table in tables))

    def own(self, table: pl.DataFrame) -> pl.DataFrame:
        """These tracks' rows of a whole fleet's table, which is sorted by `track`."""
        return between(table, *self.tracks["track"][[0, -1]]) if self.tracks.height else table[:0]

    def thinned(self, step: int) -> "Tracks":
        """Every `step`th fix, and both ends of each trip and track. The tables stay as they are."""
        kept = np.zeros(self.fixes.height, bool)
        first, counts = self.rows(self.trips)
        tracks = runs_of(self.fixes["track"].to_numpy())
        for rows in (
            slice(None, None, step),
            first,
            first + counts - 1,
            tracks[:-1],
            tracks[1:] - 1,
        ):
            kept[rows] = True
        return Tracks(self.fixes.filter(kept), self.tracks, self.trips)


def among(table: pl.DataFrame, column: str, ids: TripIds) -> pl.DataFrame:
    """The rows that have one of these ids."""
    wanted = ids if isinstance(ids, pl.Series) else pl.Series(list(ids))
    return table.filter(pl.col(column).is_in(wanted.cast(table[column].dtype).implode()))


def between(table: pl.DataFrame, first_track: int, last_track: int) -> pl.DataFrame:
    start, stop = np.searchsorted(table["track"].to_numpy(), [first_track, last_track + 1])
    return table.slice(start, stop - start)


def in_one_piece(pieces: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Tables end to end, joined a column at a time, so that they are never in memory twice."""
    table = pl.concat(pieces, rechunk=False)
    return pl.DataFrame([table.drop_in_place(name).rechunk() for name in table.columns])


def filled_columns(fixes: pl.DataFrame) -> frozenset[str]:
    return frozenset(column.name for column in fixes if column.count()) - {
        *FILTER_COLUMNS,
        CLEANING_FLAGS,
    }


def reported(fixes: pl.DataFrame) -> pl.DataFrame:
    """Without the positions that a filter interpolated."""
    return fixes.filter(~pl.col(AT_EDGE)) if AT_EDGE in fixes.columns else fixes


def period_of(fixes: pl.DataFrame) -> tuple[datetime, datetime]:
    return fixes.select(first=pl.col("time").min(), last=pl.col("time").max()).row(0)


def interpolate(lon: Floats, lat: Floats, leg: Ints, part: Floats) -> tuple[Floats, Floats]:
    """The position at a `part` of each leg, from 0 to 1. The longitude may pass 180 degrees."""
    end = np.minimum(leg + 1, len(lon) - 1)
    east, north = wrap_deg(lon[end] - lon[leg]), lat[end] - lat[leg]
    return lon[leg] + np.nan_to_num(part * east), lat[leg] + np.nan_to_num(part * north)


def seconds_of(fixes: pl.DataFrame) -> Floats:
    return np.asarray(fixes["time"].to_physical().to_numpy() / 1e6)


def time_at(seconds: float, zone: tzinfo = UTC) -> datetime:
    """As `datetime.fromtimestamp`, which on Windows refuses times before 1970."""
    return (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)).astimezone(zone)


def timed(*columns: str) -> pl.Expr:
    """Seconds as UTC times, to the millisecond."""
    return ((pl.col(*columns) * 1000).round().cast(pl.Int64) * 1000).cast(TIME)


def _bisect(values: Ints, wanted: Ints, low: Ints, high: Ints) -> Ints:
    """`searchsorted` for many values at once, each within its own range of rows."""
    while (open_ := low < high).any():
        middle = (low + high) // 2
        before = open_ & (values[np.minimum(middle, len(values) - 1)] < wanted)
        low = np.where(before, middle + 1, low)
        high = np.where(open_ & ~before, middle, high)
    return low
