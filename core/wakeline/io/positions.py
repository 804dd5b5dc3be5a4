"""Positions as tables hold them: in one column, in two, or spread over several."""

import re
from collections.abc import Collection, Sequence

import polars as pl

from wakeline.clean import values
from wakeline.io.columns import key_of, unit_of

_SIGNS = {"lat": {"N": 1, "S": -1}, "lon": {"E": 1, "W": -1}}
_SIDE_NAMES = re.compile(r"^(ns|ew|we|\d*)$|hem|dir|lat|lon")
_SIDE_IN_UNIT = re.compile(r"[(\[](?:°|deg|degrees)? ?(s|w)(?:outh|est)?[)\]]")
_WKT = r"(?i)^\s*(SRID=\d+;)?(MULTI)?POINT\s*Z?M?\s*\("
_HEX_WKB = r"^(\\x|0x)?0[01][0-9A-Fa-f]{40,}$"
_PAIR = r"^\W*?(?<first>-?\d+\.\d+)[,; ]+(?<second>-?\d+\.\d+)\W*$"


def holds_points(column: pl.Series, key: str) -> bool:
    """As WKT or WKB, or as two numbers under a header that gives their order."""
    first = column.drop_nulls().head(20)
    if first.dtype == pl.Binary:
        return bool(first.bin.encode("hex").str.contains(_HEX_WKB).any())
    form = _PAIR if _pair_order(key) else f"{_WKT}|{_HEX_WKB}"
    return values.is_plain(first) and bool(first.cast(pl.String).str.contains(form).any())


def _pair_order(key: str) -> list[str] | None:
    if re.search("lat.*(lon|lng)", key):
        return ["lat", "lon"]
    return ["lon", "lat"] if re.search("(lon|lng).*lat", key) else None


def points_in(column: pl.Series, name: str) -> dict[str, pl.Series]:
    """`lon` and `lat`, from a column that holds both."""
    if order := _pair_order(key_of(name)):
        pair = column.cast(pl.String).str.extract_groups(_PAIR).struct.unnest()
        return dict(zip(order, map(values.number, pair), strict=True))
    from wakeline.io.points import degrees_of_geometries  # pyproj is slow to import

    return {axis.name: axis for axis in degrees_of_geometries(column)}


def coordinate(field: str, table: pl.DataFrame, header: Sequence[str], n: int) -> pl.Series:
    """Column `n`, with any columns of minutes, seconds and hemisphere that follow it."""
    angle, signs = values.degrees(table.to_series(n)), _SIGNS[field]
    after = [(header[c], table.to_series(c)) for c in range(n + 1, min(n + 4, len(header)))]
    after = [(name, column) for name, column in after if values.is_plain(column)]
    if after and _is_part(after[0][0], header[n], "min") and (angle % 1 == 0).all():
        minutes = values.number(after.pop(0)[1])
        if after and _is_part(after[0][0], header[n], "sec"):
            minutes += values.number(after.pop(0)[1]) / 60
        angle += minutes / 60 * (1 / angle).sign()  # the inverse keeps the sign of -0
    if after and _SIDE_NAMES.search(key_of(after[0][0])) and _holds_sides(after[0][1], signs):
        sides = values.text(after[0][1]).str.to_uppercase()
        return angle.abs() * sides.replace_strict(signs, default=None)
    side = _SIDE_IN_UNIT.fullmatch(unit_of(header[n]))
    return -angle.abs() if side and side[1].upper() in signs else angle


def _is_part(name: str, of: str, unit: str) -> bool:
    return key_of(name) == key_of(of) and unit in unit_of(name)


def _holds_sides(column: pl.Series, letters: Collection[str]) -> bool:
    said = values.text(column.head(100)).drop_nulls().str.to_uppercase()
    return said.is_in(list(letters)).sum() > 0.9 * len(said)
