"""What GPX and KML share: going through their elements, within limits."""

from collections.abc import Callable, Sequence
from pathlib import Path
from xml.parsers import expat

import polars as pl

from wakeline.errors import WakelineError
from wakeline.io.inputs import Input
from wakeline.io.times import Clock
from wakeline.plugin.contract import Sheet

_PIECE_BYTES = 2**22
_DEEPEST = 100

Closed = Callable[[str, dict[str, str], str, Sequence[str]], None]
"""Takes an element's tag, attributes and text, and the tags of those around it."""


def parse(file: Input, kind: str, closed: Closed) -> bool:
    """Whether the file is whole. One that stops short, as when a logger loses power, is kept."""
    tags: list[str] = []
    attributes: list[dict[str, str]] = []
    text: list[str] = []

    def start(tag: str, own: dict[str, str]) -> None:
        tags.append(tag.rpartition(":")[2])
        attributes.append(own)
        text.clear()
        if len(tags) > _DEEPEST:
            raise WakelineError(
                f"its elements are nested over {_DEEPEST} deep, so it is no {kind}."
            )

    def end(_: str) -> None:
        closed(tags.pop(), attributes.pop(), "".join(text).strip(), tags)

    def refuse_entity(*_: object) -> None:
        raise WakelineError(
            f"it declares XML entities, which {kind} has no use for. Export it again."
        )

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = text.append, refuse_entity
    with file.open() as stream:
        try:
            parser.Parse(stream.read(_PIECE_BYTES).lstrip(b" \r\n"))
            while piece := stream.read(_PIECE_BYTES):
                parser.Parse(piece)
                if stream.tell() - parser.CurrentByteIndex > _PIECE_BYTES:
                    raise ValueError("a tag is over 4 MB long")  # which expat reads ever again
        except (expat.ExpatError, ValueError, LookupError) as error:
            raise WakelineError(
                f"it cannot be read as {kind} ({error}). Export it again."
            ) from error
    try:
        parser.Parse(b"", True)
    except expat.ExpatError:
        return False
    return True


def sheet_of(table: pl.DataFrame, is_whole: bool, kind: str) -> Sheet:
    table = table.drop(column.name for column in table if not column.count())
    pieces = [table]
    if not is_whole:
        pieces.append(table.tail(1).with_columns(pl.lit("last line cut short").alias("\0")))
    return Sheet(table.columns, lambda: pieces, kind, speed_unit="m/s" if kind == "GPX" else "kn")


def with_vessels(table: pl.DataFrame, track_names: Sequence[str], file: Input) -> pl.DataFrame:
    """Tracks that follow one another are one vessel's, and those sailed at once are a fleet's.

    The column `track` numbers them from 0, and is taken away.
    """
    spans = (
        table.with_columns(time=Clock(None, None).read(table["time"]))
        .group_by("track")
        .agg(start=pl.col("time").min(), end=pl.col("time").max())
        .sort("start")
    )
    if (spans["start"] < spans["end"].cum_max().shift()).any():
        distinct = all(track_names) and len(set(track_names)) == len(track_names)
        stem = Path(file.name).stem
        names = {
            str(n): name if distinct else f"{stem} {n + 1}" for n, name in enumerate(track_names)
        }
        table = table.with_columns(vessel=pl.col("track").replace(names))
    return table.drop("track")
