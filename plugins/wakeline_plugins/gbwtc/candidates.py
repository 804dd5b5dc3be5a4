"""Finding the trips that are worth comparing, by a few points of each."""

import numpy as np
from scipy.spatial import KDTree

from wakeline.analysis import Floats, Ints

_STATIONS = [0, 2, 5, 7]  # of an outline
_LEAF = 32


class Sketches:
    """Some trips' outlines, to search. Answers are places among these trips."""

    def __init__(self, outlines: Floats, either_way: bool) -> None:
        self._count = len(outlines)
        sketches = _sketches_of(outlines)
        if either_way:
            sketches = np.concatenate((sketches, _sketches_of(outlines[:, ::-1])))
        # A trip's points move together, so cuts along the principal axes halve a search.
        self._middle = sketches.mean(axis=0)
        centred = sketches - self._middle
        self._axes = np.linalg.eigh(np.einsum("ni,nj->ij", centred, centred))[1]
        self._tree = KDTree(self._turned(sketches), _LEAF, balanced_tree=False)

    def nearest(self, outlines: Floats, count: int) -> Ints:
        """For each outline, up to `count` trips, the nearest first."""
        ranks = range(1, min(count, self._count) + 1)
        places: Ints = self._tree.query(self._turned(_sketches_of(outlines)), ranks)[1]
        return places % self._count

    def within(self, outline: Floats, reach_m: float) -> Ints:
        """The trips near one outline. Where direction is ignored, one may come twice."""
        sketch = self._turned(_sketches_of(outline[None]))[0]
        return np.array(self._tree.query_ball_point(sketch, reach_m), np.int64) % self._count

    def _turned(self, sketches: Floats) -> Floats:
        turned: Floats = np.einsum("ni,ij->nj", sketches - self._middle, self._axes)
        return turned


def _sketches_of(outlines: Floats) -> Floats:
    """A few coordinates a trip, which are close for trips that are close."""
    return outlines[:, _STATIONS].reshape(len(outlines), -1)
