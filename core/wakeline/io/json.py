"""JSON and JSON lines: records, however they are nested, and GeoJSON's points and timed lines.

GDAL is not used, since it would fetch a CRS that a file gives as a link.
"""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import IO, Any

import polars as pl

from wakeline.clean.values import number
from wakeline.errors import NoTracksError, WakelineError
from wakeline.geo.shapes import crs_of
from wakeline.io.blocks import LONGEST_LINE
from wakeline.io.columns import is_placed, recognise
from wakeline.io.header import MAX_COLUMNS
from wakeline.io.inputs import Input
from wakeline.io.options import ReadOptions
from wakeline.plugin.contract import Sheet
from wakeline.tracks.filters import Filter

Record = dict[str, Any]

_BATCH_ROWS = 20_000
_X, _Y, _FAULT = "\0x", "\0y", "\0fault"  # keys beside a record's own
_LISTS_OF_TIMES = ("datetimes", "coordTimes", "times", "timestamps")
_OF_THE_VESSEL = ("vessel", "trip", "name", "imo", "ship_type", "length")
_VAGUE_KEYS = ("id", "value")  # they are named after the object that they are in


def read(file: Input, options: ReadOptions, keep: Filter) -> Iterator[Sheet]:
    tables: list[pl.DataFrame] = []
    with file.open() as stream:
        documents = _documents(stream)
        crs = crs_of(first := next(documents, None))
        records = (record for one in chain([first], documents) for record in _records(one, {}))
        while some := list(islice(records, _BATCH_ROWS)):
            names = dict.fromkeys(tables[-1].columns if tables else ())
            for record in some:
                names.update(record)
            if len(names) > MAX_COLUMNS:
                raise WakelineError(f"its records have over {MAX_COLUMNS:,} properties.")
            tables.append(pl.DataFrame({_text(name): _texts(some, name) for name in names}))
    table = pl.concat([pl.DataFrame(), *tables], how="diagonal")
    header = [name for name in table.columns if name not in (_X, _Y, _FAULT)]
    if not header or (_X in table.columns and not table[_X].count()):
        raise NoTracksError(
            "it has no records, no points, and no lines with a time at each vertex."
        )
    pieces = table.select(*map(pl.selectors.by_name, header), pl.col(f"^{_FAULT}$"))
    if _X not in table.columns:
        yield Sheet(header, lambda: pieces.iter_slices(10 * _BATCH_ROWS), "JSON")
        return
    from wakeline.io.points import point_sheet  # pyproj is slow to import

    x, y = (number(table[axis]).to_numpy() for axis in (_X, _Y))
    yield point_sheet(header, lambda: [(pieces, x, y)], crs, "GeoJSON")


def _documents(stream: IO[bytes]) -> Iterator[object]:
    """The file's one document, or that of each line."""
    # Numbers stay text, since one property may be a number here and text there.
    decode = json.JSONDecoder(object_hook=_object, parse_float=str, parse_int=str).decode
    start = [stream.readline(LONGEST_LINE) for _ in range(3)]
    opens_list = start[0].rstrip().endswith((b"[", b"{", b","))
    if not opens_list and any(re.fullmatch(rb"\{.*\},?\s*", line) for line in start[1:]):
        for line in filter(bytes.strip, chain(start, stream)):
            try:
                yield decode(line.rstrip(b", \r\n").decode("utf-8-sig", "replace"))
            except (ValueError, RecursionError):
                yield {_FAULT: "not a JSON record"}
        return
    content = b"".join(start) + stream.read()
    try:
        yield decode(content.decode(json.detect_encoding(content)))
    except (ValueError, RecursionError) as error:
        raise WakelineError(f"it cannot be read as JSON ({error}). Save it again.") from error


def _object(members: Record) -> object:
    """A feature becomes one flat record, or a list of them, as soon as it is parsed.

    That halves the memory, and leaves the garbage collector nothing to walk through.
    """
    geometry = members.get("temporalGeometry") or members.get("geometry")
    if "features" in members or not (isinstance(geometry, dict) or "properties" in members):
        return members
    if "geometry" not in members and not geometry:
        return members
    feature = members["properties"] if isinstance(members.get("properties"), dict) else members
    match isinstance(geometry, dict) and geometry.get("coordinates"):
        case [x, y, *_] | [[x, y, *_]] if isinstance(x, str) and isinstance(y, str):
            feature[_X], feature[_Y] = x, y
            return feature
        case list(vertices) if vertices and isinstance(geometry, dict):
            about = {"id": members.get("id")} | feature | geometry
            return _timed_line(_joined(vertices, 1), about) or feature | {_X: None, _Y: None}
    return feature | {_X: None, _Y: None}


