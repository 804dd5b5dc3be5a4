from datetime import timedelta

import polars as pl
import pytest

import wakeline
from tests.simulated import along, track
from wakeline import WakelineError

ROWS = track(along([(0, 0), (3000, 0)], 11), vessel="257000001")
TIME = pl.col("time")


@pytest.mark.parametrize(
    "change",
    [
        [TIME.dt.convert_time_zone("America/New_York")],
        [TIME.dt.replace_time_zone(None).dt.cast_time_unit("ns")],
        [TIME.dt.epoch("ms")],
        [TIME.dt.date().alias("date"), TIME.dt.time()],
        [pl.col("vessel").cast(pl.Float64)],
        [pl.col("vessel").cast(pl.Categorical), pl.col("lon", "lat").cast(pl.Decimal(18, 10))],
        [
            pl.lit(b"\xff").alias("geometry"),
            pl.concat_list("lon").alias("list"),
            pl.lit(timedelta(1)).alias("lag"),
        ],
        [pl.lit(None).alias(name) for name in ("sog", "name", "trip", "ship_type")],
    ],
    ids=[
        "zone",
        "no zone",
        "epoch",
        "date and time",
        "float ids",
        "decimals",
        "odd columns",
        "empty columns",
    ],
)
def test_any_column_types_give_the_same_fixes(read, change):
    fleet = read(ROWS.with_columns(change))
    assert fleet.load().fixes["time"].to_list() == ROWS["time"].to_list()
    assert fleet.load().fixes["lon"].to_list() == pytest.approx(ROWS["lon"].to_list(), abs=1e-9)
    assert fleet.trips.select("vessel", "fixes").rows() == [("257000001", 11)]


def test_damaged_and_empty_files_are_refused(save):
    whole = save(ROWS, name="day[1].parquet")
    assert wakeline.read(whole).report.rows_kept == 11
    with pytest.raises(WakelineError, match="cannot be read as Parquet"):
        wakeline.read(save(whole.read_bytes()[:-30], name="cut.parquet"))
    with pytest.raises(WakelineError, match="no rows"):
        wakeline.read(save(ROWS.clear()))
