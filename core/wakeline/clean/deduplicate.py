"""Putting rows in order by track and time, without the spikes and the duplicates.

The work is done on a few key columns. The others are moved once, at the end.
"""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import polars as pl

from wakeline.arrays import Flags, Ints, expand_ranges, group_ids, runs_of
from wakeline.clean.given_trips import lay_on_tracks
from wakeline.clean.stale_positions import find_stale
from wakeline.clean.track_association import DUPLICATE, FIRM, JUMP, SPIKE, STALE, associate_fixes
from wakeline.clean.values import distinct, translated
from wakeline.geo.geodesy import PIECE, to_ecef
from wakeline.threads import on_threads
from wakeline.tracks.model import SILENCE_S, seconds_of
from wakeline.tracks.report import REPEATED, SPIKED, ImportReport

REASONS = {
    SPIKE: SPIKED,
    DUPLICATE: REPEATED,
    JUMP: "jump away and back, as under jamming",
    STALE: "stale position",
}
ROUNDED = "rounded position among precise ones"
_REUSED_IDS = r"^\d{1,6}$|(?i)target"


def on_tracks(
    rows: pl.DataFrame, gives_trips: Flags, faults: Mapping[str, Ints], report: ImportReport
) -> pl.DataFrame:
    """The good rows in order, with `track`, `group` and `given`. `rows` is emptied.

    `gives_trips` has a value for each source. `faults` are the rows to drop, by reason.
    """
    keys = _grouped(rows, gives_trips)
    for reason, index in (*faults.items(), (ROUNDED, _coarse_among_precise(keys, rows))):
        if len(index):
            is_bad = np.zeros(rows.height, bool)
            is_bad[index] = True
            is_bad = is_bad[keys["index"].to_numpy()]
            report.drop(rows[keys["index"].filter(is_bad)].with_columns(reason=pl.lit(reason)))
            keys = keys.filter(~is_bad)
    if keys.is_empty():
        return rows.clear()
    keys = _on_tracks(keys, rows, bool(gives_trips.any()), report)
    for name in {"row", "outside", "trip_source"}.intersection(rows.columns):
        rows.drop_in_place(name)
    return _moved(rows, keys.drop_in_place("index")).hstack(keys)


def _coarse_among_precise(keys: pl.DataFrame, rows: pl.DataFrame) -> Ints:
    if not rows["coarse"].any():
        return np.zeros(0, np.int64)
    keys = keys.with_columns(rows["coarse"].gather(keys["index"]).fill_null(False))
    precise = pl.when(~pl.col("coarse")).then(pl.col("group", "time"))
    near = [
        (other["group"] == keys["group"])
        & ((other["time"] - keys["time"]).dt.total_seconds().abs() <= SILENCE_S / 2)
        for other in (keys.select(precise.forward_fill()), keys.select(precise.backward_fill()))
    ]
    return keys.filter("coarse", near[0] | near[1])["index"].to_numpy()


def _on_tracks(
    keys: pl.DataFrame, rows: pl.DataFrame, any_given: bool, report: ImportReport
) -> pl.DataFrame:
    """Each good row's `index` in `rows`, in the final order."""
    keys = keys.with_columns(craft=_crafts(keys, rows))
    craft = pl.col("craft")
    if any_given:  # a given trip is one craft, whatever its positions say
        instant = pl.col("group", "time")
        last_good = pl.when(craft >= 0).then(instant).forward_fill().shift()
        again = (craft >= 0) & pl.all_horizontal(instant == last_good)
        keys = keys.with_columns(craft=pl.when(again).then(DUPLICATE).otherwise(craft))
    elif (craft_numbers := keys["craft"]).max():
        keys = keys.with_columns(craft_numbers.scatter(_clashes(keys), DUPLICATE))
    bad = keys.filter(craft < 0)
    reasons = bad["craft"].replace_strict(REASONS, return_dtype=pl.String)
    report.drop(rows[bad["index"]].with_columns(reason=reasons))

    if any_given:
        keys = keys.filter(craft >= 0)
        keys = keys.with_columns(craft=pl.when("given").then(lay_on_tracks(keys)).otherwise(craft))
        keys = keys.sort("vessel_rank", "craft", "time", maintain_order=True)
    return _numbered(keys)


def _numbered(keys: pl.DataFrame) -> pl.DataFrame:
    """Without the bad rows, each craft's together, and with their `track`."""
    vessel, craft = keys["vessel_rank"].to_numpy(), keys["craft"].to_numpy()
    order = np.arange(len(craft), dtype=np.uint32)
    if len(others := vessel[craft > 0]):  # few vessels have several, so only their rows are sorted
        first = np.searchsorted(vessel, others := np.unique(others))
        split = expand_ranges(first, np.searchsorted(vessel, others, side="right") - first)
        order[split] = split[np.lexsort((craft[split], vessel[split]))]
        craft = craft.copy()
        craft[split] = craft[order[split]]
    good = craft >= 0
    starts = np.union1d(runs_of(vessel[good]), runs_of(craft[good]))
    keys = keys.select("index", "group", "given")[order[good]]
    return keys.hstack([pl.Series("track", group_ids(starts))])


