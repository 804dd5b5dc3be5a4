"""Which line lies under the pointer."""

from collections.abc import Collection

import numpy as np

from wakeline.arrays import rows_of
from wakeline.chart.drawing import Drawing
from wakeline.chart.scene import Scene


def pick(
    scene: Scene, x: float, y: float, reach: float, hidden: Collection[int | str] = ()
) -> tuple[Drawing, int] | None:
    """The nearest line within `reach`, as its drawing and row. A bold line counts by its edge."""
    best, found = reach, None
    for drawing in reversed(scene.drawings):
        if drawing.kind == "areas" or drawing.name in hidden or not drawing.rows["about"].count():
            continue
        west, south, east, north = drawing.bounds
        shown = ~np.isin(
            drawing.rows["cluster"].to_numpy(), [h for h in hidden if isinstance(h, int)]
        )
        near = (
            (west - reach <= x) & (x <= east + reach) & (south - reach <= y) & (y <= north + reach)
        )
        pieces = np.flatnonzero(near & shown[drawing.feature])
        if not len(pieces):
            continue
        counts = np.diff(drawing.offsets)[pieces]
        piece = np.repeat(pieces, counts)
        rows = rows_of(drawing.offsets[pieces], counts)
        points = drawing.xy.view(complex)[:, 0]
        offset = complex(x, y) - points[rows]
        leg = points[np.minimum(rows + 1, drawing.offsets[piece + 1] - 1)] - points[rows]
        along = np.clip((offset * leg.conj()).real / (np.abs(leg) ** 2 + 1e-30), 0, 1)
        distance = np.abs(offset - along * leg) - (reach / 2 if drawing.role == "main" else 0)
        if distance.min() < best:
            best, found = distance.min(), (drawing, int(drawing.feature[piece[distance.argmin()]]))
    return found
