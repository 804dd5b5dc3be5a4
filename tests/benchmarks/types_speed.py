"""ERL-DTC's time on types-fishing, against the paper's preset and a DTW matrix."""

import tempfile
from pathlib import Path

import numpy as np

import wakeline
from tests.benchmarks.speed import best_of_three, peer
from tests.benchmarks.types_accuracy import plane_sequences
from wakeline_plugins.erl_dtc.parameters import ClusterParameters

DTW_TRIPS = 300


def measure(data):
    fleet = wakeline.read(data / "types-fishing.csv.gz")
    with tempfile.TemporaryDirectory() as folder:
        wakeline.run("erl-dtc", fleet, k=3).model.save(model := Path(folder, "model.safetensors"))
        training = best_of_three(lambda: wakeline.run("erl-dtc", fleet, k=3))
        applying = best_of_three(lambda: wakeline.run("erl-dtc", fleet, model=model))

    paper = ClusterParameters(preset="paper")
    brief = wakeline.run("erl-dtc", fleet, k=3, preset="paper", epochs=1, joint_epochs=0)
    epoch = brief.record.seconds["Pre-training"]
    whole = epoch * (paper.epochs + paper.joint_epochs)
    print(f"A whole run: {training:.1f} s. The paper's preset: {epoch:.0f} s an epoch,", end=" ")
    print(f"so {whole:.0f} s for all = {whole / training:.0f} times")

    matrix = dtw_seconds(plane_sequences(fleet))
    print(f"A saved model: {applying:.2f} s. DTW: {matrix:.0f} s = {matrix / applying:.0f} times")


def dtw_seconds(sequences):
    """Timed on some trips, and scaled by the cells of the tables to fill."""

    def cells(offsets):
        return (float(offsets[-1]) ** 2 - (np.diff(offsets) ** 2).sum()) / 2

    some = sequences["offsets"][: DTW_TRIPS + 1]
    seconds = peer("dtaidistance", points=sequences["points"][: some[-1]], offsets=some)["seconds"]
    return seconds * cells(sequences["offsets"]) / cells(some)
