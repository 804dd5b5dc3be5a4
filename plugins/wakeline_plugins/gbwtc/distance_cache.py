"""The distances within each route, kept from round to round, as few of its members change."""

import numpy as np

from wakeline.analysis import Floats, Ints
from wakeline_plugins.gbwtc.compare import Comparer


class DistanceCache:
    def __init__(self, comparer: Comparer) -> None:
        self._comparer = comparer
        self._squares: list[Floats] = []
        self._route = np.full(len(comparer.grid), -1)
        """For each trip, the square of the last round that holds it."""
        self._place = np.zeros(len(comparer.grid), np.int64)

    def of(self, members: list[Ints]) -> list[Floats]:
        """Each route's members against each other. The first of them is its centre."""
        self._squares = self._comparer.context.threads(self._square, members)
        self._route[:] = -1
        for route, trips in enumerate(members):
            self._route[trips], self._place[trips] = route, np.arange(len(trips))
        return self._squares

    def _square(self, trips: Ints) -> Floats:
        route = self._route[trips[0]]
        if route < 0:
            return self._comparer.block(trips, trips)
        new = self._route[trips] != route
        places = np.where(new, 0, self._place[trips])
        square: Floats = self._squares[route].take(places, axis=0).take(places, axis=1)
        if new.any():
            square[new] = self._comparer.block(trips[new], trips)
            square[:, new] = square[new].T
        return square
