"""The files for other programs."""

import io

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from wakeline.analysis import group_ids
from wakeline.geo import KNOT_MS
from wakeline_plugins.tug_profile.filters import DECIMALS
from wakeline_plugins.tug_profile.findings import Findings
from wakeline_plugins.tug_profile.reference_data import batches_of


def source_parquet(found: Findings) -> bytes:
    """The cleaned 1 Hz series that the profile was scored against."""
    source, buffer = found.source, io.BytesIO()
    vessels = source.segments["vessel"].to_arrow()
    schema = pa.schema({"vessel": vessels.type, "segment": pa.int64(), "speed_kn": pa.float64()})
    with pq.ParquetWriter(buffer, schema, use_dictionary=["vessel", "segment"]) as writer:
        for first, rows, offsets in batches_of(source.offsets):
            segment = first + group_ids(offsets)
            columns = [vessels.take(segment), segment + 1, source.speed_kn[rows]]
            writer.write_table(pa.table(columns, schema=schema))
    return buffer.getvalue()


def cycle(found: Findings) -> bytes:
    """The profile as a FASTSim drive cycle."""
    speed_ms = found.profile.speed_kn * KNOT_MS
    rows = pl.DataFrame({"cycSecs": np.arange(len(speed_ms)), "cycMps": speed_ms, "cycGrade": 0})
    return rows.write_csv(float_precision=DECIMALS).encode()
