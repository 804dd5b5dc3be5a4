"""Which fixes to keep while reading."""

from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl


@dataclass(frozen=True)
class Filter:
    """Every limit is optional. Times without a zone are UTC."""

    start: datetime | None = None
    end: datetime | None = None
    area: tuple[float, float, float, float] | None = None
    """West, south, east, north. An area across 180 degrees has its west above its east."""
    vessels: tuple[str, ...] = ()

    def apply(self, fixes: pl.DataFrame) -> pl.DataFrame:
        """The rows that pass. A limit on a column that the table lacks rules nothing out."""
        tests = []
        if self.start:
            tests.append(pl.col("time") >= _utc(self.start))
        if self.end:
            tests.append(pl.col("time") <= _utc(self.end))
        if self.area and "lon" in fixes.columns:
            west, south, east, north = self.area
            width = east - west if east >= west else east - west + 360
            tests.append((pl.col("lon") - west) % 360 <= width)
            tests.append(pl.col("lat").is_between(south, north))
        if self.vessels and "vessel" in fixes.columns:
            tests.append(pl.col("vessel").is_in(list(map(str, self.vessels))))
        return fixes.filter(tests) if tests else fixes


def _utc(time: datetime) -> datetime:
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