def _timed_line(vertices: list[Any], about: Record) -> list[Record]:
    """A record for each vertex, whose time is in a list beside them or is its last number."""
    if isinstance(more := about.get("coordinateProperties"), dict):
        about = about | more
    lists = {key: _joined(value, 0) for key, value in about.items() if isinstance(value, list)}
    lists = {key: value for key, value in lists.items() if len(value) == len(vertices)}
    if not all(isinstance(vertex, list) and len(vertex) > 1 for vertex in vertices):
        return []
    times = next((lists.pop(key) for key in _LISTS_OF_TIMES if key in lists), None)
    if times is None:
        times = [vertex[-1] for vertex in vertices]
        if not (isinstance(times[0], str) and len(times[0].partition(".")[0]) > 8):
            return []
    own = {key: value for key, value in about.items() if isinstance(value, str) and key != "type"}
    columns = lists | {"position_time": times}
    return [
        own | {key: values[n] for key, values in columns.items()} | {_X: vertex[0], _Y: vertex[1]}
        for n, vertex in enumerate(vertices)
    ]


def _joined(items: list[Any], depth: int) -> list[Any]:
    """The parts of a multi-line end to end. A plain line's items are lists so deep."""
    inner: Any = items
    for _ in range(depth + 1):
        inner = inner[0] if isinstance(inner, list) and inner else None
    if not isinstance(inner, list):
        return items
    return [item for part in items if isinstance(part, list) for item in part]


def _records(node: object, vessel: Record) -> Iterator[Record]:
    """`vessel` is what the objects around a list of positions say of their vessel."""
    if isinstance(node, list):
        for item in node:
            if type(item) is dict and _X in item and not vessel:  # most features, and worth no call
                yield item
            else:
                yield from _records(item, vessel)
    elif isinstance(node, dict) and _X in node:
        yield vessel | node
    elif isinstance(node, dict):
        lists: list[tuple[str, object]] = []
        record = _flat(node, "", lists)
        if not lists or _has_position(tuple(record)):
            yield vessel | record
            return
        keys = list(record)
        found = recognise(keys, {})
        if "vessel" in found and "features" not in node:
            vessel = vessel | {
                keys[n]: record[keys[n]] for f in _OF_THE_VESSEL if (n := found.get(f)) is not None
            }
        for key, inner in lists:
            yield from _records(inner, vessel | {"mmsi": key} if key.isdecimal() else vessel)


def _flat(node: Record, name: str, lists: list[tuple[str, object]]) -> Record:
    """The values of an object and of those within it. Its lists of objects are added to `lists`."""
    record: Record = {}
    nested: list[Record] = []
    for key, value in node.items():
        if type(value) is str:
            record[f"{name} {key}" if name and key in _VAGUE_KEYS else key] = value
        elif isinstance(value, dict) and not key.isdecimal():
            nested.append(_flat(value, key, lists))
        elif isinstance(value, dict) or (isinstance(value, list) and _holds_objects(value)):
            lists.append((key, value))
        elif key == "coordinates" and isinstance(value, list) and len(value) > 1:
            record["lon"], record["lat"] = value[:2]
        elif not isinstance(value, list):
            record[key] = value
    for inner in nested:  # the time beside the position is that of the fix
        record = record | inner if _has_position(tuple(inner)) else inner | record
    return record


def _holds_objects(items: list[Any]) -> bool:
    return any(isinstance(item, dict | list) for item in items[:1])


@lru_cache(maxsize=1024)
def _has_position(keys: tuple[str, ...]) -> bool:
    return is_placed(recognise(keys, {}))


def _texts(records: list[Record], key: str) -> pl.Series:
    values = [record.get(key) for record in records]
    # Most are plain text already, which is worth no call.
    texts = [v if v is None or (type(v) is str and v.isascii()) else _text(v) for v in values]
    return pl.Series(texts, dtype=pl.String)


def _text(value: object) -> str | None:
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    return str(value).lower() if isinstance(value, bool) else None
