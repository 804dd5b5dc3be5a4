"""Files that hold the same vessels at the same time: one clock for them, and one set of trips."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.arrays import Floats, Ints
from wakeline.geo.geodesy import distance_m, to_ecef
from wakeline.tracks.model import TIME, seconds_of
from wakeline.tracks.report import InputFile

_VESSELS = 5  # that are compared, for each pair of files
_SAMPLE_FIXES, _PATH_FIXES = 40, 5000
_MIN_FIXES = 3
_NEAR_S = 900.0
_EXACT_M, _SAME_PATH_M = 10.0, 200.0

_time = pl.col("time")
_PERIOD = {"start": _time.min(), "end": _time.max()}
_COLUMNS = ("source", "vessel", "time", "lon", "lat")


Pieces = Callable[[Sequence[str]], Iterator[pl.DataFrame]]
"""Goes through all the rows of an import, and gives these columns of them."""


@dataclass(frozen=True)
class Overlaps:
    sources: Sequence[int] = ()
    """Those that share vessels with another."""
    late_s: Sequence[int] = ()
    """For each source, how late its clock is."""


def find_overlaps(pieces: Pieces, sources: Sequence[InputFile]) -> Overlaps:
    if len(sources) < 2 or not (pairs := _pairs(pieces)):
        return Overlaps()
    wanted = pl.DataFrame(
        [(n, v) for pair, vessels in pairs.items() for n in pair for v in vessels],
        {"source": pl.UInt32, "vessel": pl.Categorical},
        orient="row",
    )
    rows = pl.concat(piece.join(wanted, wanted.columns, "semi") for piece in pieces(_COLUMNS))
    of_source = rows.drop_nulls().partition_by("source", as_dict=True)
    lags = {
        (a, b): lag_s
        for (a, b), vessels in pairs.items()
        if (lag_s := _lag_s(of_source[a,], of_source[b,], vessels)) is not None
    }
    return Overlaps(
        sorted({n for pair in lags for n in pair}), _late_s(lags, len(sources)).tolist()
    )


def reconcile(rows: pl.DataFrame, sources: Sequence[InputFile], overlaps: Overlaps) -> Ints:
    """Changes `rows` in place, and returns those that are a converted copy of others.

    Where a file's rows join another file's trips, `trip_source` is added, which names that file.
    """
    copies = [np.zeros(0, np.int64)]
    if not overlaps.sources:
        return copies[0]
    late_us = pl.Series(overlaps.late_s).gather(rows["source"]) * 10**6
    time = (rows["time"].to_physical() - late_us).cast(TIME)
    rows.replace_column(rows.get_column_index("time"), time)
    order = np.argsort(numbers := rows["source"].to_numpy(), kind="stable")
    places = np.split(order, np.searchsorted(numbers[order], np.arange(1, len(sources))))

    def rows_of(source: int, *names: str) -> pl.DataFrame:
        own = rows.select("vessel", "time", *names)[places[source]]
        return own.with_columns(index=places[source])

    sharing = list(overlaps.sources)
    if originals := [n for n in sharing if not sources[n].is_converted]:
        spans = pl.concat(rows_of(n).group_by("vessel").agg(**_PERIOD) for n in originals)
        spans = spans.sort("start").with_columns(pl.col("end").cum_max().over("vessel"))
        for n in set(sharing) - set(originals):
            covered = _by_time(rows_of(n).sort("time"), spans).filter(_time <= pl.col("end"))
            copies.append(covered["index"].to_numpy())
        sharing = originals
    if any(sources[n].gives_trips for n in sharing):
        trip, source, known = rows["trip"].clone(), rows["source"].clone(), pl.DataFrame()
        for n in sorted(sharing, key=lambda n: not sources[n].gives_trips):
            own = rows_of(n, "trip", "source")
            if known.height:
                joined = _joining(own, known)
                trip.scatter(joined["index"], joined["trip"])
                source.scatter(joined["index"], joined["source"])
                own = own.with_columns(trip.gather(places[n]), source.gather(places[n]))
            trips = own.drop_nulls("trip").group_by("vessel", "trip", "source").agg(**_PERIOD)
            known = pl.concat([known, trips], how="diagonal").sort(
                "start", "source", pl.col("trip").cast(pl.String)
            )
        rows.replace_column(rows.get_column_index("trip"), trip)
        rows.hstack([source.alias("trip_source")], in_place=True)
    return np.concatenate(copies)


def _pairs(pieces: Pieces) -> dict[tuple[int, int], list[str]]:
    """For two sources that have vessels at the same time, those of them that move most."""
    whole = pl.col("start").min(), pl.col("end").max()
    periods = (piece.group_by("source").agg(**_PERIOD) for piece in pieces(("source", "time")))
    files = pl.concat(periods).group_by("source").agg(whole).sort("start")
    if not (files["start"] < files["end"].cum_max().shift()).any():
        return {}
    place = pl.col("lon", "lat")
    corners = place.min().name.suffix("_min"), place.max().name.suffix("_max")
    spans = pl.concat(
        piece.drop_nulls().group_by("vessel", "source").agg(*corners, **_PERIOD)
        for piece in pieces(_COLUMNS)
    )
    extent = sum(pl.col(f"{x}_max").max() - pl.col(f"{x}_min").min() for x in ("lon", "lat"))
    spans = (
        spans.group_by("vessel", "source")
        .agg(*whole, extent=extent)
        .sort("start", "source")
        .with_columns(until=pl.col("end").cum_max().over("vessel"))
    )
    lasting = pl.when(pl.col("end") == pl.col("until")).then("source").forward_fill()
    pairs = (
        spans.with_columns(
            pl.col("until").shift().over("vessel"), other=lasting.shift().over("vessel")
        )
        .filter(pl.col("start") < pl.col("until"))
        .sort("extent", pl.col("vessel").cast(pl.String), descending=True)
        .group_by(a=pl.min_horizontal("source", "other"), b=pl.max_horizontal("source", "other"))
        .agg(pl.col("vessel").head(_VESSELS))
    )
    return {(a, b): vessels for a, b, vessels in pairs.sort("a", "b").iter_rows()}


def _lag_s(a: pl.DataFrame, b: pl.DataFrame, vessels: Sequence[str]) -> int | None:
    """How much later `b` has the vessels at the same places. None if they are other vessels."""
    a, b = (rows.filter(pl.col("vessel").is_in(vessels)).sort("time") for rows in (a, b))
    lags = [_vessel_lag_s(a.filter(vessel=v), b.filter(vessel=v)) for v in vessels]
    found = sorted(lag for lag in lags if lag is not None)
    return round(found[len(found) // 2]) if 2 * len(found) >= len(lags) else None


def _vessel_lag_s(a: pl.DataFrame, b: pl.DataFrame) -> float | None:
    a = a[max(a["time"].search_sorted(b["time"][0]) - _PATH_FIXES // 5, 0) :].head(_PATH_FIXES)
    b = b.filter(_time.is_between(a["time"][0], a["time"][-1]))
    if a["time"].n_unique() < 2 or b.is_empty():
        return None
    path, points = (to_ecef(rows["lon"].to_numpy(), rows["lat"].to_numpy()) for rows in (a, b))
    path_s, seconds = seconds_of(a), seconds_of(b)
    moving = np.flatnonzero(distance_m(points[:-1], points[1:]) > _EXACT_M)
    moving = moving[
        np.abs(path_s[np.searchsorted(path_s, seconds[moving])] - seconds[moving]) < _NEAR_S
    ]
    some = moving if len(moving) >= _MIN_FIXES else np.arange(b.height)
    some = some[:: len(some) // _SAMPLE_FIXES + 1]
    points, seconds = points[some], seconds[some]

    longest_s = 2 * np.median(np.diff(np.unique(path_s)))  # elsewhere, `a` may have lost it

    def misfit_m(lag_s: float) -> float:
        leg = np.searchsorted(path_s, seconds - lag_s).clip(1, len(path_s) - 1)
        is_within = (path_s[0] <= seconds - lag_s) & (seconds - lag_s <= path_s[-1])
        heard = is_within & (path_s[leg] - path_s[leg - 1] <= longest_s)
        if heard.sum() < min(_MIN_FIXES, len(seconds)):
            return np.inf
        there = np.column_stack([np.interp(seconds - lag_s, path_s, axis) for axis in path.T])
        return float(np.median(distance_m(points, there)[heard]))

    if (as_it_is := misfit_m(0)) < _EXACT_M:
        return 0
    lag_s = min(seconds - _passing_times(path, path_s, points), key=misfit_m)
    if misfit_m(lag_s) < min(as_it_is / 3, _SAME_PATH_M):
        return float(lag_s)
    return 0 if as_it_is < _SAME_PATH_M else None


def _passing_times(path: Floats, path_s: Floats, points: Floats) -> Floats:
    """When the path comes nearest to each point."""
    step, offset = np.diff(path, axis=0), points[:, None] - path[:-1]
    part = ((offset * step).sum(axis=2) / ((step * step).sum(axis=1) + 1e-9)).clip(0, 1)
    leg = np.linalg.norm(offset - part[..., None] * step, axis=2).argmin(axis=1)
    return np.asarray(path_s[leg] + part[np.arange(len(leg)), leg] * np.diff(path_s)[leg])


def _late_s(lags: dict[tuple[int, int], int], sources: int) -> Ints:
    """A fix cannot be logged before it is taken, so the earliest clock is taken to be right."""
    group, late_s = np.arange(sources), np.zeros(sources, np.int64)
    for (a, b), lag_s in lags.items():
        if group[a] != group[b]:
            joining = group == group[b]
            late_s[joining] += late_s[a] + lag_s - late_s[b]
            group[joining] = group[a]
            late_s[group == group[a]] -= late_s[group == group[a]].min()
    return late_s


def _by_time(rows: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """Each row with the last of its vessel's spans to start before it."""
    return rows.join_asof(
        spans, left_on="time", right_on="start", by="vessel", check_sortedness=False
    )


def _joining(rows: pl.DataFrame, trips: pl.DataFrame) -> pl.DataFrame:
    """The rows that belong to one of these trips of other files, with its `trip` and `source`."""
    trips, rows = trips.with_row_index("number"), rows.sort("time").drop("source")
    namesakes = trips.unique(["vessel", "trip"], keep="first")
    by_name, by_time = (
        found.select(pl.when(_time.is_between("start", "end")).then("number")).to_series()
        for found in (
            rows.join(namesakes, ["vessel", "trip"], "left", maintain_order="left"),
            _by_time(rows, trips),
        )
    )
    # The rest of such a trip goes with it.
    rest = pl.col("number").forward_fill().backward_fill().over("vessel", "trip")
    rows = rows.with_columns(by_name.fill_null(by_time)).select(
        "index", number=pl.when(pl.col("trip").is_null()).then("number").otherwise(rest)
    )
    return rows.join(trips, "number")
