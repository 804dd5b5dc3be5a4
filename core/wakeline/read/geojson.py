"""GeoJSON points. GDAL is not used, since it would fetch a CRS that a file gives as a link."""

import json
from collections.abc import Iterable, Iterator
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import shapely
from numpy.typing import NDArray

from wakeline.errors import NoTracksError, WakelineError
from wakeline.plugin.contract import Sheet
from wakeline.read.header import MOST_COLUMNS
from wakeline.read.inputs import Input
from wakeline.read.options import ReadOptions
from wakeline.read.points import point_sheet
from wakeline.read.values import number
from wakeline.tracks.filters import Filter

_BATCH_ROWS = 100_000


class _Feature(NamedTuple):
    x: str | None
    y: str | None
    properties: dict[str, Any]


def read(file: Input, options: ReadOptions, keep: Filter) -> Iterator[Sheet]:
    with file.open() as stream:
        try:
            # Numbers stay text, since one property may be a number here and text there.
            whole = json.load(stream, object_hook=_object, parse_float=str, parse_int=str)
        except (ValueError, RecursionError) as error:
            raise WakelineError(f"it cannot be read as JSON ({error}). Save it again.") from error
    listed = whole.get("features") if isinstance(whole, dict) else [whole]
    listed = listed if isinstance(listed, list) else []
    found = [f if isinstance(f, _Feature) else _Feature(None, None, {}) for f in listed]
    if not any(feature.x for feature in found):
        raise NoTracksError("it has no GeoJSON points. Lines carry no time for each position.")
    names = list({name: None for feature in found for name in feature.properties})
    if len(names) > MOST_COLUMNS:
        raise WakelineError(f"its points have over {MOST_COLUMNS:,} properties.")

    def features() -> Iterator[tuple[pl.DataFrame, NDArray[Any]]]:
        for start in range(0, len(found), _BATCH_ROWS):
            xs, ys, properties = zip(*found[start : start + _BATCH_ROWS], strict=True)
            x, y = (number(pl.Series(values, dtype=pl.String)).to_numpy() for values in (xs, ys))
            columns = {name: _texts(map(methodcaller("get", name), properties)) for name in names}
            table = pl.DataFrame(columns, dict.fromkeys(names, pl.String))
            shapes = shapely.points(x, y)
            shapes[np.isnan(x + y)] = None
            yield table, shapes

    yield point_sheet(names, features, crs_of(whole), "GeoJSON")


def _object(members: dict[str, Any]) -> object:
    """A feature is boiled down as soon as it is parsed, which halves the memory."""
    if not members.keys() >= {"geometry", "properties"} or "features" in members:
        return members
    properties = members["properties"]
    properties = properties if isinstance(properties, dict) else {}
    match members["geometry"]:
        case {"coordinates": [str(x), str(y), *_] | [[str(x), str(y), *_]]}:
            return _Feature(x, y, properties)
    return _Feature(None, None, properties)


def _texts(values: Iterable[object]) -> list[str | None]:
    """Most are plain text already, which is worth no call."""
    return [v if v is None or (type(v) is str and v.isascii()) else _text(v) for v in values]


def _text(value: object) -> str | None:
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    return str(value).lower() if isinstance(value, bool) else None


def crs_of(whole: object) -> str | None:
    match whole:
        case {"crs": {"properties": {"name": str(name)}}} if "=" not in name:
            return name
        case {"crs": {"properties": {"code": code}}} if str(code).isdecimal():
            return f"EPSG:{code}"
        case {"crs": crs} if crs:
            raise WakelineError("it does not name its CRS by a code. Save it in WGS 84.")
    return None
