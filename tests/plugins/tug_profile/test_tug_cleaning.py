"""Cleaning and cutting, on logs whose right answer can be worked by hand."""

import numpy as np
import polars as pl
import pytest

from tests import tug_oracle
from wakeline import WakelineError

PEAKS = (2, 10, 3, 12, 5, 8)


def count(result, words):
    return result.table("cleaning").filter(pl.col("change").str.contains(words))["count"].item()


def test_a_segment_takes_a_minute_of_rest_on_each_side(profile, log, jobs):
    result = profile(log(jobs(*PEAKS)))
    segments = result.table("segments")
    under_way = [500 - 2 * 100 * 0.5 / peak for peak in PEAKS]
    assert segments["length_s"].to_list() == pytest.approx([s + 120 for s in under_way], abs=2)
    assert segments["top_speed_kn"].to_list() == pytest.approx(PEAKS, abs=0.02)
    assert count(result, "berthed") == 4400 - segments["length_s"].sum()
    assert result.metrics["moving_time_kept_pct"] == 100


def test_a_short_stop_stays_inside_its_segment(profile, log, jobs):
    speed = np.delete(jobs(*PEAKS), np.s_[700:830])
    assert profile(log(speed)).metrics["segments"] == len(PEAKS) - 1


@pytest.mark.parametrize("wrong_kn", [102.3, 40, 14.5, 0])
def test_a_wrong_reading_leaves_no_trace(profile, log, jobs, source_of, wrong_kn):
    speed = jobs(*PEAKS)
    clean = source_of(profile(log(speed)))
    speed[[1100, 3900]] = wrong_kn
    assert source_of(profile(log(speed))).equals(clean)


def test_a_long_gap_invents_no_stop_unless_the_paper_does(profile, log, jobs):
    speed = jobs(*PEAKS)
    speed[1050:1250] = np.nan  # at 10 kn
    speed[2450:2550] = np.nan  # short enough to interpolate
    ours, paper = (profile(log(speed), preset=preset) for preset in ("default", "paper"))
    assert (count(ours, "filled"), count(paper, "filled")) == (0, 200)
    assert ours.table("segments")["top_decel_ms2"][1] == pytest.approx(0, abs=0.005)
    assert 0.15 <= paper.table("segments")["top_decel_ms2"][1] <= 0.3
    assert ours.metrics["segments"] == paper.metrics["segments"] == len(PEAKS) + 1


def test_the_paper_drops_segments_that_start_or_end_under_way(profile, log, jobs):
    rows = log(jobs(*PEAKS)[400:-400])
    assert profile(rows).metrics["segments"] == 6
    paper = profile(rows, preset="paper")
    assert paper.metrics["segments"] == 4
    assert "of the time under way" in " ".join(paper.record.warnings)


def test_a_jump_is_eased_to_the_limit(profile, log, jobs, source_of):
    speed = jobs(*PEAKS)
    speed[1100:1400] = 0
    result = profile(log(speed))
    steepest = max(abs(np.diff(v)).max() for v in tug_oracle.segments_of(source_of(result)))
    assert 0.15 <= steepest * tug_oracle.KNOT <= 0.3
    assert count(result, "Eased") > 10


@pytest.mark.parametrize("step_s", [2, 10, 70])
def test_any_rate_gives_the_same_speeds(profile, log, jobs, source_of, step_s):
    speed = np.interp(np.arange(5 * 4400) / 5, np.arange(4400), jobs(*PEAKS))
    result = profile(log(speed[::step_s], step_s))
    assert source_of(result)["speed_kn"].sum() == pytest.approx(speed.sum(), rel=0.01)
    assert ("too coarse" in " ".join(result.record.warnings)) == (step_s == 70)


@pytest.mark.parametrize(
    ("header", "knots"),
    [("Speed (m/s)", 3600 / 1852), ("speed_kmh", 1 / 1.852), ("SPEED [mph]", 1609.344 / 1852)],
)
def test_a_file_of_seconds_and_speed_in_any_unit(profile, log, jobs, source_of, header, knots):
    speed = jobs(*PEAKS) * 1.013
    text = pl.DataFrame({"time_s": np.arange(len(speed)), header: speed / knots}).write_csv()
    ours, clean = (source_of(profile(rows))["speed_kn"].to_numpy() for rows in (text, log(speed)))
    assert ours == pytest.approx(clean, abs=1e-5)


def test_faster_craft_are_not_clipped_to_a_tugs_limits(profile, log, jobs, source_of):
    speed = jobs(*PEAKS)[::4] * 5
    result = profile(log(np.tile(speed, 2)), split_s=30, stop_s=20)
    assert source_of(result)["speed_kn"].max() == pytest.approx(60, abs=0.3)
    assert result.table("features")["record"][3] == pytest.approx(2.4 * tug_oracle.KNOT, rel=0.05)
    assert "beyond a tug's" in result.record.warnings[0]
    assert "low_fuel_kg" not in result.metrics
    clipped = profile(log(np.tile(speed, 2)), split_s=30, stop_s=20, limit_ms2=0.3)
    assert "were corrected" in " ".join(clipped.record.warnings)


def test_a_mixed_file_gives_its_tugs_unless_told_otherwise(profile, log, jobs):
    kinds = {"t": 52, "f": 60}
    rows = [log(jobs(*PEAKS), vessel=v, ship_type=np.full(4400, code)) for v, code in kinds.items()]
    tugs = profile(*rows)
    assert set(tugs.table("segments")["vessel"]) == {"t"}
    assert "1 of 2 vessels" in tugs.record.warnings[0]
    assert set(profile(*rows, craft="all").table("segments")["vessel"]) == {"t", "f"}
    assert set(profile(*rows, craft="passenger").table("segments")["vessel"]) == {"f"}
    with pytest.raises(WakelineError, match="all, passenger, tug"):
        profile(*rows, craft="tanker")


def test_bad_records_are_refused_by_their_cause(profile, log, jobs):
    wavy = 6 + np.sin(np.arange(9000) / 50) * np.linspace(1, 4, 9000)
    broken = np.where(np.arange(9000) % 1500 < 200, np.nan, wavy)
    for rows, settings, cause in (
        (log(np.full(5000, 0.1)), {}, "never moves"),
        (log([3.0]), {}, "never moves"),
        (log(wavy), {}, "never stops"),
        (log(broken), {}, "never stops"),
        (log(jobs(*PEAKS)), {"duration_s": 7200}, "shorter than the profile"),
        (log(jobs(*PEAKS)), {"k": 6}, "too few segments"),
        (log(jobs(5, 9)), {}, "too few segments"),
        (log(jobs(5, 5, 5, 5)), {}, "alike in every feature"),
        (log(jobs(5, 9, 5, 9, 5, 9)), {"k": 3}, "only 2 different kinds"),
        (log(jobs(*PEAKS), 900), {}, "900 s apart"),
    ):
        with pytest.raises(WakelineError, match=cause):
            profile(rows, **settings)


def test_a_condition_that_is_never_left_still_gives_a_whole_profile(profile, log, jobs):
    result = profile(log(jobs(2, 2.2, 2.1, 11, 12, 11.5)), k=2)
    assert "never left" in " ".join(result.record.warnings)
    assert set(result.table("profile")["condition"]) == {1, 2}
    assert result.metrics["share_gap_pct"] < 3


def test_a_log_that_names_no_unit_says_what_was_assumed(profile, log, jobs):
    rows = log(jobs(*PEAKS))
    assert "taken as knots" not in " ".join(profile(rows).record.warnings)
    assert "taken as knots" in profile(rows.rename({"speed_kn": "speed"})).record.warnings[0]
