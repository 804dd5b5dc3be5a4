"""Fairways and unusual trips: how well they fit ships left out, planted cases, and the time."""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import pyproj
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

import wakeline
from tests.benchmarks.processes import WAKELINE, finished
from tests.benchmarks.waters import FILES, LEFT_OUT, US_REGIONS, fixes_of, fleet_of, inside
from wakeline.geo.shore import on_land

OTHER_REGIONS = (
    *("Northeast", "Chesapeake and Delaware", "Florida and Bahamas"),
    *("Louisiana to Alabama", "Mississippi and Ohio", "Great Lakes"),
)
LEFT_OUT_REGIONS = ("Southeast", "Alaska", "Hawaii")
SHIPS = ["cargo", "tanker", "passenger", "tug", "unknown"]
USHANT = (-6.3, 48.4, -5.0, 49.2)
STEP_M = 100
ROUNDS, EACH = 4, 4


def measure(data):
    growth(data / "us-day.parquet")  # first, since a child's peak memory starts at ours
    waters = {name: fixes_of(data / name) for name in FILES + LEFT_OUT}
    day = fixes_of(data / "us-day.parquet")
    waters |= {
        name: day.filter(inside(US_REGIONS[name])) for name in OTHER_REGIONS + LEFT_OUT_REGIONS
    }
    for name, fixes in waters.items():
        print(f"{name}: {coverage(fixes)}")
    ushant(data / "brest.parquet")
    for name, fixes in waters.items():
        print(f"{name}, planted and ranked within twice their number: {planted(fixes)}")


class Plane:
    """Metres east and north of the middle of some fixes."""

    def __init__(self, fixes):
        centre = f"+lon_0={fixes['lon'].median()} +lat_0={fixes['lat'].median()}"
        self.projection = pyproj.Proj(f"+proj=aeqd {centre}")

    def of(self, lon_lat):
        return np.column_stack(self.projection(*np.transpose(lon_lat)))

    def degrees(self, xy):
        return self.projection(*xy.T, inverse=True)


def runs_under_way(fixes, plane):
    """Each unbroken run at 3 to 50 kn: its rows of the fixes, and its places."""
    xy, seconds = plane.of(fixes["lon", "lat"].to_numpy()), np.diff(fixes["time"].dt.epoch("s"))
    speed_ms = np.hypot(*np.diff(xy, axis=0).T) / seconds.clip(1)
    same = np.diff(fixes["vessel"].rle_id()) == 0
    moving = same & (seconds <= 1800) & (speed_ms > 1.5) & (speed_ms < 25)
    edges = np.flatnonzero(np.diff(moving, prepend=False, append=False)).reshape(-1, 2)
    return [(np.arange(a, b + 1), xy[a : b + 1]) for a, b in edges if b - a > 1]


