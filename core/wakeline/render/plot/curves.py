"""Speed, course and acceleration of some stretches of track, as curves against time."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.arrays import Flags, Floats
from wakeline.geo.geodesy import KNOT_MS
from wakeline.tracks.model import Tracks, seconds_of


@dataclass(frozen=True, eq=False)
class Curves:
    fixes: pl.DataFrame
    seconds: Floats
    joined: Flags
    """Which fixes are joined to the next: all but the last of each span."""

    @staticmethod
    def of(tracks: Tracks, spans: pl.DataFrame) -> "Curves":
        fixes, offsets = tracks.gather(spans)
        joined = np.ones(fixes.height, bool)
        joined[offsets[1:][np.diff(offsets) > 0] - 1] = False
        return Curves(fixes, seconds_of(fixes), joined)

    def speed_kn(self) -> tuple[Floats, Flags]:
        return self.line(self.fixes["sog"].to_numpy())

    def course_deg(self) -> tuple[Floats, Flags]:
        """It breaks where the course passes through north."""
        course, joined = self.line(self.fixes["cog"].to_numpy())
        return course, joined & (np.abs(np.diff(course, append=np.nan)) < 180)

    def acceleration_ms2(self) -> tuple[Floats, Flags]:
        """The change of speed from the fix before to the fix after."""
        here = np.arange(len(self.seconds))
        before, after = here - np.roll(self.joined, 1), here + self.joined
        speed, elapsed = self.fixes["sog"].to_numpy(), self.seconds[after] - self.seconds[before]
        change = (speed[after] - speed[before]) * KNOT_MS
        return self.line(change / np.where(elapsed > 0, elapsed, np.nan))

    def line(self, values: Floats) -> tuple[Floats, Flags]:
        known = np.isfinite(values)
        return values, self.joined & known & np.roll(known, -1)
