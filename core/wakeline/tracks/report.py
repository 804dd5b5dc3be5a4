"""The import report: what was read, and what was done to it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path


@dataclass(frozen=True)
class Source:
    """One input file, and the column of it that gave each field."""

    path: Path
    sha256: str
    layout: str
    columns: Mapping[str, str]


@dataclass
class ImportReport:
    """Filled in while reading. Rows read always equal rows kept plus rows dropped."""

    sources: list[Source] = field(default_factory=list)
    rows_read: int = 0
    rows_kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    repaired: Counter[str] = field(default_factory=Counter)
    vessels: int = 0
    trips: int = 0
    period: tuple[datetime, datetime] | None = None
    interval_s: float | None = None

    def facts(self) -> list[tuple[str, str]]:
        """The report as pairs of a heading and a value, for any front end to lay out."""
        facts = []
        for source in self.sources:
            used = ", ".join(
                field if field == name else f"{field} = {name}"
                for field, name in source.columns.items()
            )
            facts += [("File", f"{source.path.name} ({source.layout})"), ("Columns", used)]
        facts += [("Vessels", f"{self.vessels:,}"), ("Trips", f"{self.trips:,}")]
        if self.period:
            first, last = self.period
            facts.append(("Period", f"{first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M} UTC"))
        if self.interval_s:
            facts.append(("Usual interval", f"{self.interval_s:g} s"))
        facts += [("Rows read", f"{self.rows_read:,}"), ("Rows kept", f"{self.rows_kept:,}")]
        facts += [("Dropped", f"{n:,}: {why}") for why, n in self.dropped.most_common() if n]
        facts += [("Repaired", f"{n:,}: {why}") for why, n in self.repaired.most_common() if n]
        return facts

    def __str__(self) -> str:
        return "\n".join(f"{heading:<15} {value}" for heading, value in self.facts())