def along(lines):
    """Places a step apart on each line: the line's number, the place, and the course there."""
    count = (shapely.length(lines) // STEP_M).astype(int) + 1
    line = np.repeat(np.arange(len(lines)), count)
    share = (np.arange(len(line)) - np.repeat(np.cumsum(count) - count, count)) / count[line]
    start, end = (
        shapely.get_coordinates(shapely.line_interpolate_point(lines[line], at, normalized=True))
        for at in (share, share + 1 / count[line])
    )
    return line, (start + end) / 2, np.arctan2(*(end - start).T)


def sailed(fixes, plane):
    lines = np.array([shapely.LineString(xy) for _, xy in runs_under_way(fixes, plane)])
    return shapely.simplify(lines[shapely.length(lines) > 600], 5)


def coverage(fixes):
    """The fairways come from three vessels in four, and are judged by the ships among the rest."""
    plane, hidden = Plane(fixes), pl.col("vessel").rank("dense") % 4 == 1
    seen, ships = fixes.filter(~hidden), fixes.filter(hidden, pl.col("ship_type").is_in(SHIPS))
    layers = {layer.name: layer for layer in wakeline.run("gbwtc", fleet_of(seen)).layers}
    network = layers["fairways"].features
    lines = shapely.transform(shapely.from_wkb(network["geometry"]), plane.of)
    line, place, direction = along(lines)
    width_m = network["width_m"].to_numpy().clip(0, 4000)[line]
    _, ship, course = along(sailed(ships, plane))
    covered = np.zeros(len(ship), bool)
    near = KDTree(ship).query_ball_point(place, np.hypot(width_m, STEP_M) / 2)
    for way, rows in zip(direction, near, strict=True):
        covered[rows] |= np.abs(np.cos(course[rows] - way)) > np.cos(np.radians(30))

    ends = shapely.get_coordinates([shapely.get_point(lines, end) for end in (0, -1)])
    pairs = KDTree(ends).query_pairs(5, output_type="ndarray").T % len(lines)
    piece = connected_components(coo_array((np.ones(pairs.shape[1]), pairs), (len(lines),) * 2))[1]
    length = shapely.length(lines).sum() / shapely.length(sailed(seen, plane)).sum()
    return (
        f"covered {covered.mean():.2f}, length {length:.3f}, width {np.median(width_m):.0f} m, "
        f"joined {(np.bincount(piece)[piece] >= 5)[line].mean():.2f}"
    )


def ushant(path):
    """A steady passage is 10 nm or more, nearly straight, at 8 kn or more."""
    fleet = wakeline.read(path)
    trips = fleet.trips.join(wakeline.run("gbwtc", fleet).trips["trip", "status"], on="trip")
    ends = (trips[f"{end}_{axis}"] for end in ("start", "end") for axis in ("lon", "lat"))
    made_good_nm = pyproj.Geod(ellps="WGS84").inv(*ends)[2] / 1852
    steady = trips.filter(
        inside(USHANT, "start_lon", "start_lat") | inside(USHANT, "end_lon", "end_lat"),
        pl.col("length_nm").is_between(10, pl.Series(made_good_nm) / 0.9),
        pl.col("speed_kn") >= 8,
    )
    print(f"Ushant, {steady.height} steady passages:", dict(Counter(steady["status"])))


class Planter:
    """Makes simulated trips out of the real passages of ships. Each is its times and its places."""

    def __init__(self, fixes):
        self.plane, self.rng = Plane(fixes), np.random.default_rng(0)
        seconds, self.passages, types = fixes["time"].dt.epoch("s").to_numpy(), [], []
        for rows, xy in runs_under_way(fixes, self.plane):
            time = np.arange(seconds[rows[0]], seconds[rows[-1]], 60)
            if len(time) >= 45 and np.hypot(*(xy[-1] - xy[0])) > 200 * len(time):
                xy = np.column_stack([np.interp(time, seconds[rows], axis) for axis in xy.T])
                self.passages.append((time, xy))
                types.append(fixes["ship_type"][int(rows[0])])
        self.ships = np.flatnonzero(np.isin(types, SHIPS))
        self.owner = np.repeat(np.arange(len(types)), [len(time) for time, _ in self.passages])
        self.courses = np.concatenate([self.course(xy) for _, xy in self.passages])
        self.tree = KDTree(np.concatenate([xy for _, xy in self.passages]))

    @staticmethod
    def course(xy):
        way = np.gradient(xy, axis=0)
        return way / np.hypot(*way.T).clip(1e-9)[:, None]

    def passing(self, place, course):
        """The passages within 600 m that go this way, and those that go the opposite way."""
        near = np.array(self.tree.query_ball_point(place, 600), int)
        cosine = self.courses[near] @ course
        return [len(set(self.owner[near[side * cosine > 0.85]])) for side in (1, -1)]

    def some_passage(self):
        time, xy = self.passages[self.rng.choice(self.ships)]
        minutes = self.rng.integers(45, 150)
        first = self.rng.integers(max(len(time) - minutes, 0) + 1)
        return time[first : first + minutes], xy[first : first + minutes]

    def weave(self):
        time, xy = self.some_passage()
        period_s, swing_deg = self.rng.uniform(480, 1500), self.rng.uniform(25, 50)
        speed_ms = np.hypot(*(xy[-1] - xy[0])) / np.ptp(time)
        aside_m = np.tan(np.radians(swing_deg)) * speed_ms * period_s / (2 * np.pi)
        aside_m *= np.sin(2 * np.pi * (time - time[0]) / period_s)
        return time, xy + aside_m[:, None] * self.course(xy)[:, ::-1] * (1, -1)

    def cut_across(self):
        time, xy = self.some_passage()
        middle, turn = len(xy) // 2, np.radians(self.rng.uniform(50, 130))
        course = self.course(xy)[middle]
        across = course @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]
        if sum(self.passing(xy[middle], course)) < 6 or sum(self.passing(xy[middle], across)):
            return None
        time = time[: self.rng.integers(25, 70)]
        return time, xy[middle] + np.outer((time - time.mean()) * self.rng.uniform(5, 8), across)

    def wrong_way(self):
        time, xy = self.some_passage()
        ahead, back = np.transpose([*map(self.passing, xy[::3], self.course(xy)[::3])])
        one_way = (ahead >= 6) & (back <= 0.1 * ahead)
        return (time, xy[::-1]) if one_way.mean() >= 0.6 else None

    def fixes(self, case, vessel):
        """None if these waters have no room for such a case."""
        for _ in range(1000):
            if trip := case(self):
                lon, lat = self.plane.degrees(trip[1] + self.rng.normal(0, 3, trip[1].shape))
                if not on_land(lon, lat).any():
                    rows = pl.DataFrame({"vessel": vessel, "time": trip[0], "lon": lon, "lat": lat})
                    return rows.with_columns(pl.from_epoch("time").dt.replace_time_zone("UTC"))
        return None


