"""Vessels on the map: their symbols and trails in playback, and the time series' marker."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from wakeline.arrays import Floats, Ints, group_ids
from wakeline.formatting import WHO
from wakeline.render import palette
from wakeline.render.map.layers import STOPS, RenderedLayer
from wakeline.render.map.playback import Moment
from wakeline.tracks.geometries import span_geometries
from wakeline.tracks.model import TIME
from wakeline_app.desktop.map.screen import Screen
from wakeline_app.desktop.model.run_view import RunView
from wakeline_app.desktop.theme import tint

# As a chart plotter has them: a pointed hull under way, and a diamond at rest.
_HULL = np.array([9, -6 + 4.5j, -3.5, -6 - 4.5j, 9])
_DIAMOND = np.array([3.5, 3.5j, -3.5, -3.5j, 3.5])
_UNDER_WAY_KN = 0.5
_MAX_SMOOTH = 400
_MAX_NAMED = 25


def draw_playback(screen: Screen, run_view: RunView, moment: Moment) -> None:
    painter, offsets = screen.painter, moment.trails.offsets
    trails = screen.pixels(run_view.scene.project(moment.trails))
    at = trails[offsets[1:] - 1]
    seen = ((at > -50) & (at < (screen.rect.width() + 50, screen.rect.height() + 50))).all(axis=1)
    fixes, crafts = run_view.tracks.fixes, run_view.tracks.tracks[moment.crafts]
    speed, course = (fixes[name].gather(moment.fix).to_numpy() for name in ("sog", "cog"))
    moving = (speed >= _UNDER_WAY_KN) & ~np.isnan(course)
    turn = np.exp(1j * np.radians(np.nan_to_num(course) - 90))[:, None]
    symbols = (at @ [1, 1j])[:, None] + np.where(moving[:, None], _HULL * turn, _DIAMOND)
    owners, kinds = group_ids(offsets), crafts["ship_type"].to_numpy()
    painter.save()
    painter.setRenderHint(
        QPainter.RenderHint.Antialiasing, is_sparse := bool(seen.sum() <= _MAX_SMOOTH)
    )
    for kind in np.unique(kinds[seen]):
        colour = screen.scheme.line(palette.TYPE_COLOURS.get(kind, palette.MUTED))
        own = seen & (kinds == kind)
        trailing = (own & moving)[owners]
        painter.strokePath(_path(trails[trailing], owners[trailing]), QPen(tint(colour, 200), 1))
        corners = symbols[own].reshape(-1, 1).view(float)
        hulls = _path(corners, np.arange(len(corners)) // len(_HULL))
        hulls.setFillRule(Qt.FillRule.WindingFill)
        painter.fillPath(hulls, QColor(colour))
        if is_sparse:
            painter.strokePath(hulls, QPen(QColor(screen.scheme.paper), 0.8))
    painter.restore()
    if (named := seen & moving).sum() <= _MAX_NAMED:
        painter.setPen(QColor(screen.scheme.ink))
        names = crafts.filter(named).select(WHO).to_series()
        taken: list[QRectF] = []
        for (x, y), name in zip(at[named], names, strict=True):
            box = painter.boundingRect(
                QRectF(x + 10, y - 7, 0, 0), Qt.TextFlag.TextSingleLine, name
            )
            if not any(map(box.intersects, taken)):
                taken.append(box)
                painter.drawText(box, Qt.TextFlag.TextSingleLine, name)


def symbols_of(run_view: RunView, moment: Moment) -> RenderedLayer:
    """The vessels as points, for the pointer to find."""
    crafts = run_view.tracks.tracks[moment.crafts]
    rows = crafts.with_columns(about=WHO, cluster=-1)
    xy, each = run_view.scene.project(moment.trails), np.arange(rows.height + 1)
    at = xy[moment.trails.offsets[1:] - 1]
    return RenderedLayer(STOPS, "", STOPS, "points", rows, at, each, each[:-1], 1, fix=moment.fix)


def markers_at(run_view: RunView, spans: pl.DataFrame, seconds: Sequence[float]) -> Floats:
    """Where the vessels of these spans are: at one time for all, or at one for each."""
    times = pl.Series(np.rint(np.multiply(seconds, 1e6)).astype(np.int64)).cast(TIME)
    now = pl.col("now")
    timed = (
        spans.head(len(times)).with_columns(now=times)
        if len(times) > 1
        else spans.with_columns(now=times[0])
    )
    running = timed.filter(now.is_between("start", "end"))
    pieces = span_geometries(running.with_columns(start=now, end=now), run_view.tracks)
    return run_view.scene.project(pieces)[pieces.offsets[:-1]]


def draw_markers(screen: Screen, xy: Floats) -> None:
    screen.painter.setPen(QPen(QColor(screen.scheme.paper), 2))
    screen.painter.setBrush(QColor(screen.scheme.line(palette.CLUSTERS[0])))
    for x, y in screen.pixels(xy):
        screen.painter.drawEllipse(QPointF(x, y), 7, 7)


def _path(pixels: Floats, owners: Ints) -> "pg.QtGui.QPainterPath":
    joined = np.diff(owners, append=-1) == 0
    return pg.arrayToQPath(pixels[:, 0], pixels[:, 1], joined)