def vessel_ranks(vessel: pl.Series) -> Ints:
    """For each row, its vessel's place in the order of their names."""
    return _name_ranks(vessel).to_numpy()


def _name_ranks(names: pl.Series) -> pl.Series:
    said = distinct(names)
    return translated(names, said, said.cast(pl.String).rank("ordinal"))


def _paired(major: pl.Series, minor: pl.Series) -> pl.Series:
    """One number that sorts as the pair does."""
    return major.cast(pl.Int64) * 2**32 + minor


def _pair_ranks(major: pl.Series, minor: pl.Series) -> pl.Series:
    """Each pair's place among the distinct ones. Ranking a struct would sort every row."""
    pairs = _paired(major, minor)
    return pairs.unique().sort().search_sorted(pairs, "left")


def _grouped(rows: pl.DataFrame, gives_trips: Flags) -> pl.DataFrame:
    """Keys sorted by `group` and time. A group is a vessel or, if trips are given, one trip."""
    keys = pl.DataFrame({"group": vessel_ranks(rows["vessel"]), "time": _joined(rows, "time")})
    if not gives_trips.any():
        return _sorted(keys).with_columns(vessel_rank="group", given=False)
    trip, source = (
        _joined(rows, "trip"),
        _joined(rows, "trip_source" if "trip_source" in rows else "source"),
    )
    in_file = _pair_ranks(_name_ranks(trip).fill_null(0), trip.is_not_null() * source)
    group = _pair_ranks(keys["group"], in_file)
    given = gives_trips[source.to_numpy()]
    return _sorted(keys.with_columns(trip, vessel_rank="group", group=group, given=given))


def _sorted(keys: pl.DataFrame) -> pl.DataFrame:
    """By `group` and time, with the `index` that each row had."""
    # Most files are in time order for each vessel, and then a radix sort by group is enough.
    if (group := keys["group"].to_numpy()).max() < 2**16:
        index = pl.Series("index", np.argsort(group.astype(np.uint16), kind="stable"), pl.UInt32)
        by_group = keys[index].hstack([index])
        group, time = (by_group[name].to_physical().to_numpy() for name in ("group", "time"))
        if not ((time[1:] < time[:-1]) & (group[1:] == group[:-1])).any():
            return by_group
        del by_group, index, group, time
    return keys.with_row_index().sort("group", "time", maintain_order=True)


def _crafts(keys: pl.DataFrame, rows: pl.DataFrame) -> Ints:
    groups, index = runs_of(keys["group"].to_numpy()), keys["index"].to_numpy()
    names = "lon", "lat", "sog", "cog"
    # Single precision is good to a few metres, and its sines are many times faster.
    motion = np.empty((rows.height, len(names)), np.float32)  # a row is fetched at one go
    for n, name in enumerate(names):
        done = 0
        for chunk in rows[name].get_chunks():
            motion[done : (done := done + len(chunk)), n] = chunk.to_numpy()
    vessels = _joined(rows, "vessel").gather(index[groups[:-1]]).cast(pl.String)
    reused = vessels.str.contains(_REUSED_IDS).to_numpy()

    def tell(piece: tuple[int, int]) -> Ints:
        offsets = groups[piece[0] : piece[1] + 1]
        these = slice(offsets[0], offsets[-1])
        lon, lat, sog, cog = motion.take(index[these], axis=0).T.copy()
        points = to_ecef(np.nan_to_num(lon), np.nan_to_num(lat))
        offsets, seconds = offsets - offsets[0], seconds_of(keys[these])
        stale = find_stale(offsets, seconds, points, sog, cog) & ~np.isnan(lon)
        return associate_fixes(offsets, seconds, points, stale, reused[piece[0] : piece[1]])

    return np.concatenate(on_threads(tell, pairwise(runs_of(groups[:-1] // PIECE))))


def load_kernels() -> None:
    """The first use of numba takes a third of a second, which can pass while files are read."""
    none, offsets = np.zeros(0, np.float32), np.zeros(1, np.int64)
    find_stale(offsets, np.zeros(0), none.reshape(0, 3), none, none)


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


def _joined(rows: pl.DataFrame, name: str) -> pl.Series:
    """A column in one piece, as it then stays. `select` would join the batches of them all."""
    return rows.replace_column(rows.get_column_index(name), rows[name].rechunk())[name]


def _moved(rows: pl.DataFrame, index: pl.Series) -> pl.DataFrame:
    """`rows[index]`, with each old column let go as soon as its new one is made."""
    columns = {name: rows.drop_in_place(name) for name in rows.columns}

    def move(name: str) -> pl.Series:
        column = columns.pop(name)
        return column.rechunk().gather(index) if column.count() else column.head(len(index))

    return pl.DataFrame(on_threads(move, list(columns)))
