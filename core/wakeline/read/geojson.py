"""GeoJSON points. GDAL is not used, since it would fetch a CRS that a file gives as a link."""

import json
from collections.abc import Iterator
from typing import Any

import polars as pl

from wakeline.errors import NoTracksError, WakelineError
from wakeline.plugin.contract import Sheet
from wakeline.read.header import MOST_COLUMNS
from wakeline.read.inputs import Input
from wakeline.read.options import ReadOptions
from wakeline.read.points import Points, point_sheet
from wakeline.read.values import number
from wakeline.tracks.filters import Filter

_BATCH_ROWS = 20_000
_X, _Y = 0, 1  # keys beside a feature's properties, which no JSON can have


def read(file: Input, options: ReadOptions, keep: Filter) -> Iterator[Sheet]:
    with file.open() as stream:
        try:
            # Numbers stay text, since one property may be a number here and text there.
            whole = json.load(stream, object_hook=_object, parse_float=str, parse_int=str)
        except (ValueError, RecursionError) as error:
            raise WakelineError(f"it cannot be read as JSON ({error}). Save it again.") from error
    listed = whole.get("features", [whole]) if isinstance(whole, dict) else []
    listed = listed if isinstance(listed, list) else []
    found = [feature if isinstance(feature, dict) and _X in feature else {} for feature in listed]
    if not any(feature.get(_X) for feature in found):
        raise NoTracksError("it has no GeoJSON points. Lines carry no time for each position.")
    seen: dict[str | int, object] = {}
    for feature in found:  # one call for them all would hold the GIL, and so freeze the window
        seen.update(feature)
    names = [name for name in seen if isinstance(name, str)]
    if len(names) > MOST_COLUMNS:
        raise WakelineError(f"its points have over {MOST_COLUMNS:,} properties.")

    def features() -> Iterator[Points]:
        for start in range(0, len(found), _BATCH_ROWS):
            some = found[start : start + _BATCH_ROWS]
            x, y = (number(_texts(some, key)).to_numpy() for key in (_X, _Y))
            yield pl.DataFrame({name: _texts(some, name) for name in names}), x, y

    yield point_sheet(names, features, crs_of(whole), "GeoJSON")


def _object(members: dict[str, Any]) -> object:
    """A feature becomes one flat dict as soon as it is parsed.

    That halves the memory, and leaves the garbage collector nothing to walk through.
    """
    if "geometry" not in members or "properties" not in members or "features" in members:
        return members
    geometry, properties = members["geometry"], members["properties"]
    feature = properties if isinstance(properties, dict) else {}
    match isinstance(geometry, dict) and geometry.get("coordinates"):
        case [x, y, *_] | [[x, y, *_]] if isinstance(x, str) and isinstance(y, str):
            feature[_X], feature[_Y] = x, y
        case _:
            feature[_X] = None
    return feature


def _texts(features: list[dict[str | int, object]], key: str | int) -> pl.Series:
    values = [feature.get(key) for feature in features]
    # Most are plain text already, which is worth no call.
    texts = [v if v is None or (type(v) is str and v.isascii()) else _text(v) for v in values]
    return pl.Series(texts, dtype=pl.String)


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
