"""KML: tracks with a time for each position, and points with a time stamp."""

from collections import Counter
from collections.abc import Iterator, Sequence

import polars as pl

from wakeline.errors import NoTracksError, WakelineError
from wakeline.io.columns import recognise
from wakeline.io.header import MAX_COLUMNS
from wakeline.io.inputs import Input
from wakeline.io.options import ReadOptions
from wakeline.io.xml import parse, sheet_of, with_vessels
from wakeline.plugin.contract import Sheet
from wakeline.tracks.filters import Filter


class _Placemarks:
    """Collects the fixes as the parser meets them."""

    def __init__(self) -> None:
        self.fixes: list[dict[str, str]] = []
        self.labels: list[tuple[str, str]] = []
        """For each fix, the names of its placemark and of its folder."""
        self._folder = self._name = ""
        self._data: dict[str, str] = {}
        self._lists: dict[str, list[str]] = {}
        self._values: list[str] = []

    def closed(
        self, tag: str, attributes: dict[str, str], text: str, around: Sequence[str]
    ) -> None:
        parent, name = around[-1] if around else "", attributes.get("name", "")
        match tag, parent:
            case "name", "Folder":
                self._folder = text
            case "name", "Placemark":
                self._name = text
            case "when", "Track" | "TimeStamp" if "Placemark" in around:
                self._lists.setdefault("time", []).append(text)
            case ("coord", "Track") | ("coordinates", "Point"):
                lon, lat, *_ = [*text.replace(",", " ").split(), "", ""]
                self._lists.setdefault("lon", []).append(lon)
                self._lists.setdefault("lat", []).append(lat)
            case "value", _:
                self._values.append(text)
            case "Data" | "SimpleData", _:
                self._data[name], self._values = "".join(self._values) or text, []
            case "SimpleArrayData", _:
                self._lists.setdefault(name, []).extend(self._values)
                self._values = []
            case "Placemark", _:
                self._end_placemark()

    def _end_placemark(self) -> None:
        count = len(self._lists.get("lon", ()))
        lists = {name: values for name, values in self._lists.items() if len(values) == count}
        if "time" in lists or "time" in recognise(list(self._data), {}):
            self.fixes += [
                self._data | {name: values[n] for name, values in lists.items()}
                for n in range(count)
            ]
            self.labels += [(self._name, self._folder)] * count
        self._name, self._data, self._lists = "", {}, {}


def read(file: Input, options: ReadOptions, keep: Filter) -> Iterator[Sheet]:
    marks = _Placemarks()
    is_whole = parse(file, "KML", marks.closed)
    names = list(dict.fromkeys(name for fix in marks.fixes for name in fix))
    if not names:
        raise NoTracksError("it has no tracks or points with times. Plain lines carry none.")
    if len(names) > MAX_COLUMNS:
        raise WakelineError(f"its placemarks have over {MAX_COLUMNS:,} properties.")
    table = pl.DataFrame(marks.fixes, dict.fromkeys(names, pl.String))
    if "time" in names and "vessel" not in recognise(names, options.columns):
        # A point's name is often its number or its time, and then its folder is the track.
        uses = Counter(marks.labels)
        labels = [name if uses[name, folder] > 1 else folder for name, folder in marks.labels]
        numbers = {label: str(n) for n, label in enumerate(dict.fromkeys(labels))}
        table = table.with_columns(track=pl.Series([numbers[label] for label in labels]))
        table = with_vessels(table, list(numbers), file)
    yield sheet_of(table, is_whole, "KML")
