"""GPX tracks. Waypoints and routes are plans, and no fixes."""

from collections.abc import Iterator
from pathlib import Path
from xml.parsers import expat

import polars as pl

from wakeline.errors import NoTracksError, WakelineError
from wakeline.plugin.contract import Sheet
from wakeline.read.inputs import Input
from wakeline.read.options import ReadOptions
from wakeline.read.times import Clock
from wakeline.tracks.filters import Filter

_PIECE_BYTES = 2**22
_DEEPEST = 100
_HEADER = {"time": "time", "lat": "lat", "lon": "lon", "speed": "speed (m/s)", "course": "course"}


class _Points:
    """Collects the track points as the parser meets them."""

    def __init__(self) -> None:
        self.columns: dict[str, list[str | None]] = {name: [] for name in (*_HEADER, "track")}
        self.track_names: list[str] = []
        self._open: list[str] = []
        self._point: dict[str, str] = {}
        self._text: list[str] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._open.append(tag := tag.rpartition(":")[2])
        self._text.clear()
        if tag == "trkpt":
            self._point = attributes
        elif tag == "trk":
            self.track_names.append("")
        if len(self._open) > _DEEPEST:
            raise WakelineError(f"its elements are nested over {_DEEPEST} deep, so it is no GPX.")

    def text(self, text: str) -> None:
        self._text.append(text)

    def end(self, _: str) -> None:
        tag = self._open.pop()
        if tag == "trkpt":
            self._point["track"] = str(len(self.track_names))
            for name, column in self.columns.items():
                column.append(self._point.get(name))
        elif tag in _HEADER and "trkpt" in self._open:
            self._point.setdefault(tag, "".join(self._text).strip())
        elif tag == "name" and self._open[-1:] == ["trk"]:
            self.track_names[-1] = "".join(self._text).strip()


def read(file: Input, options: ReadOptions, keep: Filter) -> Iterator[Sheet]:
    points = _Points()
    is_whole = _parse(file, points)
    table = pl.DataFrame(points.columns, dict.fromkeys(points.columns, pl.String))
    if table.is_empty():
        raise NoTracksError("it has no track points. Waypoints and routes are not read.")
    if not table["time"].count():
        raise WakelineError("its track points have no times. Export the track with its times.")
    if _overlap(table):
        vessels = _vessels(points.track_names, Path(file.name).stem)
        table = table.with_columns(vessel=pl.col("track").replace(vessels))
    table = table.drop("track", *(c.name for c in table if not c.count())).rename(
        _HEADER, strict=False
    )
    pieces = [table]
    if not is_whole:
        pieces.append(table.tail(1).with_columns(fault=pl.lit("last line cut short")))
    yield Sheet(table.columns, lambda: pieces, "GPX")


def _parse(file: Input, points: _Points) -> bool:
    """Whether the file is whole. One that stops short, as when a logger loses power, is kept."""
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = points.start, points.end
    parser.CharacterDataHandler = points.text
    parser.EntityDeclHandler = _refuse_entity
    with file.open() as stream:
        try:
            parser.Parse(stream.read(_PIECE_BYTES).lstrip(b" \r\n"))
            while piece := stream.read(_PIECE_BYTES):
                parser.Parse(piece)
                if stream.tell() - parser.CurrentByteIndex > _PIECE_BYTES:
                    raise ValueError("a tag is over 4 MB long")  # which expat reads ever again
        except (expat.ExpatError, ValueError, LookupError) as error:
            raise WakelineError(f"it cannot be read as GPX ({error}). Export it again.") from error
    try:
        parser.Parse(b"", True)
    except expat.ExpatError:
        return False
    return True


def _refuse_entity(*_: object) -> None:
    raise WakelineError("it declares XML entities, which GPX has no use for. Export it again.")


def _overlap(table: pl.DataFrame) -> bool:
    """Tracks that follow one another are one vessel's, and those sailed at once are a fleet's."""
    spans = (
        table.with_columns(time=Clock(None, None).read(table["time"]))
        .group_by("track")
        .agg(start=pl.col("time").min(), end=pl.col("time").max())
        .sort("start")
    )
    return bool((spans["start"] < spans["end"].cum_max().shift()).any())


def _vessels(track_names: list[str], stem: str) -> dict[str, str]:
    distinct = all(track_names) and len(set(track_names)) == len(track_names)
    return {str(n): name if distinct else f"{stem} {n}" for n, name in enumerate(track_names, 1)}
