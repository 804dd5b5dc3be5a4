"""Dropped rows in scratch files. A national file may drop half of its rows as duplicates."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import polars as pl

from wakeline.scale.scratch import Scratch


@dataclass(frozen=True, eq=False)
class SetAside(Mapping[str, pl.DataFrame]):
    """Each file's rows, read when asked for. A project stores it as any other mapping."""

    files: Mapping[str, tuple[Scratch, int]] = field(default_factory=dict)
    """With the number of the first source of each."""

    def __getitem__(self, name: str) -> pl.DataFrame:
        scratch, first = self.files[name]
        return scratch.scan(name).with_columns(pl.col("source") + first).collect()

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def with_rows(self, rows: pl.DataFrame, scratch: Scratch) -> "SetAside":
        return SetAside({**self.files, scratch.write(rows): (scratch, 0)})

    def with_others(self, other: "SetAside", first: int) -> "SetAside":
        moved = {name: (scratch, n + first) for name, (scratch, n) in other.files.items()}
        return SetAside({**self.files, **moved})
