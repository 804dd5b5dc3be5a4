"""`identify`, on simulated craft of which some are untyped, mistyped or of no known kind."""

import numpy as np
import polars as pl
import pytest

import wakeline
from tests.plugins.erl_dtc.craft import KINDS, QUICK, craft
from wakeline import WakelineError

VESSEL = pl.col("vessel")


def identify(fleet, **settings):
    return wakeline.run("identify", fleet, **QUICK, **settings)


def verdicts(result):
    return dict(result.table("vessels").select("vessel", "verdict").rows())


@pytest.fixture(scope="module")
def named(read):
    """The vessels numbered 09 declare nothing, and one ferry declares itself a tug."""
    label = (
        pl.when(VESSEL == "ferry 00").then(pl.lit("tug")).when(~VESSEL.str.ends_with("09"))
    ).then("label")
    strangers = craft({"racer": (45, 30)}, each=1), craft({"glimpse": KINDS["tug"]}, 1, fixes=5)
    rows = craft(trips=2).with_columns(label=label)
    return identify(read(rows, *(stranger.drop("label") for stranger in strangers)))


def test_every_vessel_is_named_by_its_behaviour(named):
    found = verdicts(named)
    assert (found.pop("racer 00"), found.pop("glimpse 00")) == ("unknown", "unknown")
    assert found == {f"{kind} {n:02}": kind for kind in KINDS for n in range(10)}
    notes = dict(named.trips.drop_nulls("note").select("vessel", "note").rows())
    assert notes == {"racer 00": "unlike any known type", "glimpse 00": "too short"}


def test_the_false_declaration_is_listed_and_drawn(named):
    listed = named.table("mismatches").select("vessel", "declared", "verdict")
    assert listed.rows() == [("ferry 00", "tug", "ferry")]
    assert named.layers[0].features["trip"].to_list() == ["ferry 00/0", "ferry 00/1"]


def test_the_accuracy_is_that_of_the_answers_given(named):
    typed = named.trips.drop_nulls("label")
    assert named.metrics["accuracy"] == (typed["predicted"] == typed["label"]).mean() == 52 / 54
    assert typed.group_by("vessel").agg(pl.col("fold").n_unique())["fold"].max() == 1
    assert set(typed["fold"]) == set(range(5))


def test_no_vessel_vouches_for_itself(read):
    """Each vessel repeats one trip and has an arbitrary type, so only a leak could name it."""
    rows = craft({"tug": KINDS["tug"]}, each=40).with_columns(
        label=(VESSEL.str.tail(1).cast(int) % 2).cast(str)
    )
    again = rows.with_columns(pl.col("time") + pl.duration(days=1), pl.col("trip") + " again")
    result = identify(read(rows, again))
    assert result.metrics["accuracy"] < 0.7
    assert result.trips["confidence"].mean() < 0.7
    assert result.metrics["mismatches"] == 0


def test_the_confidence_matches_the_share_of_true_labels(read):
    rows = craft({kind: KINDS[kind] for kind in ("ferry", "tug")}, each=100, fixes=15)
    swapped = pl.col("label").replace({"ferry": "tug", "tug": "ferry"})
    one_in_five = VESSEL.str.tail(2).cast(int) % 5 == 0
    result = identify(
        read(rows.with_columns(label=pl.when(one_in_five).then(swapped).otherwise("label")))
    )
    answers = result.trips.filter(pl.col("cluster") >= 0)
    assert answers["confidence"].mean() == pytest.approx(result.metrics["accuracy"], abs=0.06)
    assert 0.6 < answers["confidence"].mean() < 0.82  # no answer can be right more often


def test_ship_type_is_the_default_and_a_rare_type_is_not_doubted(read):
    codes = {"ferry": 60, "tug": 52, "trawler": 30}
    code = pl.when(VESSEL == "ferry 00").then(80).otherwise(pl.col("label").replace_strict(codes))
    result = identify(read(craft().with_columns(ship_type=code)))
    assert (verdicts(result)["ferry 00"], result.metrics["mismatches"]) == ("passenger", 0)
    assert "tanker" in result.record.warnings[0]


def test_a_saved_model_names_tracks_that_have_no_types(read, named, tmp_path):
    named.model.save(path := tmp_path / "model.safetensors")
    radar = read(craft(each=1, seed=3).drop("label"))
    result = wakeline.run("identify", radar, model=path)
    assert verdicts(result) == {f"{kind} 00": kind for kind in KINDS}
    assert "accuracy" not in result.metrics
    with pytest.raises(WakelineError, match="a model for identify, not for erl-dtc"):
        wakeline.run("erl-dtc", radar, model=path)


def test_it_borrows_the_encoder_of_an_erl_dtc_model(mixed, grouped, model_file):
    result = wakeline.run("identify", mixed, model=model_file)
    assert np.array_equal(result.vectors, grouped.vectors)
    assert result.metrics["accuracy"] > 0.9


@pytest.mark.parametrize("ablation", [{"position": False}, {"motion": False}], ids=str)
def test_either_branch_alone_still_names_most(mixed, ablation):
    assert identify(mixed, **ablation).metrics["accuracy"] > 0.6


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (craft(each=2).drop("label"), {}, "'ship_type' gives no known type"),
        (craft({"tug": KINDS["tug"]}), {}, "only one known type, 'tug'"),
        (craft(each=1), {}, "Only 3 vessels have a known type"),
        (craft(each=17, fixes=10), {"label": "vessel"}, "51 different values"),
        (craft(each=2), {"label": "flag"}, "no column 'flag'"),
    ],
)
def test_what_cannot_be_learnt_gets_a_clear_message(read, rows, settings, message):
    with pytest.raises(WakelineError, match=message):
        identify(read(rows), **settings)
