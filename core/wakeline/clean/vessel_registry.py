"""Each vessel's particulars, from its fixes, its static messages and the user's fleet list."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy

import polars as pl
import polars.selectors as cs

from wakeline.clean.values import category, distinct, number
from wakeline.tracks.flag_states import flag_of
from wakeline.tracks.model import PARTICULARS, VESSEL_SCHEMA
from wakeline.tracks.ship_types import UNKNOWN, ship_type

_SCHEMA = pl.Schema({"vessel": pl.String(), **VESSEL_SCHEMA})
ALSO_EXTRA = ("beam", "call_sign", "flag", "destination")
"""A table's columns for these stay among its own columns too, so they are read only once."""


class VesselRegistry:
    """What static messages and the user's fleet list say. The list goes before all else."""

    def __init__(self, fleet_list: pl.DataFrame | None = None) -> None:
        self._heard = pl.DataFrame(schema=_SCHEMA)
        listed = self._heard if fleet_list is None else _full(fleet_list)
        self._by_mmsi = _last(listed, "vessel")
        self._by_imo = _last(listed.with_columns(number=_imo_number("imo")), "number")

    def note(self, rows: pl.DataFrame, columns: Mapping[str, str], every_row: bool) -> None:
        """Keep what is said on the rows that are no fixes, since they are soon dropped."""
        if not every_row:
            static = pl.col("lon").is_null() if "lon" in rows.columns else pl.lit(False)
            details = (pl.col(name).is_not_null() for name in ALSO_EXTRA if name in rows.columns)
            rows = rows.filter(pl.any_horizontal(static, *details))
        rows = rows.with_columns(particulars_in(rows, [columns]))
        if rows.height and (every_row or set(PARTICULARS) & set(rows.columns)):
            self._hear(_last(rows, "vessel"))

    def afresh(self) -> "VesselRegistry":
        """One with the same list, for a file that is read on its own."""
        register = copy(self)
        register._heard = self._heard.clear()
        return register

    def merge(self, later: "VesselRegistry") -> None:
        if later._heard.height:
            self._hear(later._heard)

    def _hear(self, said: pl.DataFrame) -> None:
        both = pl.concat([self._heard, said])
        self._heard = both.group_by("vessel").agg(pl.all().last(ignore_nulls=True))

    def track_table(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Each track's particulars: the last that it reported, or else its vessel's."""
        own = _last(rows, "track").sort("track")
        heard = own.select("vessel").join(self._heard, "vessel", "left", maintain_order="left")
        return self.with_list(own.with_columns(own[c].fill_null(heard[c]) for c in PARTICULARS))

    def listed(self, tracks: pl.DataFrame) -> int:
        """How many of these vessels are on the fleet list."""
        by_mmsi = tracks["vessel"].is_in(self._by_mmsi["vessel"].implode())
        by_imo = _IMO.is_in(self._by_imo["number"].implode())
        return tracks.filter(by_imo | by_mmsi)["vessel"].n_unique()

    def possibly_of(self, kinds: Sequence[str], rows: pl.DataFrame) -> pl.DataFrame:
        """The rows of vessels of these kinds, and of those whose kind may yet be said."""
        return self.surely_of([*kinds, UNKNOWN] if kinds else (), rows)

    def surely_of(self, kinds: Sequence[str], rows: pl.DataFrame) -> pl.DataFrame:
        """The rows of vessels of these kinds; all of them where no kind is named."""
        if not kinds:
            return rows
        others = self.with_list(self._heard).filter(~pl.col("ship_type").is_in(kinds))["vessel"]
        is_other = pl.col("vessel").is_in(others.cast(pl.Categorical).implode())
        return rows.filter(~is_other.fill_null(False))

    def with_list(self, table: pl.DataFrame) -> pl.DataFrame:
        keys = table.select("vessel", number=_IMO)
        for listed, key in ((self._by_imo, "number"), (self._by_mmsi, "vessel")):
            said = keys.select(key).join(listed, key, "left", maintain_order="left")
            table = table.with_columns(said[c].fill_null(table[c]) for c in PARTICULARS)
        return table.with_columns(
            pl.col("ship_type").fill_null(UNKNOWN),
            pl.col("flag").fill_null(flag_of(pl.col("vessel"))),
        )


def particulars_in(rows: pl.DataFrame, layouts: Iterable[Mapping[str, str]]) -> list[pl.Series]:
    """The columns `ALSO_EXTRA`, given what each file calls its fields."""
    names = {(f, f"extra:{own[f]}"): None for own in layouts for f in ALSO_EXTRA if f in own}
    found: dict[str, pl.Series] = {}
    for field, name in names:
        if name in rows.columns:
            column = rows[name].alias(field)
            if field in found:  # the files call it differently
                column = column.cast(pl.String).fill_null(found[field].cast(pl.String))
            found[field] = column
    return list(found.values())


def _imo_number(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.String).str.extract(r"(?i)^(?:imo)?[ .:]*([1-9]\d{6})$")


_IMO = pl.coalesce(_imo_number("imo"), _imo_number("vessel"))


def _full(rows: pl.DataFrame) -> pl.DataFrame:
    absent = [name for name in _SCHEMA if name not in rows.columns]
    return rows.with_columns(pl.lit(None, _SCHEMA[name]).alias(name) for name in absent)


def _last(rows: pl.DataFrame, key: str) -> pl.DataFrame:
    """For each key, the last of each particular that means something. Types become kinds."""
    rows = _full(rows).select(*{key: None, **_SCHEMA}).drop_nulls(key)
    types, numbers = (distinct(rows[c]).cast(pl.String) for c in ("ship_type", "imo"))
    kinds = {value: kind for value in types if (kind := ship_type(value)) != UNKNOWN}
    no_numbers = numbers.filter(~numbers.str.contains("[1-9]")).to_list()  # as in IMO0000000
    last = (
        rows.with_columns(
            pl.when(pl.col("ship_type").is_in(list(kinds))).then("ship_type"),
            pl.when(~pl.col("imo").is_in(no_numbers)).then("imo"),
            *(
                pl.when(pl.col(size) > 0).then(size).cast(pl.Float32)
                for size in ("length", "draught")
            ),
        )
        .group_by(key)
        .agg(pl.all().last(ignore_nulls=True))
        .with_columns(cs.categorical().cast(pl.String))
        .with_columns(pl.col("ship_type").replace(kinds))
    )
    # These come as the file wrote them, so they are tidied here, once for each vessel.
    texts = (category(last[name]).cast(pl.String) for name in ALSO_EXTRA if name != "beam")
    last = last.with_columns(number(last["beam"]).cast(pl.Float32), *texts)
    return last.with_columns(pl.when(pl.col("beam") > 0).then("beam"))
