"""Whole runs on the simulated fleet, whose conditions and transitions are known."""

import json

import fastexcel
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from sklearn.metrics import adjusted_rand_score

import wakeline
from tests import tug_oracle
from wakeline import Cancelled, WakelineError
from wakeline.simulation import TUG_TRANSITIONS, simulate_tugs
from wakeline_resources import SIMULATED_TUGS


@pytest.fixture(scope="module")
def tugs():
    return wakeline.read(SIMULATED_TUGS)


@pytest.fixture(scope="module")
def result(tugs):
    return wakeline.run("tug-profile", tugs)


def assert_sound(result, duration_s):
    speed = result.table("profile")["speed_kn"].to_numpy()
    assert (len(speed), speed[0], speed[-1], speed.min()) == (duration_s, 0, 0, 0)
    assert abs(np.diff(speed)).max() * tug_oracle.KNOT <= result.parameters["limit_ms2"]
    assert result.table("pieces")["length_s"].sum() == duration_s


def test_the_bundled_sample_is_the_simulators():
    assert_frame_equal(pl.read_parquet(SIMULATED_TUGS), simulate_tugs(), abs_tol=0.011)


def test_the_conditions_and_their_transitions_are_recovered(profile):
    rows = simulate_tugs(8, 600, seed=5).drop("lon", "lat")
    result = profile(rows, whales=50, iterations=30)
    middles = result.table("segments").with_columns(
        time=pl.col("start") + pl.duration(seconds=pl.col("length_s") // 2)
    )
    truth = middles.join(rows, on=["vessel", "time"])
    assert (truth.height, result.parameters["k"]) == (4800, 6)
    assert adjusted_rand_score(truth["label"], truth["cluster"]) >= 0.95
    found = next(chart for chart in result.charts if chart.name == "transitions").rows
    assert found["probability"].to_numpy() == pytest.approx(TUG_TRANSITIONS.ravel(), abs=0.05)


def test_the_profile_is_faithful(result, source_of):
    assert_sound(result, 3600)
    assert result.metrics["score"] > 98
    _, held_out, anyway = result.table("validation")["score"]
    assert anyway - 2 < held_out < 99
    segments, source = result.table("segments"), source_of(result)
    shares = source.join(segments, on="segment")["cluster"].value_counts(normalize=True)
    own = result.table("profile")["condition"].value_counts(normalize=True)
    assert own.sort("condition")[:, 1].to_list() == pytest.approx(
        shares.sort("cluster")[:, 1], abs=0.03
    )
    speeds = result.table("condition_features").row(0)[1:]
    assert list(speeds) == sorted(speeds)


def test_every_piece_is_what_its_vessel_did_at_that_time(result):
    raw, speed = pl.read_parquet(SIMULATED_TUGS), result.table("profile")["speed_kn"].to_numpy()
    used = []
    for piece in result.table("pieces").iter_rows(named=True):
        during = pl.col("time").is_between(piece["start"], piece["end"])
        used.append(raw.filter(during, vessel=piece["vessel"]))
        own = speed[piece["from_s"] : piece["from_s"] + piece["length_s"]]
        assert abs(own - used[-1]["speed_kn"].to_numpy()).mean() < 0.1
        assert set(used[-1]["label"]) == {piece["cluster"]}
    assert not pl.concat(used).select("vessel", "time").is_duplicated().any()


def test_the_exported_files_give_the_score_again(result, tmp_path):
    result.export(tmp_path)
    profile, source = (
        pl.read_csv(tmp_path / "profile.csv"),
        pl.read_parquet(tmp_path / "source.parquet"),
    )
    assert profile.columns == ["time_s", "speed_kn", "accel_ms2", "condition"]
    assert source.columns == ["vessel", "segment", "speed_kn"]
    speed = profile["speed_kn"].to_numpy()
    score = json.loads((tmp_path / "run.json").read_text())["metrics"]["score"]
    assert tug_oracle.score(speed, tug_oracle.segments_of(source)) == pytest.approx(score, abs=1e-6)
    assert profile["accel_ms2"].to_numpy() == pytest.approx(
        np.gradient(speed) * tug_oracle.KNOT, abs=1e-6
    )
    cycle = pl.read_csv(tmp_path / "fastsim.csv")
    assert cycle.columns == ["cycSecs", "cycMps", "cycGrade"]
    assert cycle["cycMps"].to_numpy() == pytest.approx(speed * tug_oracle.KNOT, abs=1e-6)
    sheet = fastexcel.read_excel(tmp_path / "workbook.xlsx").load_sheet("Profile").to_polars()
    assert sheet["Speed (kn)"].to_numpy() == pytest.approx(speed)
    assert {"map.html", "profile.svg", "transitions.png"} < {
        path.name for path in tmp_path.iterdir()
    }


def test_the_phases_of_a_job_come_in_order(profile, log, jobs):
    values = profile(log(jobs(12, 5, 3))).fix_values.head(600)
    phases = values["phase"].cast(pl.String).rle().struct.unnest().filter(pl.col("len") > 10)
    assert phases["value"].to_list() == ["idle", "accelerating", "cruising", "slowing", "idle"]


@pytest.mark.parametrize(
    ("duration_s", "choice"),
    [
        (120, {}),
        (30_000, {}),
        (3600, {"preset": "paper"}),
        (1000, {"selection": "random"}),
    ],
)
def test_any_duration_and_selection(tugs, duration_s, choice):
    result = wakeline.run("tug-profile", tugs, duration_s=duration_s, moves=60_000, **choice)
    assert_sound(result, duration_s)
    assert choice or result.metrics["share_gap_pct"] < 3


def test_the_papers_selection_takes_whole_segments_nearest_their_centres(tugs):
    result = wakeline.run("tug-profile", tugs, preset="paper", variance_pct=80)
    assert result.metrics["components"] == 2
    points = next(chart for chart in result.charts if chart.name == "scatter").rows
    away = sum((pl.col(c) - pl.col(c).mean().over("cluster")) ** 2 for c in ("pc1", "pc2"))
    nearest = points.sort(away).unique("cluster", keep="first")
    pieces = result.table("pieces")
    assert set(pieces.unique("cluster", keep="first")["segment"]) <= set(nearest["segment"])
    whole = pieces[:-1].join(result.table("segments"), on="segment")
    assert whole["length_s"].equals(whole["length_s_right"])


def test_a_seed_gives_one_result(profile):
    rows = simulate_tugs(2, 12)
    first, again, other = (profile(rows, seed=seed).table("profile") for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


@settings(max_examples=25)
@given(
    st.integers(0, 10**6), st.sampled_from([1, 0.5, 7, 60]), st.sampled_from(["default", "paper"])
)
def test_any_log_gives_a_sound_profile_or_a_message(profile, log, seed, step_s, preset):
    random = np.random.default_rng(seed)
    levels = random.choice([0, 0, 0.3, 1, 4, 9, 14, 30, np.nan], random.integers(2, 40))
    speed = np.repeat(levels, random.integers(1, 1 + 400 / step_s, len(levels)))
    rows = log(abs(speed + random.normal(0, 0.05, len(speed))), step_s)
    try:
        assert_sound(profile(rows, preset=preset, duration_s=300, moves=3000), 300)
    except WakelineError as error:
        assert "failed" not in str(error)  # noqa: PT017


def test_the_new_york_sample_says_what_it_cannot_show():
    result = wakeline.run("tug-profile", wakeline.read(wakeline.SAMPLE), moves=60_000)
    assert_sound(result, 3600)
    assert "8 of 140 vessels" in result.record.warnings[0]
    assert "too coarse" in result.record.warnings[1]


def test_the_comparison_reports_what_comes_out(profile):
    result = profile(simulate_tugs(3, 30), compare=True, repeats=4, duration_s=1800, k=6)
    plain, _, whales = result.table("clusterings")["sse"]
    assert whales <= plain
    searched, _, spliced = result.table("selections").to_dicts()
    assert searched["gain_over_random"] == pytest.approx(
        searched["score"] - spliced["score"], abs=0.02
    )
    assert searched["gain_over_random"] > 5
    thresholds = result.table("thresholds")
    assert thresholds["value"].to_list() == [None, 0.4, 0.6, 48, 72, 96, 144]
    assert set(thresholds["segments"]) == {90}


def test_the_search_can_be_cancelled(tugs):
    def cancel(fraction, text):
        if fraction > 0.4501:
            raise Cancelled

    with pytest.raises(Cancelled):
        wakeline.run("tug-profile", tugs, progress=cancel)


def test_a_long_record_is_portrayed_in_batches_and_keeps_no_fix_values(tugs, monkeypatch):
    plain = wakeline.run("tug-profile", tugs, k=3, selection="nearest")
    monkeypatch.setattr("wakeline_plugins.tug_profile.reference_data._BATCH_S", 9000)
    monkeypatch.setattr("wakeline.plugin.context.MAX_FIX_VALUES", 1000)
    long = wakeline.run("tug-profile", tugs, k=3, selection="nearest")
    assert long.metrics == pytest.approx(plain.metrics)
    assert_frame_equal(*(pl.read_parquet(r.files["source.parquet"]) for r in (long, plain)))
    assert (long.fix_values, plain.fix_values.height > 1000) == (None, True)
    assert any("each fix are left out" in warning for warning in long.record.warnings)
