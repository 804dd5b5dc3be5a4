"""A part's trips a few at a time: the places between fixes can far outnumber the fixes."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from wakeline import Tracks
from wakeline.analysis import Ints, Paths, runs_of

_PLACES = 100_000


def batches(tracks: Tracks, trips: pl.DataFrame, places: Ints) -> Iterator[tuple[slice, Paths]]:
    """The rows and paths of each batch, given each trip's places. No trips are one empty batch."""
    cuts = runs_of(np.cumsum(places) // _PLACES).tolist() if len(places) else [0, 0]
    for start, stop in pairwise(cuts):
        yield slice(start, stop), Paths.of(tracks, trips[start:stop])
