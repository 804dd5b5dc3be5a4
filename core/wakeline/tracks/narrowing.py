"""A filter applied to tracks that are already clean: what is shown, and what a run then gets."""

from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline.arrays import Flags, Ints, covered, offsets_of, rows_of
from wakeline.errors import WakelineError
from wakeline.geo.geodesy import legs_m, to_space, wrap_deg
from wakeline.tracks.filters import Filter
from wakeline.tracks.fleet import Fleet, Part
from wakeline.tracks.model import RESUMED, TRIP_COLUMNS, Tracks, among, filled_columns, period_of
from wakeline.tracks.report import FILTERED
from wakeline.tracks.trips import sailed_m, trip_table


def kept_fixes(tracks: Tracks, keep: Filter, spans: pl.DataFrame | None = None) -> Flags:
    """Which fixes pass. `spans` are the members of the filter's clusters."""
    tests = keep.tests(tracks.fixes.columns)
    if keep.vessels or keep.ship_types:
        crafts = tracks.tracks.filter(True, *keep.tests(["vessel"]))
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

        lon, lat = np.array(keep.outline).T
        lon = np.unwrap(lon, period=360)
        x = wrap_deg(tracks.column("lon")[kept], (lon.min() + lon.max()) / 2)
        outline = shapely.make_valid(shapely.Polygon(np.column_stack((lon, lat))))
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
class NarrowedPart:
    """Some fixes of another part. It holds one bit for each, so that runs cost no copies."""

    part: Part
    bits: NDArray[np.uint8]
    tracks: pl.DataFrame
    trips: pl.DataFrame

    def load(self) -> Tracks:
        fixes = self.part.load().fixes
        kept = np.unpackbits(self.bits, count=fixes.height).view(bool)
        resumed = pl.Series(RESUMED, np.append(False, ~kept[:-1]))
        if RESUMED in fixes.columns:
            resumed |= fixes[RESUMED]
        return Tracks(fixes.with_columns(resumed).filter(kept), self.tracks, self.trips)


def narrow(fleet: Fleet, keep: Filter, spans: pl.DataFrame | None = None) -> Fleet:
    """The fixes that pass. A trip is cut where it leaves, and its later stretches get new ids."""
    if not keep:
        return fleet
    if keep.clusters and spans is None:
        raise WakelineError("Only a project has clusters to filter by. Give its .wakeline file.")
    parts, columns, periods, count = [], set[str](), list[datetime](), 0
    spare = fleet.trips["trip"].max() if fleet.trips["trip"].dtype.is_integer() else None
    for part in fleet.parts:
        tracks = part.load()
        kept = kept_fixes(tracks, keep, spans)
        if not kept.any():
            continue
        fixes, trips = tracks.fixes.filter(kept), _trips_within(tracks, kept)
        again, nth = ~pl.col("trip").is_first_distinct(), pl.col("trip").cum_count().over("trip")
        if isinstance(spare, int):
            new = spare + again.cum_sum().cast(pl.Int64)
            spare += trips.height - trips["trip"].n_unique()
        else:
            new = pl.format("{} (part {})", "trip", nth).cast(trips["trip"].dtype)
        trips = trips.with_columns(trip=pl.when(again).then(new).otherwise("trip"))
        crafts = among(tracks.tracks, "track", fixes["track"].unique())
        parts.append(NarrowedPart(part, np.packbits(kept), crafts, trips))
        columns |= filled_columns(fixes)
        periods += period_of(fixes)
        count += fixes.height
    if not parts:
        raise WakelineError(f"No fix passes the filter ({keep}). Widen it.")
    trips, crafts = pl.concat(p.trips for p in parts), pl.concat(p.tracks for p in parts)
    before = fleet.report
    report = replace(
        before,
        rows_kept=count,
        dropped=before.dropped.copy(),
        vessels=crafts["vessel"].n_unique(),
        trips=trips.height,
        period=(min(periods), max(periods)),
        filter="; ".join(dict.fromkeys(filter(None, (before.filter, str(keep))))),
    )
    report.dropped[FILTERED] += before.rows_kept - count
    return Fleet(trips.rechunk(), crafts.rechunk(), tuple(parts), frozenset(columns), report)


def _trips_within(tracks: Tracks, kept: Flags) -> pl.DataFrame:
    """A row for each stretch of a trip that is left, under the trip's id."""
    trip_first, trip_counts = tracks.rows(tracks.trips)
    rows = rows_of(trip_first, trip_counts)
    first, counts, trip = stretches_of(kept[rows], offsets_of(trip_counts))
    whole = counts == trip_counts[trip]
    cut = ~whole & (counts > 1)
    trips: pl.DataFrame = tracks.trips[trip[whole]]
    if cut.any():
        fixes = tracks.fixes[rows[rows_of(first[cut], counts[cut])]]
        leg_m = legs_m(to_space(fixes["lon"].to_numpy(), fixes["lat"].to_numpy()))
        own = tracks.trips[trip[cut]]
        offsets = offsets_of(counts[cut])[:-1]
        length_m = sailed_m(leg_m, offsets, counts[cut])
        measured = trip_table(fixes, tracks.tracks, offsets, counts[cut], length_m, own["trip"])
        trips = pl.concat([trips, own.with_columns(measured.select(TRIP_COLUMNS))])
    return trips.sort("track", "start", maintain_order=True)
