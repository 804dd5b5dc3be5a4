"""Saved models: applied to new files, kept between releases, and refused when they are wrong."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch

import wakeline
from tests.plugins.erl_dtc.craft import QUICK, craft
from wakeline import WakelineError
from wakeline_plugins.erl_dtc.device import exclusive_use

SAVED = Path(__file__).parent / "saved"
GPU = torch.cuda.is_available() or torch.backends.mps.is_available()


def test_a_saved_model_repeats_its_run(mixed, grouped, model_file):
    again = wakeline.run("erl-dtc", mixed, model=model_file, seed=9)
    assert again.trips.equals(grouped.trips)
    assert again.parameters["width"] == QUICK["width"]


def test_new_trips_join_the_groups_of_their_kind_even_one_at_a_time(read, grouped, model_file):
    known = dict(grouped.trips.select("label", "cluster").rows())
    rows = craft(each=2, seed=7)
    together = wakeline.run("erl-dtc", read(rows), model=model_file)
    assert set(together.trips.select("label", "cluster").rows()) == set(known.items())
    alone = wakeline.run("erl-dtc", read(rows.filter(vessel="ferry 00")), model=model_file)
    assert alone.vectors[0] == pytest.approx(together.vectors[0], abs=1e-4)
    assert not together.record.warnings


def test_other_waters_bring_a_warning_unless_position_is_off(read, mixed, model_file, tmp_path):
    far = read(craft(each=3, seed=7, origin=(140, -35)))
    warnings = wakeline.run("erl-dtc", far, model=model_file).record.warnings
    assert "9 of the trips lie far" in warnings[0]
    blind = wakeline.run("erl-dtc", mixed, k=3, position=False, joint_epochs=3, **QUICK)
    blind.model.save(path := tmp_path / "blind.safetensors")
    result = wakeline.run("erl-dtc", far, model=path)
    assert (result.metrics["acc"], result.record.warnings) == (1, [])


@pytest.mark.parametrize(
    ("plugin", "column"), [("erl-dtc", "distance"), ("identify", "confidence")]
)
def test_models_of_version_1_give_the_answers_that_they_gave(plugin, column):
    """The files hold what the release that wrote version 1 saved, and what it answered."""
    fleet = wakeline.read(SAVED / "fixes.parquet")
    result = wakeline.run(plugin, fleet, model=SAVED / f"{plugin}-1.safetensors")
    expected = pl.read_csv(SAVED / f"{plugin}-1.csv")
    assert result.trips["cluster"].to_list() == expected["cluster"].to_list()
    assert result.trips[column].to_list() == pytest.approx(expected[column].to_list(), abs=0.002)


def without(mapping, name):
    return {key: value for key, value in mapping.items() if key != name}


def with_tensor(name, change):
    return lambda model: replace(
        model, tensors={**model.tensors, name: change(model.tensors[name])}
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda model: replace(model, plugin="tides"), "a model for tides"),
        (lambda model: replace(model, version=2), "a newer Wakeline"),
        (lambda model: replace(model, version="one"), "damaged"),
        (lambda model: replace(model, config={}), "damaged"),
        (lambda model: replace(model, config={"design": {"width": 10**9}}), "damaged"),
        (lambda model: replace(model, tensors=without(model.tensors, "centres")), "damaged"),
        (with_tensor("centres", lambda centres: centres[:, :3]), "damaged"),
        (with_tensor("centres", lambda centres: centres[:0]), "damaged"),
        (with_tensor("districts", lambda districts: districts[:5]), "damaged"),
        (with_tensor("network.gate.bias", lambda bias: bias * np.nan), "damaged"),
        (with_tensor("network.gate.weight", np.zeros_like), "damaged"),
    ],
)
def test_a_spoilt_model_is_refused(mixed, grouped, tmp_path, spoil, message):
    spoil(grouped.model).save(path := tmp_path / "spoilt.safetensors")
    with pytest.raises(WakelineError, match=f"spoilt.safetensors: .*{message}"):
        wakeline.run("erl-dtc", mixed, model=path)


def test_a_file_with_zeroed_bytes_is_refused(mixed, model_file, save):
    content = bytearray(model_file.read_bytes())
    content[-900:-100] = bytes(800)
    with pytest.raises(WakelineError, match="damaged"):
        wakeline.run("erl-dtc", mixed, model=save(bytes(content), name="zeroed"))


def test_two_threads_never_use_a_gpu_at_once():
    with exclusive_use("mps"), ThreadPoolExecutor(1) as pool:
        assert not pool.submit(exclusive_use("mps").acquire, blocking=False).result()


def test_a_cut_file_and_another_k_are_refused(mixed, model_file, save):
    with pytest.raises(WakelineError, match="damaged or no Wakeline model"):
        wakeline.run("erl-dtc", mixed, model=save(model_file.read_bytes()[:-100], name="cut"))
    with pytest.raises(WakelineError, match="has 3 groups"):
        wakeline.run("erl-dtc", mixed, model=model_file, k=4)


@pytest.mark.skipif(not GPU, reason="needs a GPU")
def test_the_gpu_embeds_as_the_cpu_does(mixed, model_file):
    cpu, gpu = (wakeline.run("erl-dtc", mixed, model=model_file, device=d) for d in ("cpu", "auto"))
    assert gpu.vectors == pytest.approx(cpu.vectors, abs=0.002)
