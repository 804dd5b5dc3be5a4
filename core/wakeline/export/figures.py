"""Maps and charts as PNG, SVG and PDF."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, FontProperties, fontManager
from matplotlib.text import Text
from noto_cjk_sans_otc import FONT_PATH
from PIL import Image

from wakeline.export.map_figure import MapSheet, map_sheet
from wakeline.export.plot_figure import chart_figure
from wakeline.export.subject import Subject
from wakeline.progress import Progress, within
from wakeline.render.map.legend import legend_of

# Users' text is never mathematics, and the same result gives the same files.
_STYLE: Any = {
    "text.parse_math": False,
    "svg.hashsalt": "wakeline",
    "svg.fonttype": "none",
}
_METADATA = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_FIRST_ASIAN = "\u2e80"
_NOT_XML = bytes(set(range(32)) - set(b"\t\n\r"))
_PNG_LEVEL = 3


class Drawn(NamedTuple):
    name: str
    title: str
    figure: Callable[[], Figure | MapSheet]


def maps_drawn(subject: Subject, progress: Progress) -> list[Drawn]:
    """The view asked for or else all the tracks, and their busiest waters where those are small."""
    if subject.lack(["positions"]):
        return []
    scene, _ = subject.drawn(progress)
    maps = [("map", subject.heading, subject.view or scene.view)]
    if not subject.view and scene.busy_view != scene.view:
        maps.append(("map_detail", "The busiest waters", scene.busy_view))
    return [
        Drawn(name, title, partial(map_sheet, subject, view, title, progress))
        for name, title, view in maps
    ]


def charts_drawn(subject: Subject) -> list[Drawn]:
    legend = legend_of(subject.findings)
    return [Drawn(c.name, c.title, partial(chart_figure, c, legend)) for c in subject.plots]


def rendered(subject: Subject, drawn: Drawn, kind: str) -> bytes:
    """A figure is laid out once, and its PNG made once, however many formats hold it."""
    key = (drawn.name, drawn.title)
    with styled():
        return subject.once((key, kind), lambda: _saved(subject.once(key, drawn.figure), kind))


def write_overview(subject: Subject, folder: Path, progress: Progress) -> None:
    _write(subject, maps_drawn(subject, progress), ("png", "svg"), folder, progress)


def write_charts(subject: Subject, folder: Path, progress: Progress) -> None:
    _write(subject, _chosen_charts(subject), ("png", "svg"), folder, progress)


def write_chart_pdfs(subject: Subject, folder: Path, progress: Progress) -> None:
    _write(subject, _chosen_charts(subject), ("pdf",), folder, progress)


def _write_print(kind: str, subject: Subject, folder: Path, progress: Progress) -> None:
    view = subject.view or subject.drawn(within(progress, 0, 0.3))[0].busy_view
    sheet = partial(map_sheet, subject, view, subject.heading, progress, subject.paper)
    _write(subject, [Drawn(f"map_{subject.paper}", "", sheet)], (kind,), folder, progress)


write_png, write_svg, write_pdf = (partial(_write_print, kind) for kind in ("png", "svg", "pdf"))


def _chosen_charts(subject: Subject) -> list[Drawn]:
    return [c for c in charts_drawn(subject) if subject.charts is None or c.name in subject.charts]


def _write(
    subject: Subject, figures: list[Drawn], kinds: tuple[str, ...], folder: Path, progress: Progress
) -> None:
    for n, drawn in enumerate(figures):
        for kind in kinds:
            progress(n / len(figures), drawn.title)
            (folder / f"{drawn.name}.{kind}").write_bytes(rendered(subject, drawn, kind))


@cache
def _east_asian_font() -> str:
    """Matplotlib's own font has no Chinese, Japanese or Korean, and not every system has one."""
    fontManager.addfont(str(FONT_PATH))
    name = FontProperties(fname=str(FONT_PATH)).get_name()
    fontManager.ttflist.append(
        FontEntry(str(FONT_PATH), name=name, weight=700, size="scalable")
    )  # it has no bold
    return name


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context({**_STYLE, "font.family": ["sans-serif", _east_asian_font()]}):
        yield


def _saved(drawn: Figure | MapSheet, kind: str) -> bytes:
    figure, file = drawn if isinstance(drawn, Figure) else drawn.figure, io.BytesIO()
    if kind != "png":
        # The East Asian font is no TrueType, and must not be embedded in a PDF as one.
        is_asian = any(
            max(text.get_text(), default="") >= _FIRST_ASIAN for text in figure.findobj(Text)
        )
        with matplotlib.rc_context({"pdf.fonttype": 3 if is_asian else 42}):
            figure.savefig(file, format=kind, metadata=_METADATA[kind])
    elif isinstance(drawn, MapSheet):
        image: Image.Image = drawn.image()
        image.save(file, "PNG", compress_level=_PNG_LEVEL, dpi=(figure.dpi, figure.dpi))
    else:
        figure.savefig(file, format=kind, pil_kwargs={"compress_level": _PNG_LEVEL})
    return file.getvalue().translate(None, _NOT_XML) if kind == "svg" else file.getvalue()
