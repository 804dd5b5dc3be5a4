"""Putting rows in order by track and time, without the spikes and the duplicates.

The work is done on a few key columns. The others are moved once, at the end.
"""

from itertools import pairwise

import numpy as np
import polars as pl

from wakeline.arrays import Flags, Floats, Ints, runs_of
from wakeline.read.values import distinct
from wakeline.threads import on_threads
from wakeline.tracks.crafts import DUPLICATE, FIRM, SPIKE, tell_crafts
from wakeline.tracks.geodesy import PIECE, to_space
from wakeline.tracks.given_trips import lay_on_tracks
from wakeline.tracks.model import seconds_of
from wakeline.tracks.report import SPIKED, ImportReport


def on_tracks(
    rows: pl.DataFrame, gives_trips: Flags, report: ImportReport
) -> tuple[pl.DataFrame, Floats]:
    """The good rows with `track`, `group` and `given`, and their points. `rows` is emptied.

    `gives_trips` has a value for each source.
    """
    keys = _on_tracks(rows, gives_trips, report)
    rows.drop_in_place("row")
    rows = _moved(rows, keys.drop_in_place("index")).hstack(keys)
    lon, lat = rows["lon"].to_numpy(), rows["lat"].to_numpy()
    points = np.empty((rows.height, 3))

    def fill(start: int) -> None:
        piece = slice(start, start + PIECE)
        points[piece] = to_space(lon[piece], lat[piece])

    on_threads(fill, range(0, rows.height, PIECE))
    return rows, points


def _on_tracks(rows: pl.DataFrame, gives_trips: Flags, report: ImportReport) -> pl.DataFrame:
    """Each good row's `index` in `rows`, in the final order."""
    # `rows` is in many batches, and `select` would join those of all its columns at once.
    keys = pl.DataFrame([rows[name] for name in ("vessel", "trip", "source", "time")])
    keys = _grouped(keys, gives_trips)
    keys = keys.with_columns(craft=_crafts(keys, rows))
    craft, any_given = pl.col("craft"), gives_trips.any()
    if any_given:  # a given trip is one craft, whatever its positions say
        again = (craft >= 0) & ~pl.struct("group", "time", craft >= 0).is_first_distinct()
        keys = keys.with_columns(craft=pl.when(again).then(DUPLICATE).otherwise(craft))
    elif (craft_numbers := keys["craft"]).max():
        keys = keys.with_columns(craft_numbers.scatter(_clashes(keys), DUPLICATE))
    bad = keys.filter(craft < 0)
    reasons = bad["craft"].replace_strict({SPIKE: SPIKED, DUPLICATE: "duplicate"})
    report.drop(rows[bad["index"]].with_columns(reason=reasons))

    keys = keys.filter(craft >= 0)
    if any_given:
        keys = keys.with_columns(craft=pl.when("given").then(lay_on_tracks(keys)).otherwise(craft))
        keys = keys.sort("vessel_rank", "craft", "time", maintain_order=True)
    elif keys["craft"].max():
        keys = keys.sort(pl.col("vessel_rank").cast(pl.Int64) * 2**32 + craft, maintain_order=True)
    changes = pl.any_horizontal(pl.col(c) != pl.col(c).shift() for c in ("vessel_rank", "craft"))
    track = changes.fill_null(False).cum_sum().cast(pl.Int64)
    return keys.select("index", "group", "given", track=track)


def vessel_ranks(vessel: pl.Series) -> Ints:
    """For each row, its vessel's place in the order of their names."""
    vessels = distinct(vessel)
    codes = vessels.to_physical().to_numpy()
    rank = np.zeros(codes.max() + 1, np.uint32)
    rank[codes] = vessels.cast(pl.String).rank("ordinal").to_numpy()
    ranks: Ints = rank[vessel.to_physical().to_numpy()]
    return ranks


def _grouped(keys: pl.DataFrame, gives_trips: Flags) -> pl.DataFrame:
    """Sorted by `group` and time, where a group is a vessel or, if trips are given, one trip."""
    keys = keys.with_columns(vessel_rank=vessel_ranks(keys["vessel"]))
    if not gives_trips.any():
        keys = keys.drop("trip").with_columns(group="vessel_rank", given=False)
    else:
        has_trip = pl.col("trip").is_not_null()
        trip = pl.struct(
            "vessel_rank", pl.col("trip").cast(pl.String), file=has_trip * pl.col("source")
        )
        keys = keys.with_columns(
            group=trip.rank("dense"), given=gives_trips[keys["source"].to_numpy()]
        )
    keys = keys.drop("vessel", "source").with_row_index().rechunk()
    # Most files are in time order for each vessel, and then a radix sort by group is enough.
    if (keys["group"] < 2**16).all():
        by_group = keys[np.argsort(keys["group"].cast(pl.UInt16).to_numpy(), kind="stable")]
        back = (pl.col("time") < pl.col("time").shift()) & (pl.col("group").diff() == 0)
        if not by_group.select(back.any()).item():
            return by_group
        del by_group
    return keys.sort("group", "time", maintain_order=True)


def _crafts(keys: pl.DataFrame, rows: pl.DataFrame) -> Ints:
    groups, index = runs_of(keys["group"].to_numpy()), keys["index"].to_numpy()
    lon, lat = rows["lon"].to_numpy(), rows["lat"].to_numpy()

    def tell(piece: tuple[int, int]) -> Ints:
        offsets = groups[piece[0] : piece[1] + 1]
        these = slice(offsets[0], offsets[-1])
        # Single precision is good to a few metres, and its sines are many times faster.
        degrees = (np.nan_to_num(a.take(index[these]).astype(np.float32)) for a in (lon, lat))
        points = to_space(*degrees).astype(np.float64)
        return tell_crafts(offsets - offsets[0], seconds_of(keys[these]), points)

    return np.concatenate(on_threads(tell, pairwise(runs_of(groups[:-1] // PIECE))))


def _clashes(keys: pl.DataFrame) -> pl.Series:
    """The rows of a lesser craft at an instant when its vessel has another fix.

    A craft that would lose most of its track so, as in a table resampled to minutes, keeps it.
    """
    craft = ("group", "craft")
    group, again = pl.col("group"), pl.col("time") == pl.col("time").shift()
    several, repeating = (
        keys.select(group.filter(test).unique()) for test in (pl.col("craft") > 0, again)
    )
    shared = group.is_in(several.join(repeating, "group")["group"].implode())
    rows = keys.with_row_index("place").filter(shared, pl.col("craft") >= 0)
    rows = rows.with_columns(size=pl.len().over(craft))
    rows = rows.sort("size", "craft", descending=[True, False], maintain_order=True)
    rows = rows.with_columns(clash=~pl.struct("group", "time").is_first_distinct())
    is_lost = (pl.col("size") >= FIRM) & (pl.col("clash").mean().over(craft) > 0.5)
    return rows.filter("clash", ~is_lost)["place"]


def _moved(rows: pl.DataFrame, index: pl.Series) -> pl.DataFrame:
    """`rows[index]`, with each old column let go as soon as its new one is made."""
    columns = {name: rows.drop_in_place(name) for name in rows.columns}

    def move(name: str) -> pl.Series:
        column = columns.pop(name)
        return column.rechunk().gather(index) if column.count() else column.head(len(index))

    return pl.DataFrame(on_threads(move, list(columns)))
