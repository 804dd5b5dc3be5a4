"""Energy against sums worked from the published formulas."""

import numpy as np
import polars as pl
import pytest

from wakeline import WakelineError

PEAKS = (3, 10, 4, 12, 5, 11)
BARE = {"rated_kw": 2000, "berth_kw": 0, "working_kw": 0, "sea_kw": 0, "k": 2}


def fuel_kg(load, rated_kw=2000):
    return np.sum(load * rated_kw * 175 * (0.455 * load**2 - 0.710 * load + 1.280)) / 3.6e6


def test_without_measured_power_the_range_runs_from_free_sailing_to_pushing(profile, log, jobs):
    result = profile(log(jobs(*PEAKS)), **BARE, fuel="lng")
    speed = result.table("profile")["speed_kn"].to_numpy()
    free = np.where(speed < 0.5, 0, (1.1 * (speed / 15) ** 3).clip(0.02, 1))
    for bound, load in (("low", free), ("high", np.where(speed < 2, 0.3, free))):
        assert result.metrics[f"{bound}_energy_kwh"] == pytest.approx(2000 * load.sum() / 3600)
        assert result.metrics[f"{bound}_fuel_kg"] == pytest.approx(fuel_kg(load))
        assert result.metrics[f"{bound}_co2_kg"] == pytest.approx(2.75 * fuel_kg(load))
    assert "30% load" in next(t.note for t in result.tables if t.name == "profile_energy")


def test_a_long_stop_is_a_berth_where_only_the_generators_run(profile, log, jobs):
    speed = jobs(*PEAKS)
    longer = log(np.append(speed, np.zeros(36_000)), vessel="b")
    a, b = profile(log(speed), longer).table("vessel_energy").to_dicts()
    assert b["time_h"] - a["time_h"] == pytest.approx(10, abs=0.001)
    assert b["low_energy_kwh"] - a["low_energy_kwh"] == pytest.approx(10 * 100, rel=0.01)
    assert b["high_energy_kwh"] - a["high_energy_kwh"] == pytest.approx(10 * 100, rel=0.1)


@pytest.mark.parametrize(
    ("header", "kw"), [("Power (kW)", 1), ("power_mw", 1000), ("ME hp", 0.7457), ("Load %", 20)]
)
def test_measured_power_replaces_the_range(profile, log, jobs, header, kw):
    speed = jobs(*PEAKS)
    power = 300 + 100 * speed
    result = profile(log(speed, **{header: power / kw}), power=header, **BARE)
    vessel = result.table("vessel_energy").row(0, named=True)
    assert vessel["low_energy_kwh"] == vessel["high_energy_kwh"]
    assert vessel["low_energy_kwh"] == pytest.approx(power.sum() / 3600, abs=0.1)
    assert vessel["low_fuel_kg"] == pytest.approx(fuel_kg(power / 2000), abs=0.1)
    own = 300 + 100 * result.table("profile")["speed_kn"].to_numpy()
    assert result.metrics["high_energy_kwh"] == pytest.approx(own.sum() / 3600, rel=0.03)


def test_a_known_load_holds_for_its_condition(profile, log, jobs):
    result = profile(log(jobs(*PEAKS)), loads="C1 = 40%", **BARE)
    for name in ("profile_energy", "record_energy"):
        first, second = (
            result.table(name).select(pl.col("low_power_kw", "high_power_kw"))[:2].rows()
        )
        assert first == (800, 800)
        assert second[0] < second[1]


def test_a_wrong_engine_description_is_refused(profile, log, jobs):
    rows = log(jobs(*PEAKS), kw=np.arange(4400.0))
    for settings, cause in (
        ({"loads": "a third"}, "cannot be read"),
        ({"loads": "1=130"}, "cannot be read"),
        ({"loads": "1=30,5"}, "cannot be read"),
        ({"loads": "7=30", "k": 2}, "no condition 7"),
        ({"power": "thrust"}, "Choose from: kw"),
        ({"power": "kw", "loads": "1=30"}, "not both"),
    ):
        with pytest.raises(WakelineError, match=cause):
            profile(rows, **settings)
    assert "'kw' was not used" in profile(rows).record.warnings[0]
