import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import shapely

import wakeline
from tests import kitchen_sink
from wakeline import Cancelled, Result, WakelineError
from wakeline.plugin import Context, Model, contract, stored
from wakeline.plugin.conformance import check_result
from wakeline.plugin.parameters import validated
from wakeline.results.outputs import charts_of

SAVED = Path(__file__).parent / "saved"
GUIDE = Path(__file__).parents[3] / "docs" / "plugins.md"


def run(fleet, **settings):
    return wakeline.run("sink", fleet, registry=kitchen_sink.registry(), **settings)


def test_the_host_completes_a_result(harbour):
    result = run(harbour, limit_kn=8, seed=4)
    assert result.trips.columns[:4] == ["trip", "vessel", "cluster", "nearest_cluster"]
    assert result.trips["cluster"].to_list() == [
        int(speed > 8) for speed in harbour.trips["speed_kn"]
    ]
    assert (result.parameters["limit_kn"], result.record.seed, result.record.warnings) == (
        8,
        4,
        ["A warning."],
    )
    assert set(result.similar_trips(50, 5)["label"]) == {"north"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"act": "raise"}, "'sink' failed: KeyError"),
        ({"act": "exit"}, "'sink' failed: SystemExit"),
        ({"act": "nonsense"}, "returned int"),
        ({"limit_kn": 51}, "limit_kn: .* 50"),
        ({"limit_kn": float("nan")}, "limit_kn"),
        ({"limit": 1}, "no parameter 'limit'"),
        ({"by": "colour"}, "no column 'colour'"),
        ({"lines": ["POINT (1 2)"]}, "Give lines"),
        ({"zones": "https://localhost/zones.json"}, "no such file"),
        ({"model": "missing.safetensors"}, "model"),
    ],
)
def test_faults_become_one_message(harbour, settings, message):
    with pytest.raises(WakelineError, match=message):
        run(harbour, **settings)


def test_an_algorithm_is_refused_data_without_its_columns(read):
    with pytest.raises(WakelineError, match="needs positions"):
        run(read("time,sog\n2024-03-14 08:00,1\n"))


def test_a_file_of_shapes_cannot_point_elsewhere(save):
    line = {"type": "LineString", "coordinates": [[1, 2], [3, 4]]}
    plain = save(json.dumps(line), name="line.geojson")
    assert validated(kitchen_sink.Settings, {"lines": plain}).lines == {
        "1": "LINESTRING (1 2, 3 4)"
    }
    linked = {**line, "crs": {"type": "link", "properties": {"href": plain.as_uri()}}}
    layer = f"<OGRVRTLayer name='line'><SrcDataSource>{plain}</SrcDataSource></OGRVRTLayer>"
    for text, cause in (
        (json.dumps(linked), "does not name its CRS"),
        (f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>", "cannot be read as GeoJSON"),
    ):
        with pytest.raises(WakelineError, match=cause):
            validated(kitchen_sink.Settings, {"lines": save(text, name="line.geojson")})


def test_shapes_come_from_geometries_or_from_a_file_in_any_crs(save):
    line = {"type": "LineString", "coordinates": [[0, 0], [111319.49079327357, 0]]}
    features = [{"type": "Feature", "properties": {"Name": "gate"}, "geometry": line}]
    crs = {"type": "name", "properties": {"name": "EPSG:3857"}}
    file = save(
        json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}),
        name="a.geojson",
    )
    params = validated(kitchen_sink.Settings, {"lines": file, "zones": [shapely.box(0, 0, 1, 1)]})
    assert shapely.from_wkt(params.lines["gate"]).bounds == pytest.approx((0, 0, 1, 0))
    assert shapely.from_wkt(params.zones["1"]).area == 1


@pytest.mark.parametrize(
    "result",
    [
        Result(metrics={"score": float("nan")}),
        Result(files={"../up.txt": b""}),
        Result(trips=pl.DataFrame({"trip": [0]})),
        Result(vectors=np.zeros((2, 2))),
        Result(tables=["text"]),
    ],
    ids=range(5),
)
def test_results_that_break_the_contract_are_caught(harbour, result):
    with pytest.raises((TypeError, ValueError)):
        check_result(result, harbour)


