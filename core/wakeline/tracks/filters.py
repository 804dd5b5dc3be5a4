"""Which fixes to keep while reading."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time

import polars as pl

from wakeline.errors import WakelineError
from wakeline.tracks.ship_types import KINDS

Area = tuple[float, float, float, float]

_AREA_FORM = "west, south, east and north in degrees, as in -74.3,40.4,-73.7,41"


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

    def __post_init__(self) -> None:
        start, end = _moment(self.start, time.min), _moment(self.end, time.max)
        if start and end and start > end:
            raise WakelineError("The filter's start is after its end.")
        if self.area is not None and not _is_area(self.area):
            raise WakelineError(f"The area must be {_AREA_FORM}.")
        kinds = tuple(kind.lower() for kind in _listed(self.ship_types))
        for kind in set(kinds) - set(KINDS):
            raise WakelineError(f"'{kind}' is no ship type. Choose from: {', '.join(KINDS)}.")
        plain = {"start": start, "end": end, "vessels": _listed(self.vessels), "ship_types": kinds}
        for name, value in plain.items():
            object.__setattr__(self, name, value)

    def apply(self, fixes: pl.DataFrame) -> pl.DataFrame:
        """The rows that pass. A limit on a column that the table lacks rules nothing out.

        Ship types are left to the host, since a vessel may give its type on another row.
        """
        tests = []
        if self.start:
            tests.append(pl.col("time") >= self.start)
        if self.end:
            tests.append(pl.col("time") <= self.end)
        if self.area and "lon" in fixes.columns:
            west, south, east, north = self.area
            width = east - west if east >= west else east - west + 360
            tests.append((pl.col("lon") - west) % 360 <= width)
            tests.append(pl.col("lat").is_between(south, north))
        if self.vessels and "vessel" in fixes.columns:
            ids = [form for said in map(str, self.vessels) for form in (said, said.zfill(9))]
            tests.append(pl.col("vessel").is_in(ids))
        return fixes.filter(tests) if tests else fixes

    def __str__(self) -> str:
        limits = {
            "from": self.start and f"{self.start:%Y-%m-%d %H:%M} UTC",
            "to": self.end and f"{self.end:%Y-%m-%d %H:%M} UTC",
            "area": ", ".join(f"{edge:g}" for edge in self.area or ()),
            "vessels": ", ".join(map(str, self.vessels[:5])) + " …" * (len(self.vessels) > 5),
            "types": ", ".join(self.ship_types),
        }
        return "; ".join(f"{name} {limit}" for name, limit in limits.items() if limit)


def parse_area(text: str) -> Area:
    """From "west, south, east, north", as a user types it."""
    try:
        west, south, east, north = map(float, text.replace(",", " ").split())
    except ValueError:
        raise WakelineError(f"'{text}' is no area. Give {_AREA_FORM}.") from None
    return west, south, east, north


def parse_list(text: str) -> list[str]:
    """From "a, b", as a user types or pastes it."""
    return [item.strip() for item in re.split(r"[,;\n]", text) if item.strip()]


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
