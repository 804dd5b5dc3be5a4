"""Which fixes to keep: while reading, on the map, and for a run."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time

import numpy as np
import polars as pl

from wakeline.arrays import runs_of
from wakeline.errors import WakelineError
from wakeline.tracks.ship_types import SHIP_TYPES

Area = tuple[float, float, float, float]

AREA_FORM = "west, south, east and north in degrees, as in -74.3,40.4,-73.7,41"


@dataclass(frozen=True)
class Filter:
    """Every limit is optional. Times without a zone are UTC, and a date is that whole day."""

    start: datetime | date | str | None = None
    end: datetime | date | str | None = None
    area: Area | None = None
    """West, south, east, north. An area across 180 degrees has its west above its east."""
    vessels: Sequence[str | int] = ()
    """MMSIs, or the file's own ids."""
    ship_types: Sequence[str] = ()
    outline: Sequence[tuple[float, float]] = ()
    """An area of any shape: the longitude and latitude of three or more corners."""
    speed_kn: tuple[float, float] | None = None
    """The least and the most."""
    clusters: Sequence[int] = ()
    """Clusters of a project's `run`. -1 stands for what is in none."""
    run: int = 0
    length_m: tuple[float, float] | None = None
    """The least and the most. A vessel of unknown length does not pass."""

    def __post_init__(self) -> None:
        start, end = _moment(self.start, time.min), _moment(self.end, time.max)
        if start and end and start > end:
            raise WakelineError("The filter's start is after its end.")
        if self.area is not None and not _is_area(self.area):
            raise WakelineError(f"The area must be {AREA_FORM}.")
        kinds = tuple(kind.lower() for kind in _listed(self.ship_types))
        for kind in set(kinds) - set(SHIP_TYPES):
            raise WakelineError(f"'{kind}' is no ship type. Choose from: {', '.join(SHIP_TYPES)}.")
        corners = tuple((float(lon), float(lat)) for lon, lat in self.outline)
        if 0 < len(corners) < 3 or not all(abs(x) <= 360 and abs(y) <= 90 for x, y in corners):
            raise WakelineError("An outline needs three or more corners, in degrees.")
        for what, limits in (("speeds", self.speed_kn), ("lengths", self.length_m)):
            if limits and not 0 <= limits[0] <= limits[1]:
                raise WakelineError(f"The filter's {what} must be from 0 up, with the least first.")
        plain = {
            "start": start,
            "end": end,
            "area": self.area and tuple(self.area),
            "vessels": _listed(self.vessels),
            "ship_types": kinds,
            "outline": corners,
            "speed_kn": self.speed_kn and tuple(self.speed_kn),
            "length_m": self.length_m and tuple(self.length_m),
            "clusters": tuple(sorted(set(self.clusters))),
            "run": self.run if self.clusters else 0,
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    @property
    def has_edges(self) -> bool:
        """Whether it ends somewhere in time or on the chart, so that a leg may lead out of it."""
        return bool(self.start or self.end or self.area or self.outline)

    def apply(self, fixes: pl.DataFrame) -> pl.DataFrame:
        """The rows that pass. A limit on a column that the table lacks rules nothing out.

        Ship types are left to the host, since a vessel may give its type on another row.
        """
        tests = self.tests(fixes.columns)
        return fixes.filter(tests) if tests else fixes

    def of_clusters(self, members: pl.DataFrame) -> pl.DataFrame:
        """The rows of its run that are in its clusters."""
        return members.filter(pl.col("cluster").fill_null(-1).is_in(self.clusters))

    def tests(self, columns: Collection[str]) -> list[pl.Expr]:
        """The limits on time, box and vessel, for a table with these columns."""
        tests = []
        if self.start and "time" in columns:
            tests.append(pl.col("time") >= self.start)
        if self.end and "time" in columns:
            tests.append(pl.col("time") <= self.end)
        if self.area and "lon" in columns:
            west, south, east, north = self.area
            width = east - west if east >= west else (east - west) % 360
            tests.append((pl.col("lon") - west) % 360 <= width)
            tests.append(pl.col("lat").is_between(south, north))
        if self.vessels and "vessel" in columns:
            ids = [form for said in map(str, self.vessels) for form in (said, said.zfill(9))]
            tests.append(pl.col("vessel").is_in(ids))
        return tests

    def __str__(self) -> str:
        limits = {
            "from": self.start and f"{self.start:%Y-%m-%d %H:%M} UTC",
            "to": self.end and f"{self.end:%Y-%m-%d %H:%M} UTC",
            "area": ", ".join(f"{edge:g}" for edge in self.area or ()),
            "vessels": ", ".join(map(str, self.vessels[:5]))
            + (" …" if len(self.vessels) > 5 else ""),
            "types": ", ".join(self.ship_types),
            "inside": self.outline and f"an outline of {len(self.outline)} corners",
            "speed": _range_text(self.speed_kn, "kn"),
            "length": _range_text(self.length_m, "m"),
            "clusters": self.clusters and f"{spell_clusters(self.clusters)} of run {self.run}",
        }
        return "; ".join(f"{name} {limit}" for name, limit in limits.items() if limit)


def _range_text(limits: tuple[float, float] | None, unit: str) -> str:
    if not limits:
        return ""
    low, high = limits
    return f"{low:g} {unit} or more" if high == np.inf else f"{low:g} to {high:g} {unit}"


def spell_clusters(clusters: Sequence[int]) -> str:
    numbers = np.array([cluster for cluster in clusters if cluster >= 0], int)
    runs = runs_of(numbers - np.arange(len(numbers)))
    ranges = zip(numbers[runs[:-1]], numbers[runs[1:] - 1], strict=True)
    return ",".join(
        [
            *(f"{a}-{b}" if b > a else str(a) for a, b in ranges),
            *(["none"] if -1 in clusters else []),
        ]
    )


def _is_area(area: Sequence[float]) -> bool:
    if len(area) != 4:
        return False
    return -90 <= area[1] < area[3] <= 90 and all(-180 <= lon <= 360 for lon in area[::2])


def _listed(values: Sequence[str | int] | int) -> tuple[str, ...]:
    return tuple(str(v).strip() for v in ([values] if isinstance(values, str | int) else values))


def _moment(value: datetime | date | str | None, of_day: time) -> datetime | None:
    if isinstance(value, str):
        text = value.strip()
        try:
            value = (date if len(text) <= 10 else datetime).fromisoformat(text)
        except ValueError:
            raise WakelineError(
                f"'{text}' is no time. Write it as 2024-03-14 or 2024-03-14T09:30."
            ) from None
    if value is None:
        return None
    moment = value if isinstance(value, datetime) else datetime.combine(value, of_day)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def parse_area(text: str) -> Area:
    """From "west, south, east, north", as a user types it."""
    try:
        west, south, east, north = map(float, text.replace(",", " ").split())
    except ValueError:
        raise WakelineError(f"'{text}' is no area. Give {AREA_FORM}.") from None
    return west, south, east, north


def parse_outline(text: str) -> list[tuple[float, float]]:
    """From "lon,lat lon,lat lon,lat"."""
    try:
        numbers = list(map(float, re.split(r"[\s,;]+", text.strip())))
        return list(zip(numbers[::2], numbers[1::2], strict=True))
    except ValueError:
        raise WakelineError(
            f"'{text}' is no outline. Give each corner's longitude and latitude."
        ) from None


def parse_range(text: str, unit: str = "knots") -> tuple[float, float]:
    """From "5-12", "5-" or "-12"."""
    try:
        least, most = text.replace("–", "-").split("-")
        return float(least.strip() or 0), float(most.strip() or "inf")
    except ValueError:
        raise WakelineError(f"'{text}' is no range of {unit}. Write it as 5-12 or 20-.") from None


def parse_clusters(text: str) -> tuple[list[int], int]:
    """The clusters and their run, from "2:0-3,7,none"."""
    if not re.fullmatch(r"\d+:((none|\d{1,5}(-\d{1,5})?)(,|$))+", plain := text.replace(" ", "")):
        raise WakelineError(f"'{text}' names no clusters. For those of run 2, write 2:0-3,7,none.")
    run, listed = plain.split(":")
    ends = [[*map(int, item.split("-"))] if item != "none" else [-1] for item in parse_list(listed)]
    return [n for pair in ends for n in range(min(pair), max(pair) + 1)], int(run)


def parse_list(text: str) -> list[str]:
    """From "a, b", as a user types or pastes it."""
    return [item.strip() for item in re.split(r"[,;\n]", text) if item.strip()]