def test_stages_rescale_progress_and_threads_keep_their_order():
    seen = []
    context = Context(progress=lambda fraction, text: seen.append((fraction, text)))
    with context.stage("Second half", 0.5, 1):
        context.progress(0.5)
        assert context.threads(lambda n: n * n, range(20)) == [n * n for n in range(20)]
    assert seen[:2] == [(0.5, "Second half"), (0.75, "Second half")]
    assert seen == sorted(seen)


def test_cancel_passes_through_a_plugin(harbour):
    def cancel(fraction, text):
        raise Cancelled

    with pytest.raises(Cancelled):
        run(harbour, act="wait", progress=cancel)


def test_a_device_that_is_not_there_is_refused():
    assert Context(device="cpu").device == "cpu"
    with pytest.raises(WakelineError, match="no device"):
        _ = Context(device="abacus").device


def test_a_card_that_torch_has_no_kernels_for_gives_way_to_the_cpu(monkeypatch):
    import torch

    def no_kernels(*size, device):
        raise RuntimeError("CUDA error: no kernel image is available\nfor execution")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernels)
    assert (context := Context()).device == "cpu"
    assert "no kernel image" in context.warnings[0]
    with pytest.raises(WakelineError, match="cannot use the device 'cuda'"):
        _ = Context(device="cuda").device


@pytest.mark.parametrize(
    "fields", [{"summary": 5}, {"metrics": {1: 2}}, {"files": {"a.txt": "text"}}, {"model": "x"}]
)
def test_a_field_of_the_wrong_type_is_named(harbour, fields):
    with pytest.raises(TypeError, match=min(fields)):
        check_result(Result(**fields), harbour)


@pytest.mark.parametrize("text", ["0", "8786", "localhost", "tcp://", "tcp://0"])
def test_only_local_or_a_whole_address_is_a_scheduler(harbour, text):
    with pytest.raises(WakelineError, match="is no scheduler"):
        run(harbour, scheduler=text)


def test_a_stored_result_comes_back_whole(harbour, tmp_path):
    result = run(harbour)
    stored.save_result(result, tmp_path / "result.zip")
    back = stored.load_result(tmp_path / "result.zip", harbour)
    assert back.trips.equals(result.trips)
    assert back.fix_values.equals(result.fix_values)
    assert np.array_equal(back.layers[1].values, result.layers[1].values, equal_nan=True)
    ours, theirs = ([c.kind for out in r.charts for c in charts_of(out)] for r in (back, result))
    assert ours == theirs
    assert (back.record, back.files, back.metrics) == (result.record, result.files, result.metrics)


@pytest.mark.parametrize(("version", "charts"), [(1, 5), (2, 8), (3, 8), (4, 8), (5, 8)])
def test_files_of_every_format_open(version, charts):
    result = stored.load_result(SAVED / f"result-{version}.zip")
    assert sum(len(charts_of(output)) for output in result.charts) == charts
    assert (result.summary, result.table("longest").height, result.files) == (
        "Sorted by speed.",
        3,
        {"note.txt": b"hello"},
    )
    for model in (result.model, Model.load(SAVED / "model-1.safetensors", "sink")):
        assert (model.version, model.config, model.tensors["limit"].tolist()) == (
            3,
            {"unit": "kn"},
            [5],
        )


def test_foreign_damaged_and_newer_files_are_refused(save, tmp_path, monkeypatch):
    with pytest.raises(WakelineError, match="for sink, not for other"):
        Model.load(SAVED / "model-1.safetensors", "other")
    for load in (Model.load, stored.load_result):
        with pytest.raises(WakelineError, match="damaged"):
            load(save((SAVED / "result-1.zip").read_bytes()[:500]))
    monkeypatch.setattr(stored, "FORMAT", 0)
    with pytest.raises(WakelineError, match="newer"):
        stored.load_result(SAVED / "result-1.zip")


def test_a_run_outlives_the_switching_off_of_its_plugin(harbour):
    registry = kitchen_sink.registry()
    (plugin,) = (p for p in registry.plugins if registry.algorithm("sink") in p.offers)

    def switch_off(fraction, text):
        registry.switch(plugin.key, False)

    result = wakeline.run("sink", harbour, registry=registry, progress=switch_off)
    assert "sink" not in registry.algorithms
    assert result.record.versions["plugin"] == plugin.origin


def test_every_hook_is_in_the_guide():
    hooks = [name for name in vars(contract) if name.startswith("wakeline_")]
    assert len(hooks) == 3
    assert all(name in GUIDE.read_text("utf-8") for name in hooks)
