"""Tables in memory are read as their files are."""

from types import SimpleNamespace

import geopandas
import pandas
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import wakeline
from tests.simulated import passages
from wakeline import WakelineError

ROWS = passages(each=3).drop("trip", "label")


def points(rows):
    table = rows.drop("lon", "lat").to_pandas()
    return geopandas.GeoDataFrame(
        table, geometry=geopandas.points_from_xy(rows["lon"], rows["lat"]), crs=4326
    )


class Collection:
    """The part of MovingPandas' `TrajectoryCollection` that is used. It drops the time zone."""

    trajectories = (SimpleNamespace(speed_col_name="speed"),)  # as after `add_speed`

    def to_point_gdf(self):
        rows = ROWS.rename({"vessel": "traj_id"}).with_columns(
            pl.col("time").dt.replace_time_zone(None)
        )
        return points(rows).set_index("time").assign(speed=0.1)

    def get_traj_id_col(self):
        return "traj_id"


@pytest.mark.parametrize(
    "frame",
    [
        ROWS,
        ROWS.lazy(),
        ROWS.to_pandas(),
        ROWS.with_columns(pl.col("time").dt.convert_time_zone("Asia/Seoul")).to_pandas(),
        ROWS.to_pandas().set_index(["vessel", "time"]),
        ROWS.to_pandas().set_index("time").rename_axis(None),
        ROWS.to_pandas().assign(remark=pandas.Series([1, "a", None] * 60)),
        points(ROWS).to_crs(32625),
        Collection(),
    ],
)
def test_a_frame_gives_what_its_file_gives(frame, read):
    fleet, plain = wakeline.read(frame), read(ROWS)
    names = "track", "time", "lon", "lat"
    assert_frame_equal(
        fleet.load().fixes[names], plain.load().fixes[names], abs_tol=1e-8, rel_tol=0
    )
    assert fleet.trips["vessel", "start", "end"].equals(plain.trips["vessel", "start", "end"])
    assert [source.name for source in fleet.report.sources] == ["data frame"]


def test_an_error_names_the_frame_and_pythons_argument():
    with pytest.raises(WakelineError, match=r"^data frame: no latitude.*`columns=\{'lat'"):
        wakeline.read(ROWS.rename({"lat": "up"}))
    assert wakeline.read(ROWS.rename({"lat": "up"}), columns={"lat": "up"}).trips.height == 9
