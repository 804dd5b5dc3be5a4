"""The invented files of `cases/`, each a fault that users of other tools have reported."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from tests.simulated import GEOD

FOLDER = Path(__file__).parent / "cases"
CASES = json.loads((FOLDER / "expected.json").read_bytes())


def figures(rows):
    trips = rows.drop_nulls("trip").partition_by("vessel", "trip")
    gaps = [trip["time"].str.to_datetime(time_zone="UTC").diff().max() for trip in trips]
    steps = [max(GEOD.line_lengths(trip["lon"], trip["lat"])) / 1000 for trip in trips]
    placed = rows.drop_nulls("lon")
    return {
        "rows": rows.height,
        "vessels": rows["vessel"].n_unique(),
        "trips": len(trips),
        "first_time": rows["time"].min()[:19] + "Z",
        "last_time": rows["time"].max()[:19] + "Z",
        "bbox": [
            f(placed[c].to_numpy()) for f in (np.min, np.max) for c in ("lon", "lat") if len(placed)
        ],
        "rows_without_sog": rows["sog"].null_count(),
        "sog_max": rows["sog"].max(),
        "sog_median": rows["sog"].median(),
        "cog_median": rows["cog"].median(),
        "max_step_km_within_trip": max(steps, default=0),
        "max_gap_s_within_trip": max((gap.total_seconds() for gap in gaps), default=0),
        "ship_types": dict(rows.select("vessel", "ship_type").iter_rows()),
        "names": dict(rows.select("vessel", pl.col("name").fill_null("")).iter_rows()),
    }


@pytest.mark.parametrize("case", CASES, ids=lambda case: " ".join(case["files"] + case["flags"]))
def test_case(command, tmp_path, case):
    out, dropped = tmp_path / "out.csv", tmp_path / "dropped.csv"
    files = [FOLDER / name for name in case["files"]]
    status, _, err = command("convert", *files, "-o", out, "--dropped", dropped, *case["flags"])
    if words := case["expect"].get("error_mentions"):
        assert (status, list(tmp_path.iterdir())) == (2, [])
        assert any(word in err.partition(f"{files[-1]}: ")[2].lower() for word in words)
        return
    numbers = dict.fromkeys(("lon", "lat", "sog", "cog"), pl.Float64)
    got = figures(pl.read_csv(out, infer_schema=False, schema_overrides=numbers))
    for name, wanted in case["expect"].items():
        if name == "bbox":
            assert got[name] == pytest.approx(wanted, abs=1e-4)
        elif isinstance(wanted, dict):
            assert all(got[name][vessel] in allowed for vessel, allowed in wanted.items()), name
        else:
            low, high = wanted if isinstance(wanted, list) else (wanted, wanted)
            assert low <= got[name] <= high, name
