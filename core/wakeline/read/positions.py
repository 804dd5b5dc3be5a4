"""A latitude or longitude that a table spreads over its header and the columns after it."""

import re
from collections.abc import Collection, Sequence

import polars as pl

from wakeline.read import values
from wakeline.read.columns import key_of, unit_of

_SIGNS = {"lat": {"N": 1, "S": -1}, "lon": {"E": 1, "W": -1}}
_SIDE_NAMES = re.compile(r"^(ns|ew|we|\d*)$|hem|dir|lat|lon")
_SIDE_IN_UNIT = re.compile(r"[(\[](?:°|deg|degrees)? ?(s|w)(?:outh|est)?[)\]]")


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
