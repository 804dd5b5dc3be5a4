"""ERL-DTC as a whole, on simulated craft whose kinds are known."""

import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import torch
from sklearn.metrics import adjusted_rand_score, silhouette_score

import wakeline
from tests.plugins.erl_dtc.craft import KINDS, QUICK, craft
from wakeline import Cancelled, Fleet, WakelineError
from wakeline_plugins.erl_dtc.network import Network


def group(fleet, **settings):
    return wakeline.run("erl-dtc", fleet, **{"k": 3, "joint_epochs": 3, **QUICK, **settings})


def ari(result):
    return adjusted_rand_score(result.trips["label"], result.trips["cluster"])


def test_the_kinds_are_found_and_scored(grouped):
    assert (ari(grouped), grouped.metrics["acc"]) == (1, 1)
    expected = silhouette_score(grouped.vectors, grouped.trips["cluster"])
    assert grouped.metrics["silhouette"] == pytest.approx(expected, abs=1e-4)


def test_the_defaults_choose_k_by_the_elbow_astride_180_degrees(read):
    result = wakeline.run("erl-dtc", read(craft(origin=(180, -40))))
    assert (result.parameters["k"], ari(result)) == (3, 1)


def test_a_handful_of_trips_is_not_blurred_into_one_group(read):
    assert ari(group(read(craft(each=2)))) == 1


def test_the_cards_say_how_each_kind_moves(grouped):
    cards = {card["declared_types"]: card for card in grouped.table("clusters").rows(named=True)}
    turning = []
    for kind, (speed_kn, _) in KINDS.items():
        card = cards[f"{kind} 100%"]
        assert float(card["speed"].split()[0]) == pytest.approx(speed_kn, rel=0.1)
        assert all(trip.startswith(kind) for trip in card["typical_trips"].split(", "))
        turning.append(int(card["turning"].split("°")[0]))
    assert turning == sorted(turning)
    assert cards["ferry 100%"]["range_nm"] == pytest.approx(20 * 31 / 60, rel=0.1)


def test_every_fix_has_attention_and_similar_trips_are_of_one_kind(mixed, grouped):
    assert grouped.fix_values.select("track", "time").equals(mixed.load().fixes[:, :2])
    assert grouped.fix_values["attention"].mean() == pytest.approx(1, abs=0.2)
    assert grouped.fix_values["attention"].std() > 0
    assert set(grouped.similar_trips("tug 03/0", 5)["label"]) == {"tug"}


def test_the_trips_like_a_named_one_are_listed(mixed, model_file):
    result = wakeline.run("erl-dtc", mixed, model=model_file, like="tug 03/0")
    assert set(result.table("similar")["label"].head(5)) == {"tug"}
    with pytest.raises(WakelineError, match="no trip 99"):
        wakeline.run("erl-dtc", mixed, model=model_file, like="99")


def test_clustering_reads_neither_label_nor_ship_type(read, grouped):
    misleading = craft().with_columns(
        label=pl.col("vessel").str.tail(1), ship_type=pl.col("vessel").str.tail(1) + "0"
    )
    for rows in (misleading, craft().drop("label")):
        result = group(read(rows))
        assert np.array_equal(result.vectors, grouped.vectors)
        assert result.trips["cluster"].equals(grouped.trips["cluster"])


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"aggregation": False},
        {"motion": False},
        {"position": False},
        {"kmeans_loss": 0},
        {"soft_loss": 0},
        {"inter_loss": 0},
        {"neighbour_loss": 0},
    ],
    ids=str,
)
def test_each_ablation_changes_what_is_learnt(mixed, grouped, change):
    assert np.abs(group(mixed, **change).vectors - grouped.vectors).max() > 0.01


def test_the_papers_preset_learns_to_match_a_trip_with_its_copy(mixed):
    result = group(mixed, preset="paper", epochs=4)
    loss = next(chart.rows for chart in result.charts if chart.name == "loss")["loss"]
    assert loss[3] < loss[0] / 2
    assert (result.parameters["temperature"], result.parameters["batch"]) == (0.07, 16)


def test_a_stage_stops_when_its_loss_no_longer_falls(mixed):
    losses = []
    still = {"epochs": 200, "joint_epochs": 0, "patience": 2, "learning_rate": 1e-6}
    group(mixed, plot=lambda _, __, loss: losses.append(loss), **still)
    assert np.argmin(losses) == len(losses) - 3


