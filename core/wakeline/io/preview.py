"""A first look at a file, for a window that asks how to read it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from wakeline.clean import values
from wakeline.errors import AmbiguityError, NoTracksError
from wakeline.io.columns import layout_of, looks_like_tracks
from wakeline.io.contents import fields_of
from wakeline.io.dispatch import FileSection, sections_of
from wakeline.io.inputs import concerning, files_in, inputs_of
from wakeline.io.options import Answers, ReadOptions
from wakeline.plugin.contract import Sheet
from wakeline.plugin.registry import Registry
from wakeline.tracks.filters import Filter

_ROWS = 50


@dataclass(frozen=True, eq=False)
class Preview:
    place: str
    options: ReadOptions
    """Those in force for this table, with any answers about its header."""
    key: str = ""
    layout: str = ""
    header: Sequence[str] = ()
    """Empty where the file is no table, and so has no columns to choose."""
    rows: Sequence[Sequence[str]] = field(default_factory=list)
    sample: pl.DataFrame = field(default_factory=pl.DataFrame)

    def fields(self, chosen: Mapping[str, str | int]) -> dict[str, int]:
        """Each field's column, as reading with these choices would find it."""
        return fields_of(self.header, chosen, self.sample)


def preview(
    paths: Sequence[Path],
    options: ReadOptions,
    answers: Answers,
    registry: Registry,
    place: str = "",
) -> Preview:
    """The table at `place`, or else the first that looks like tracks, or else the first."""
    first = None
    for seen in _previews(paths, options, answers, registry, place):
        is_tracks = not seen.header or looks_like_tracks(seen.header, seen.options.columns)
        if seen.place == place if place else is_tracks:
            return seen
        first = first or seen
    if first is None:
        raise NoTracksError(f"{paths[0]}: it holds nothing that Wakeline can read.")
    return first


def _previews(
    paths: Sequence[Path], options: ReadOptions, answers: Answers, registry: Registry, place: str
) -> Iterator[Preview]:
    for path in (file for given in paths for file in files_in(given)):
        for file in inputs_of(path, registry):
            if place and not place.startswith(file.place):
                continue
            with concerning(file.place), suppress(NoTracksError):
                try:
                    yield from map(_seen, sections_of(file, options, answers, Filter(), registry))
                except AmbiguityError:  # from a log, whose dates are in doubt
                    yield Preview(file.place, options)


def _seen(part: FileSection) -> Preview:
    if not isinstance(sheet := part.content, Sheet):
        return Preview(part.place, part.options, layout=next(iter(sheet)).layout)
    rows: list[tuple[str, ...]] = []
    sample = pl.DataFrame()
    with suppress(AmbiguityError):  # about the encoding: then there is only the header to show
        sample = next(iter(sheet.rows()), sample)
        top = sample.head(_ROWS)[:, : len(sheet.header)]
        cells = [c.cast(pl.String) if values.is_plain(c) else c.clear(len(c)) for c in top]
        rows = [tuple(cell or "" for cell in row) for row in pl.DataFrame(cells).rows()]
    layout = layout_of(sheet.header)
    name = layout.name if layout else sheet.kind
    return Preview(part.place, part.options, part.key, name, sheet.header, rows, sample)
