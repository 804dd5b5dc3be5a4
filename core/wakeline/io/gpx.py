"""GPX tracks. Waypoints and routes are plans, and no fixes."""

from collections.abc import Iterator, Sequence

import polars as pl

from wakeline.errors import NoTracksError, WakelineError
from wakeline.io.inputs import Input
from wakeline.io.options import ReadOptions
from wakeline.io.xml import parse, sheet_of, with_vessels
from wakeline.plugin.contract import Sheet
from wakeline.tracks.filters import Filter

_FIELDS = ("time", "lat", "lon", "speed", "course")


class _Points:
    """Collects the track points as the parser meets them."""

    def __init__(self) -> None:
        self.columns: dict[str, list[str | None]] = {name: [] for name in (*_FIELDS, "track")}
        self.track_names, self._track = [""], "0"
        self._point: dict[str, str] = {}

    def closed(
        self, tag: str, attributes: dict[str, str], text: str, around: Sequence[str]
    ) -> None:
        if tag == "trkpt":
            point = self._point | attributes
            point["track"] = self._track
            for name, column in self.columns.items():
                column.append(point.get(name))
            self._point = {}
        elif tag in _FIELDS and "trkpt" in around:
            self._point.setdefault(tag, text)
        elif tag == "name" and around[-1:] == ["trk"]:
            self.track_names[-1] = text
        elif tag == "trk":
            self._track = str(len(self.track_names))
            self.track_names.append("")


def read(file: Input, options: ReadOptions, keep: Filter) -> Iterator[Sheet]:
    points = _Points()
    is_whole = parse(file, "GPX", points.closed)
    table = pl.DataFrame(points.columns, dict.fromkeys(points.columns, pl.String))
    if table.is_empty():
        raise NoTracksError("it has no track points. Waypoints and routes are not read.")
    if not table["time"].count():
        raise WakelineError("its track points have no times. Export the track with its times.")
    names = points.track_names[: int(table["track"][-1]) + 1]
    yield sheet_of(with_vessels(table, names, file), is_whole, "GPX")
