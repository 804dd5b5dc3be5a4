"""The units of a table's positions and courses, judged by how its vessels move."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.arrays import Floats
from wakeline.errors import AmbiguityError
from wakeline.geo.geodesy import KNOT_MS, bearing_deg, distance_m, to_ecef, wrap_deg

_SAMPLE_ROWS = 20_000
_MIN_LEGS = 5
_MIN_LEG_M, _MAX_LEG_S = 10.0, 3600.0
_COURSE_ERROR_DEG = 20.0
_SPEED_ERROR = 0.15


def _from_minutes(angle: pl.Expr) -> pl.Expr:
    minutes = angle.abs() % 100
    return pl.when(minutes < 60).then(angle.sign() * (angle.abs() // 100 + minutes / 60))


_MINUTES = "degrees and minutes run together"
_POSITION_UNITS: dict[str, Callable[[pl.Expr], pl.Expr]] = {
    _MINUTES: _from_minutes,
    "1/10,000 of a minute": lambda angle: angle / 600_000,  # as AIS sends them
    "millionths of a degree": lambda angle: angle / 1e6,
    "ten millionths of a degree": lambda angle: angle / 1e7,
}
_COURSE_UNITS = {"": 1.0, "tenths of a degree": 0.1, "radians": 180 / np.pi}


@dataclass(frozen=True)
class Units:
    """Each is empty for degrees."""

    positions: str = ""
    courses: str = ""
    headings: str = ""
    are_known: bool = True
    """False until some vessel has moved. Until then, no course matters."""

    @staticmethod
    def of(fixes: pl.DataFrame, order_is_sure: bool) -> "Units":
        """Asks if the latitudes and longitudes seem to be swapped, unless their order is sure."""
        if "lon" not in fixes.columns:
            return Units()
        sample = _in_order(fixes)
        positions = _position_unit(sample)
        sample = Units(positions).applied(sample)
        are_known = _legs(sample).height >= _MIN_LEGS
        courses, headings = (_angle_unit(sample, name) for name in ("cog", "heading"))
        if not order_is_sure and _seems_swapped(sample, are_known):
            raise AmbiguityError(
                "its latitudes and longitudes seem to be swapped.",
                "Say which is which with `columns={'lon': 'NAME', 'lat': 'NAME'}`.",
                "columns.lon",
            )
        return Units(positions, courses, headings, are_known)

    def applied(self, fixes: pl.DataFrame) -> pl.DataFrame:
        if self.positions:
            fixes = fixes.with_columns(
                _POSITION_UNITS[self.positions](pl.col(axis)).alias(axis) for axis in ("lon", "lat")
            )
        for name, unit in (("cog", self.courses), ("heading", self.headings)):
            if unit:
                fixes = fixes.with_columns((pl.col(name) * _COURSE_UNITS[unit]).round(2))
        return fixes

    def assumed(self) -> list[str]:
        units = {"positions": self.positions, "courses": self.courses, "headings": self.headings}
        return [f"{name} in {unit}" for name, unit in units.items() if unit]


def _in_order(fixes: pl.DataFrame) -> pl.DataFrame:
    """Some fixes by vessel and time, with every field that is judged here."""
    fields = {"vessel": pl.UInt32, "sog": pl.Float64, "cog": pl.Float64, "heading": pl.Float64}
    if "sog" in fixes.columns and (under_way := fixes["sog"] > 1).sum() > _SAMPLE_ROWS / 100:
        fixes = fixes.filter(under_way)
    sample = fixes.head(_SAMPLE_ROWS).select(
        "lon",
        "lat",
        *(
            pl.col(name).to_physical() if name in fixes.columns else pl.lit(None, kind).alias(name)
            for name, kind in fields.items()
        ),
        seconds=pl.col("time").dt.epoch("ms") / 1000,
    )
    return sample.drop_nulls(["lon", "lat", "seconds"]).sort("vessel", "seconds")


def _legs(sample: pl.DataFrame) -> pl.DataFrame:
    """The fixes that start a leg under way, with its `bearing` and `leg_kn`."""
    lon, lat = (sample[axis].fill_null(np.nan).to_numpy() for axis in ("lon", "lat"))
    with np.errstate(invalid="ignore"):
        points = to_ecef(lon, np.where(np.abs(lat) <= 90, lat, np.nan))
    leg_m = pl.Series(distance_m(points[:-1], points[1:]), nan_to_null=True)
    leg_s = sample["seconds"].diff()[1:]
    same_vessel = sample["vessel"][1:].eq_missing(sample["vessel"][:-1])
    legs = sample[:-1].with_columns(
        bearing=bearing_deg(points[:-1], points[1:]), leg_kn=leg_m / leg_s / KNOT_MS
    )
    moves = (leg_m > _MIN_LEG_M) & (legs["leg_kn"] > 2) & (legs["sog"] > 0.5).fill_null(True)
    return legs.filter(same_vessel & leg_s.is_between(0.5, _MAX_LEG_S) & moves)


def _median(errors: Floats) -> float:
    """Infinite where there are too few to judge by."""
    errors = np.abs(errors[np.isfinite(errors)])
    return float(np.median(errors)) if len(errors) >= _MIN_LEGS else np.inf


def _angle_error(legs: pl.DataFrame, name: str, degrees: float = 1) -> float:
    angle = legs[name].to_numpy() * degrees
    is_known = (np.abs(angle) < 360) & (legs[name] != 511).fill_null(False).to_numpy()
    errors = wrap_deg(angle - legs["bearing"].to_numpy())
    return _median(errors[is_known])


def _speed_error(legs: pl.DataFrame, knots: float = 1) -> float:
    return _median((legs["sog"] * knots / legs["leg_kn"]).log().to_numpy())


def _position_unit(sample: pl.DataFrame) -> str:
    """Values far beyond degrees may also be metres on a grid, so the speeds must fit a unit."""
    largest = sample.select(pl.max_horizontal(pl.col("lon", "lat").abs())).to_series().to_numpy()
    if not len(largest) or np.median(largest) <= 360:
        return ""
    errors = {}
    for unit in _POSITION_UNITS:
        converted = Units(unit).applied(sample)
        on_earth = converted.filter(pl.col("lon").abs() <= 180, pl.col("lat").abs() <= 90)
        if on_earth.height > 0.9 * sample.height:
            legs = _legs(on_earth)
            errors[unit] = min(_speed_error(legs), _speed_error(legs, 0.1))
    if errors.get(_MINUTES) == np.inf and np.median(largest) >= 100:
        return _MINUTES  # no grid has such small numbers, all with under 60 in their last places
    return min((u for u in errors if errors[u] < _SPEED_ERROR), key=errors.__getitem__, default="")


def _angle_unit(sample: pl.DataFrame, name: str) -> str:
    angles = sample[name].drop_nulls()
    angles = angles.filter(~angles.is_in([360.0, 511.0, 3600.0]))  # "not available"
    if angles.is_empty():
        return ""
    legs = _legs(sample)
    errors = {unit: _angle_error(legs, name, degrees) for unit, degrees in _COURSE_UNITS.items()}
    best = min(errors, key=errors.__getitem__)
    if errors[best] < _COURSE_ERROR_DEG:
        return best if errors[best] < errors[""] - _COURSE_ERROR_DEG / 2 else ""
    return "tenths of a degree" if angles.is_between(512, 3600).sum() > len(angles) / 4 else ""


def _seems_swapped(sample: pl.DataFrame, moves: bool) -> bool:
    """Rivers count as land, so the land decides only where the courses and speeds do not."""
    lon, lat = (sample[axis].to_numpy() for axis in ("lon", "lat"))
    if not len(lat) or np.median(np.abs(lon)) > 90 or np.median(np.abs(lat)) > 180:
        return False
    if np.median(np.abs(lat)) > 90:
        return True
    if not moves:  # a berth may lie inside the coastline
        return False
    both = _legs(sample), _legs(sample.rename({"lon": "lat", "lat": "lon"}))
    course, swapped_course = (
        min(_angle_error(legs, "cog", unit) for unit in _COURSE_UNITS.values()) for legs in both
    )
    speed, swapped_speed = map(_speed_error, both)
    if course < _COURSE_ERROR_DEG and course <= swapped_course:
        return False
    if course == np.inf and speed < min(swapped_speed, _SPEED_ERROR):
        return False
    is_borne_out = swapped_course < _COURSE_ERROR_DEG
    if is_borne_out and 3 * swapped_speed < _SPEED_ERROR < speed:
        return True
    from wakeline.geo.shore import on_land

    some = slice(None, None, len(lon) // 200 + 1)
    lon, lat = lon[some].clip(-90, 90), lat[some].clip(-90, 90)
    is_ashore = on_land(lon, lat).mean() > 0.95
    return bool(is_ashore and (is_borne_out or on_land(lat, lon).mean() < 0.5))
