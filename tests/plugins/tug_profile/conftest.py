import io

import numpy as np
import polars as pl
import pytest

import wakeline
from tests.simulated import START

QUICK = {"moves": 15_000, "runs": 1, "whales": 10, "iterations": 10}


@pytest.fixture(scope="session")
def log():
    """A speed log's rows. NaN is a reading that was never made."""

    def rows(speed_kn, step_s=1, vessel="a", **columns):
        milliseconds = np.arange(len(speed_kn)) * round(1000 * step_s)
        table = pl.DataFrame({"speed_kn": np.asarray(speed_kn, float), **columns})
        time = pl.lit(START) + pl.duration(milliseconds=pl.lit(milliseconds))
        table = table.with_columns(vessel=pl.lit(vessel), time=time)
        return table.filter(pl.col("speed_kn").is_not_nan())

    return rows


@pytest.fixture(scope="session")
def jobs():
    """Speeds at 1 Hz: for each peak, 200 s at rest, 100 s up, 300 s steady and 100 s down."""

    def speeds(*peaks_kn):
        shape = np.interp(np.arange(700), [200, 300, 600, 700], [0, 1, 1, 0])
        return np.concatenate([*(peak * shape for peak in peaks_kn), np.zeros(200)])

    return speeds


@pytest.fixture(scope="session")
def profile(read):
    """A quick run on these rows."""

    def run(*rows, **settings):
        return wakeline.run("tug-profile", read(*rows), **{**QUICK, "duration_s": 600, **settings})

    return run


@pytest.fixture(scope="session")
def source_of():
    return lambda result: pl.read_parquet(io.BytesIO(result.files["source.parquet"]))