def planted(fixes, show=lambda rows, trips: None):
    planter, found, total = Planter(fixes), Counter(), Counter()
    cases = Planter.weave, Planter.cut_across, Planter.wrong_way
    for number in range(ROUNDS):
        added = [planter.fixes(case, f"{case.__name__} {n}") for case in cases for n in range(EACH)]
        ship_type = pl.lit("cargo" if number % 2 else "unknown")
        added = [rows.with_columns(ship_type=ship_type) for rows in added if rows is not None]
        if not added:
            return "no room for any"
        outliers = wakeline.run("gbwtc", fleet_of(fixes, *added)).table("outliers")
        first = set(outliers["vessel"][: 2 * len(added)])
        show(added, outliers)
        for vessel in (rows["vessel"][0] for rows in added):
            total[vessel.split()[0]] += 1
            found[vessel.split()[0]] += vessel in first
    each = ", ".join(f"{case} {found[case]} of {total[case]}" for case in total)
    return f"{found.total() / total.total():.0%} ({each})"


def growth(path):
    """The day, and ten copies of it on ten days, each with vessels of its own, moved a little."""
    with tempfile.TemporaryDirectory() as folder:
        day, days = Path(folder, "day.parquet"), Path(folder, "days")
        finished(*WAKELINE, "convert", path, "-o", day)
        days.mkdir()
        for n in range(10):
            pl.scan_parquet(day).drop("trip").with_columns(
                pl.col("vessel") + f"-{n}",
                pl.col("time") + pl.duration(days=n),
                pl.col("lon", "lat") + n * 2e-5,
            ).sink_parquet(days / f"{n}.parquet")
        for name, source in (("1 day", path), ("10 days", days)):
            command = *WAKELINE, "run", "gbwtc", source, "-o", Path(folder, "out")
            seconds, peak_gb, _ = finished(*command)
            print(f"The whole command on {name}: {seconds:.1f} s, {peak_gb:.2f} GB")
