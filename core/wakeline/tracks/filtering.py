"""A filter applied to tracks that are already clean: what is shown, and what a run then gets."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline.arrays import Flags, Ints, covered, expand_ranges, offsets_of, runs_of
from wakeline.geo.geodesy import legs_m, to_ecef, wrap_deg
from wakeline.tracks.filters import Filter
from wakeline.tracks.model import (
    AFTER_GAP,
    AT_EDGE,
    FILTER_COLUMNS,
    PLACE,
    RESUMED,
    STEP_S,
    TRIP_COLUMNS,
    Tracks,
    TripRules,
    seconds_of,
)
from wakeline.tracks.trips import sailed_m, trip_table


def kept_fixes(tracks: Tracks, keep: Filter, spans: pl.DataFrame | None = None) -> Flags:
    """Which fixes pass. `spans` are the members of the filter's clusters."""
    tests = keep.tests(tracks.fixes.columns)
    if keep.vessels or keep.ship_types or keep.length_m:
        crafts = tracks.tracks.filter(True, *keep.tests(["vessel"]))
        if keep.length_m:
            crafts = crafts.filter(pl.col("length").is_between(*keep.length_m))
        if keep.ship_types:
            crafts = crafts.filter(pl.col("ship_type").is_in(keep.ship_types))
        tests.append(pl.col("track").is_in(crafts["track"].implode()))
    if keep.speed_kn:
        tests.append(pl.col("sog").is_between(*keep.speed_kn))
    kept = np.ones(tracks.fixes.height, bool)
    if tests:
        kept &= (
            tracks.fixes.select(pl.all_horizontal(tests).fill_null(False)).to_series().to_numpy()
        )
    if spans is not None:
        kept &= covered(*tracks.rows(spans), len(kept))
    if keep.outline:
        import shapely

        from wakeline.tracks.clipping import middle_of, outline_of

        x = wrap_deg(tracks.column("lon")[kept], middle_of(outline := outline_of(keep)))
        kept[kept] = shapely.intersects_xy(outline, x, tracks.column("lat")[kept])
    return kept


def spans_kept(spans: pl.DataFrame, tracks: Tracks, kept: Flags) -> Flags:
    """Which spans hold a kept fix. One that lies between two fixes goes by those."""
    first, counts = tracks.rows(spans)
    rows = np.flatnonzero(kept)
    between = counts == 0
    held: Flags = np.searchsorted(rows, first + counts + between) > np.searchsorted(
        rows, first - between
    )
    return held


def stretches_of(kept: Flags, offsets: Ints) -> tuple[Ints, Ints, Ints]:
    """The unbroken runs of kept elements in sequences: first element, count and sequence."""
    opens = kept.copy()
    opens[1:] &= ~kept[:-1]
    starts = offsets[:-1][np.diff(offsets) > 0]
    opens[starts] = kept[starts]
    closes = kept.copy()
    closes[:-1] &= ~kept[1:] | opens[1:]
    first = np.flatnonzero(opens)
    counts = np.flatnonzero(closes) - first + 1
    return first, counts, np.searchsorted(offsets, first, side="right") - 1


@dataclass(frozen=True, eq=False)
class Excerpt:
    """What a filter keeps of a part. It holds two bits for each fix, so runs cost no copies."""

    kept: NDArray[np.uint8]
    after_gap: NDArray[np.uint8]
    edges: pl.DataFrame

    @staticmethod
    def of(tracks: Tracks, rules: TripRules, keep: Filter, spans: pl.DataFrame | None) -> "Excerpt":
        # These import numba, which opening a project can do without.
        from wakeline.tracks.clipping import edge_fixes
        from wakeline.tracks.legs import Legs

        legs, kept = Legs(tracks, rules), kept_fixes(tracks, keep, spans)
        unbounded = replace(keep, start=None, end=None, area=None, outline=())
        eligible = kept_fixes(tracks, unbounded, spans) if keep.has_edges else kept
        edges = edge_fixes(legs, keep, kept, eligible)
        return Excerpt(np.packbits(kept), np.packbits(np.append(False, legs.gap)), edges)

    def taken_from(self, fixes: pl.DataFrame) -> pl.DataFrame:
        """With the `FILTER_COLUMNS`, and each one's `PLACE` among the unfiltered fixes."""
        kept, after_gap = (
            np.unpackbits(bits, count=fixes.height).view(bool)
            for bits in (self.kept, self.after_gap)
        )
        own = fixes.filter(kept).with_columns(pl.Series(PLACE, np.flatnonzero(kept), pl.Float64))
        if self.edges.height:
            own = pl.concat([own, self.edges], how="diagonal").sort(PLACE)
        place = own[PLACE].to_numpy()
        step = np.ceil(place).astype(np.int64)  # the row at which each one's step ends
        track, seconds = fixes["track"].to_numpy(), seconds_of(fixes)
        resumed = (np.append(-1, place)[:-1] < step - 1) & (track[step - 1] == track[step])
        step_s = (seconds[step] - seconds[np.maximum(step - 1, 0)]).astype(np.float32)
        if RESUMED in fixes.columns:  # filtered before
            resumed |= fixes[RESUMED].to_numpy()[step]
        return own.with_columns(
            pl.Series(RESUMED, resumed),
            pl.Series(AFTER_GAP, after_gap[step]),
            fixes[STEP_S].gather(step) if STEP_S in fixes.columns else pl.Series(STEP_S, step_s),
            pl.coalesce(pl.col(f"^{AT_EDGE}$"), False).alias(AT_EDGE),
        ).select(*dict.fromkeys([*fixes.columns, *FILTER_COLUMNS]), PLACE)


def trips_within(tracks: Tracks, fixes: pl.DataFrame) -> pl.DataFrame:
    """A row for each stretch of a trip that is left in `fixes`, under the trip's id."""
    trip_first, trip_counts = tracks.rows(tracks.trips)
    place = fixes[PLACE].to_numpy()
    trip = np.searchsorted(trip_first, place, side="right") - 1
    trip[place > np.append(trip_first + trip_counts - 1, -1)[trip]] = -1
    runs = np.union1d(runs_of(trip), np.flatnonzero(fixes[RESUMED].to_numpy()))
    first, counts = (values[trip[runs[:-1]] >= 0] for values in (runs[:-1], np.diff(runs)))
    trip = trip[first]
    whole = place[first + counts - 1] - place[first] == trip_counts[trip] - 1
    cut = ~whole & (counts > 1)
    trips: pl.DataFrame = tracks.trips[trip[whole]]
    if cut.any():
        fixes = fixes[expand_ranges(first[cut], counts[cut])]
        leg_m = legs_m(to_ecef(fixes["lon"].to_numpy(), fixes["lat"].to_numpy()))
        own = tracks.trips[trip[cut]]
        offsets = offsets_of(counts[cut])[:-1]
        length_m = sailed_m(leg_m, offsets, counts[cut])
        measured = trip_table(fixes, tracks.tracks, offsets, counts[cut], length_m, own["trip"])
        trips = pl.concat([trips, own.with_columns(measured.select(TRIP_COLUMNS))])
    return trips.sort("track", "start", maintain_order=True)
