"""The files for other programs."""

import io

import numpy as np
import polars as pl

from wakeline.arrays import owners_of
from wakeline.tracks.geodesy import KNOT_MS
from wakeline_plugins.tug_profile.filters import DECIMALS
from wakeline_plugins.tug_profile.findings import Findings


def source_parquet(found: Findings) -> bytes:
    """The cleaned 1 Hz series that the profile was scored against."""
    segment = owners_of(found.source.offsets)
    vessel = found.source.segments["vessel"].gather(segment)
    rows = pl.DataFrame(
        {"vessel": vessel, "segment": segment + 1, "speed_kn": found.source.speed_kn}
    )
    rows.write_parquet(buffer := io.BytesIO(), compression="snappy")
    return buffer.getvalue()


def cycle(found: Findings) -> bytes:
    """The profile as a FASTSim drive cycle."""
    speed_ms = found.profile.speed_kn * KNOT_MS
    rows = pl.DataFrame({"cycSecs": np.arange(len(speed_ms)), "cycMps": speed_ms, "cycGrade": 0})
    return rows.write_csv(float_precision=DECIMALS).encode()
