"""What cleaning changed in each fix, in one small column, so that it can be undone.

A project cleans the fixes around a new file again. For that it needs the speeds and courses as the
vessel reported them.
"""

import numpy as np
import polars as pl

from wakeline.arrays import Ints
from wakeline.tracks.model import CLEANING_FLAGS

DERIVED_SPEED, DERIVED_COURSE, COARSE = 1, 2, 4
_STUCK_UNIT = 16  # the bits from here up hold a stuck speed: 1 more than its tenths of a knot


def cleaning_flags(rows: pl.DataFrame, stuck: Ints) -> pl.Series:
    """`rows` hold what was reported, and `stuck` are those whose speed will be replaced."""
    flags = np.zeros(rows.height, np.uint16)
    for flag, marked in (
        (DERIVED_SPEED, rows["sog"].is_null()),
        (DERIVED_COURSE, rows["cog"].is_null()),
        (COARSE, rows["coarse"].fill_null(False)),
    ):
        if marked.any():
            flags |= marked.to_numpy() * np.uint16(flag)
    tenths = (rows["sog"].gather(stuck) * 10).round().to_numpy().astype(np.uint16)
    flags[stuck] |= DERIVED_SPEED + _STUCK_UNIT * (tenths + 1)
    return pl.Series(CLEANING_FLAGS, flags)


def as_reported() -> list[pl.Expr]:
    """The columns `sog`, `cog` and `coarse` as they were before cleaning."""
    flags = pl.col(CLEANING_FLAGS)
    stuck_kn = pl.when(flags >= _STUCK_UNIT).then((flags // _STUCK_UNIT - 1) / 10)
    return [
        pl.when((flags & DERIVED_SPEED) == 0).then("sog").otherwise(stuck_kn),
        pl.when((flags & DERIVED_COURSE) == 0).then("cog"),
        ((flags & COARSE) > 0).alias("coarse"),
    ]
