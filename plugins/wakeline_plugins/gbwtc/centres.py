"""The first centres for a given k, by density weight (section 4.2.1, algorithm 2)."""

import numpy as np
import polars as pl

from wakeline.analysis import Floats, Ints, faster_pam, group_ids
from wakeline_plugins.gbwtc.compare import Comparer
from wakeline_plugins.gbwtc.grid import GridTrips
from wakeline_plugins.gbwtc.parameters import RouteParameters

SAMPLE = 2000

_PAPER_DRAW_DIVISOR = 4
_STARTS = 4
_PURGES = 3
_LONELY = 8  # times the usual distance from a trip to its second neighbour


def densities(grid: GridTrips, count_fixes: bool) -> Floats:
    """Equation 5: the mean load of each trip's cells, in fixes or else in visits."""
    trip = group_ids(grid.offsets)
    visits = pl.DataFrame(
        {"region": grid.region[trip], "x": grid.visits[:, 0], "y": grid.visits[:, 1]}
    )
    weight = pl.col("fixes").sum() if count_fixes else pl.len()
    load = visits.with_columns(fixes=grid.fixes.astype(float)).select(
        weight.over("region", "x", "y")
    )
    return np.bincount(trip, load.to_series().to_numpy()) / np.diff(grid.offsets)


def roulette(
    distances: Floats, density: Floats, k: int, as_published: bool, rng: np.random.Generator
) -> Ints:
    """Equation 11: the densest trip, then draws by share of density plus share of distance.

    Gives fewer than k centres where there are fewer distinct trips.
    """
    centres = [int(density.argmax())]
    nearest = distances[centres[0]]
    while len(centres) < k and (free := nearest > 0).any():
        away = np.where(free, distances[centres[-1]] if as_published else nearest, 0)
        wheel = np.cumsum(density * free / density[free].sum() + away / away.sum(dtype=float))
        draw = rng.random() * wheel[-1] / (_PAPER_DRAW_DIVISOR if as_published else 1)
        centres.append(int(np.searchsorted(wheel, draw, side="right")))
        nearest = np.minimum(nearest, distances[centres[-1]])
    return np.array(centres)


class Seeding:
    """Centres for any k, drawn from one bounded sample of the trips."""

    def __init__(self, comparer: Comparer, params: RouteParameters, largest_k: int) -> None:
        self._as_published = params.centres == "roulette"
        self._seed = comparer.context.seed
        density = densities(comparer.grid, count_fixes=self._as_published)
        drawn = comparer.shuffled[: max(SAMPLE, 5 * largest_k)]
        self.sample = np.union1d(drawn, [density.argmax()])
        self.distances = comparer.square(self.sample)
        self._density = density[self.sample]
        self._context = comparer.context
        self._near = params.tolerance if comparer.relative else np.inf

    def centres(self, k: int, least_trips: int) -> Ints:
        if self._as_published:
            rng = np.random.default_rng(self._seed)
            return self.sample[roulette(self.distances, self._density, k, True, rng)]
        # Odd trips make centres of their own and waste a route. Those that are like no other
        # are left out at once, and those that end in a tiny cluster before the next attempt.
        usual = self._company(k)
        for _ in range(_PURGES):
            distances = self.distances[np.ix_(usual, usual)]
            centres = self._best_swaps(distances, self._density[usual], k)
            cluster = distances[centres].argmin(axis=0)
            odd = np.bincount(cluster)[cluster] < least_trips
            chosen = usual[centres]
            if not odd.any() or (~odd).sum() < k:
                break
            usual = usual[~odd]
        return self.sample[chosen]

    def _company(self, k: int) -> Ints:
        """The sampled trips that have others near them, if those are plenty for k routes."""
        rank = min(2, len(self.sample) - 1)
        apart = np.partition(self.distances, rank, axis=1)[:, rank]
        usual = np.flatnonzero(apart <= max(_LONELY * float(np.median(apart)), self._near))
        return usual if len(usual) >= 4 * k else np.arange(len(apart))

    def _best_swaps(self, distances: Floats, density: Floats, k: int) -> Ints:
        def attempt(start: int) -> Ints:
            rng = np.random.default_rng([self._seed, start])
            return faster_pam(distances, roulette(distances, density, k, False, rng))

        attempts = self._context.threads(attempt, range(_STARTS))
        return min(attempts, key=lambda centres: distances[centres].min(axis=0).sum(dtype=float))
