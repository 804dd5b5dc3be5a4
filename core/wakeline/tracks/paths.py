"""Many stretches of track as paths through space, sampled by distance sailed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from wakeline.arrays import Flags, Floats, Ints, group_ids, index_in_group, offsets_of
from wakeline.geo.geodesy import distance_m, to_ecef
from wakeline.tracks.model import Tracks, seconds_of


@dataclass(frozen=True, eq=False)
class Paths:
    """Paths end to end: path `i` is rows `offsets[i]` to `offsets[i + 1]`."""

    points: Floats
    seconds: Floats
    speed_kn: Floats
    offsets: Ints

    @staticmethod
    def of(tracks: Tracks, spans: pl.DataFrame) -> "Paths":
        fixes, offsets = tracks.gather(spans)
        points = to_ecef(fixes["lon"].to_numpy(), fixes["lat"].to_numpy())
        seconds = seconds_of(fixes)
        return Paths(points, seconds, fixes["sog"].to_numpy(), offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def keeping(self, kept: Flags) -> "Paths":
        offsets = offsets_of(kept)[self.offsets]
        return Paths(self.points[kept], self.seconds[kept], self.speed_kn[kept], offsets)

    @cached_property
    def sailed_m(self) -> Floats:
        """A log reading for each row. It steps by a metre from one path to the next."""
        legs = np.zeros(len(self.points))
        legs[1:] = distance_m(self.points[:-1], self.points[1:])
        legs[self.offsets[:-1]] = 1
        return np.cumsum(legs)

    @cached_property
    def lengths_m(self) -> Floats:
        return self.sailed_m[self.offsets[1:] - 1] - self.sailed_m[self.offsets[:-1]]

    def stations(self, counts: Ints | int) -> "Paths":
        """Each path at so many evenly spaced places, its two ends among them."""
        if not len(self):
            return self
        each = np.broadcast_to(counts, len(self))
        offsets = offsets_of(each)
        owner = group_ids(offsets)
        spacing = self.lengths_m / np.maximum(each - 1, 1)
        log = self.sailed_m[self.offsets[:-1]][owner]
        log += index_in_group(offsets) * spacing[owner]
        place = np.interp(log, self.sailed_m, np.arange(len(self.points)))
        place = np.clip(place, self.offsets[owner], self.offsets[owner + 1] - 1)
        before, after = np.floor(place).astype(np.int64), np.ceil(place).astype(np.int64)
        part = place - before

        def between(values: Floats, part: Floats) -> Floats:
            start, change = values.take(before, axis=0), values.take(after, axis=0)
            change -= start
            change *= part
            change += start
            return change

        points = between(self.points, part[:, None])
        return Paths(points, between(self.seconds, part), between(self.speed_kn, part), offsets)


def runs_backwards(stations: Floats, reference: Floats) -> Flags:
    """Whether a path's evenly spaced points lie nearer to the reference's when reversed."""
    forwards = ((stations - reference) ** 2).sum(axis=(-2, -1))
    backwards = ((stations[..., ::-1, :] - reference) ** 2).sum(axis=(-2, -1))
    return np.asarray(backwards < forwards)
