"""What a column's values show, where its header alone may mislead."""

from collections.abc import Mapping, Sequence

import polars as pl

from wakeline.clean import values
from wakeline.errors import AmbiguityError
from wakeline.io.columns import is_placed, key_of, recognise
from wakeline.io.positions import holds_points
from wakeline.io.times import FIRST_DAY_COUNT
from wakeline.tracks.ship_types import UNKNOWN, ship_type

_SAMPLE_ROWS = 200
_ROW_KEYS = ("id", "objectid")  # a vessel's in some files, and a row's in others
_TIME_OF_DAY = r"^\d\d?:\d\d(:[\d.,]+)?$"
_ZONE = r"(?i)^((utc|gmt)? ?[+-]\d\d?:\d\d|[a-z]+/[a-z_/]+)$"
_TWO_ANGLES = r"\d[.,]\d{3}.*[^\d.,:]-?\d+[.,]\d{3}|\d\s*[°º].*[NSEW]|^\d+[.,]\d+ ?[NSEW]$"


def fields_of(
    header: Sequence[str], chosen: Mapping[str, str | int], table: pl.DataFrame
) -> dict[str, int]:
    """Each field's column, by the header and by the `table` of the first rows."""
    if table.is_empty():
        return recognise(header, chosen)
    has_date = "date" in recognise(header, chosen)

    def fits(field: str, n: int) -> bool:
        column, key = table.to_series(n), key_of(header[n])
        match field:
            case "position":
                return holds_points(column, key)
            case "vessel" if key in _ROW_KEYS:
                return not _counts_rows(column)
            case "vessel" if key == "name":  # such as WP001, WP002
                stems = _texts(column).str.replace_all(r"\d", "")
                return not (_counts_rows(column) and stems.n_unique() == 1)
            case "vessel" if key.startswith("imo"):
                return bool(_texts(column).str.contains("[1-9]").any())
            case "time":
                said = _texts(column)
                is_small = (values.number(said) < FIRST_DAY_COUNT).fill_null(False)
                lacks_date = is_small | said.str.contains(_TIME_OF_DAY)
                return bool((said.str.contains(r"\d") & (~lacks_date | has_date)).any())
            case "zone" if key in ("offset", "zone"):
                return bool(_texts(column).str.contains(_ZONE).any())
            case "flag":  # and no flag of the data's quality
                return bool(
                    _texts(column).str.contains(r"(?i)^(true|false|yes|ok|.?|.*\d.*)$").not_().any()
                )
            case "ship_type" if key == "type":
                kinds = set(map(ship_type, _texts(column.unique(maintain_order=True))))
                return bool(kinds - {"other", UNKNOWN})
        return True

    found = recognise(header, chosen, fits)
    if not (is_placed(found) or is_placed(chosen)):
        points = (n for n, name in enumerate(header) if holds_points(table[:, n], key_of(name)))
        if free := [n for n in points if n not in found.values()]:
            found["position"] = free[0]
    return found


def _counts_rows(column: pl.Series) -> bool:
    """A few of its values may repeat, with rows that were saved twice."""
    return len(column) >= 3 and column.n_unique() > 0.8 * len(column)


def check_speed_log(header: Sequence[str], found: Mapping[str, int], table: pl.DataFrame) -> None:
    """A table is taken to have no positions only if none of its other columns may hold them."""
    suspects: dict[str, bool] = {}
    for n in sorted(set(range(len(header))) - set(found.values())):
        if (said := _texts(table.to_series(n))).is_empty():
            continue
        numbers = values.number(said).drop_nulls().abs().to_numpy()
        if said.str.contains(_TWO_ANGLES).all():
            suspects = {header[n]: True, "": True}
            break
        if len(numbers) < len(said) / 2 or numbers.max() > 2e9 or not numbers.any():
            continue
        is_precise = said.str.contains(r"[.,]\d{4}").sum() > len(said) / 2
        if is_precise or numbers.min() > 1e5:  # degrees, or metres or small parts of a degree
            suspects[header[n]] = numbers.std() < 0.1 * numbers.mean()  # unlike an acceleration
    if len(suspects) >= 2 and any(suspects.values()):
        names = " and ".join(f"'{name.strip()[:30]}'" for name in list(suspects)[:2] if name)
        raise AmbiguityError(
            f"no longitude and latitude were recognised, but {names} may hold positions.",
            "Name their two columns with `columns={'lon': 'NAME', 'lat': 'NAME'}`, "
            "or say that there are none with `columns={'lon': ''}`",
            "columns.lon",
        )


def _texts(column: pl.Series) -> pl.Series:
    """The first few values."""
    if not values.is_plain(column):
        return pl.Series(dtype=pl.String)
    return values.text(column.drop_nulls().head(_SAMPLE_ROWS)).drop_nulls()