def test_progress_names_the_device_and_the_time_left_and_can_cancel(mixed):
    def cancel(_, text):
        if "on the CPU" in text and "left" in text:
            raise Cancelled

    state, threads = torch.get_rng_state(), torch.get_num_threads()
    with pytest.raises(Cancelled):
        group(mixed, device="cpu", progress=cancel)
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads


@pytest.mark.parametrize("room", [20, 1])
def test_batches_shrink_when_memory_runs_out(mixed, monkeypatch, room):
    forward = Network.forward

    def cramped(network, windows, statistics):
        if len(statistics) > room:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return forward(network, windows, statistics)

    monkeypatch.setattr(Network, "forward", cramped)
    if room == 1:
        with pytest.raises(WakelineError, match="too little free memory"):
            group(mixed)
    else:
        result = group(mixed)
        assert (ari(result), len(result.record.warnings)) == (1, 1)
        assert "smaller batches" in result.record.warnings[0]


def test_short_trips_are_reported_and_a_huge_one_is_encoded(read):
    odd = [
        craft({f"{fixes} fixes": KINDS["tug"]}, each=1, fixes=fixes)
        for fixes in (2, 9, 10, 100_000)
    ]
    result = group(read(craft(), *odd, odd[0].head(1).with_columns(vessel=pl.lit("1 fix"))))
    left_out = result.trips.filter(cluster=-1)
    assert left_out["fixes"].sort().to_list() == [1, 2, 9]
    assert (result.metrics["too_short"], set(left_out["note"])) == (3, {"too short"})
    assert "3 trips are too short" in result.summary


def test_the_short_trips_of_a_raw_file_are_judged_by_the_day(read):
    # An hour's silence after every sixth fix leaves no trip that could be judged alone.
    silence = pl.duration(hours=pl.int_range(pl.len()).over("vessel") // 6)
    fleet = read(craft(fixes=30).drop("trip").with_columns(pl.col("time") + silence))
    assert fleet.trips["fixes"].max() == 6
    result = group(Fleet.of(fleet.load(), fleet.report, part_fixes=200))
    assert (ari(result), result.metrics["too_short"]) == (1, 0)
    assert result.table("vessels")["share_pct"].to_list() == [100] * 30
    assert result.similar_trips(1, 1)["distance"][0] > 0


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (craft(each=2), {"k": 7}, "7 groups cannot be made of 6 trips"),
        (craft(each=1), {"k": None}, "It takes 4 trips"),
        (craft(each=2, fixes=9), {}, "No trip has the 10 fixes"),
        (craft(each=1, fixes=2).drop("trip"), {}, "There are no trips"),
        (craft(each=2), {"position": False, "motion": False}, "nothing to learn"),
        (craft(each=2), {"width": 18}, "multiple of the 4 heads"),
        (craft(each=2), {"stride": 11}, "would skip fixes"),
    ],
)
def test_what_cannot_be_done_gets_a_clear_message(read, rows, settings, message):
    with pytest.raises(WakelineError, match=message):
        group(read(rows), **settings)


def test_identical_trips_give_one_group_and_a_warning(read):
    one = craft({"tug": KINDS["tug"]}, each=1).drop("trip")
    result = group(read(*(one.with_columns(vessel=pl.lit(f"v{n}")) for n in range(6))))
    assert result.trips["cluster"].to_list() == [0] * 6
    assert "Only 1 of the 3 groups" in result.record.warnings[0]


def test_the_command_applies_a_model_and_writes_everything(command, save, model_file, tmp_path):
    file = save(craft(each=2, seed=5), name="new.csv")
    assert command("run", "erl-dtc", file, "-o", tmp_path, "--model", model_file)[0] == 0
    assert json.loads((tmp_path / "run.json").read_text())["metrics"]["acc"] == 1
    written = {path.name for path in tmp_path.iterdir()}
    assert {"clusters.csv", "embedding.png", "speeds.png", "courses.png", "map.html"} <= written


def test_listing_the_plugins_imports_nothing_heavy():
    code = "import sys, wakeline_plugins.erl_dtc; print({'torch', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
