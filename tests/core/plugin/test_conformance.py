"""The conformance check passes good plugins, and names the fault of bad ones."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import wakeline
from tests.simulated import track
from wakeline.plugin.registry import Registry
from wakeline.simulation import simulate_tugs
from wakeline.testing import check_algorithm, simulated_fleet

EXAMPLE = Path(__file__).parents[3] / "plugins" / "example"
PLUGIN = """
import random
import polars as pl
from wakeline.plugin import *

@hook
def wakeline_algorithms():
    return [Algorithm("odd", "Odd", "odd:run", description={description!r})]

def run(fleet, params, context):
    {body}
    return Result()
"""


@pytest.fixture(scope="module")
def fleet():
    return simulated_fleet()


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("return (", "must load"),
        ("pass", "must be described"),
        ("return 5", "well-formed"),
        ("fleet.load().fixes[0, 'sog'] = 99", "leave the fleet"),
        ("return Result(metrics={'x': random.random()})", r"same seed.*metrics\['x'\]"),
        ("return Result(summary=str(context.map_parts(lambda t: 1, fleet)))", "cut into parts"),
        ("context.progress(50)", "out of range"),
        ("try: context.progress(0.5)\n    except BaseException: pass", "went on"),
        ("return Result(summary={1})", "summary cannot be"),
        ("return Result(tables=[Table('t', 'T', pl.DataFrame({'a': [[1]]}))])", "exported"),
    ],
)
def test_each_broken_rule_is_named(body, rule, tmp_path):
    description = "" if body == "pass" else "It is odd."
    (tmp_path / "odd.py").write_text(PLUGIN.format(body=body, description=description))
    with pytest.raises(AssertionError, match=rule):
        check_algorithm("odd", tmp_path / "odd.py")


def test_the_example_conforms(fleet):
    spells = check_algorithm("speeding", EXAMPLE, fleet=fleet, limit_kn=10).table("spells")
    assert spells.height >= (fleet.trips["speed_kn"] > 11).sum() > 0
    assert not spells["vessel"].str.contains("north").any()


def test_the_guides_code_runs(tmp_path, monkeypatch, capsys):
    guide = (EXAMPLE.parents[1] / "docs" / "plugins.md").read_text("utf-8")
    plugin, check, loading = re.findall(r"```python\n(.*?)```", guide, re.S)[:3]
    monkeypatch.chdir(tmp_path)
    Path("fast_trips.py").write_text(plugin)
    exec(check + loading, {})
    assert "id='fast-trips'" in capsys.readouterr().out


def test_route_finding_conforms(fleet):
    result = check_algorithm("gbwtc", fleet=fleet)
    assert result.trips.select("cluster", "label").n_unique() == result.metrics["routes"] == 3


@pytest.mark.parametrize(
    ("algorithm", "parameters"),
    [
        ("density", {}),
        ("events", {}),
        ("zones", {"zones": "POLYGON((-30.1 44.9, -29.95 44.9, -29.95 45.02, -30.1 44.9))"}),
        ("passage-lines", {"lines": "LINESTRING(-29.95 44.9, -29.95 45.1)"}),
    ],
)
def test_the_traffic_plugins_conform(fleet, algorithm, parameters):
    assert check_algorithm(algorithm, fleet=fleet, **parameters).summary


def test_the_tug_profile_conforms(read):
    quick = {"moves": 15_000, "runs": 1, "whales": 10, "iterations": 10, "duration_s": 600}
    result = check_algorithm("tug-profile", fleet=read(simulate_tugs(3, 15)), **quick)
    assert result.table("profile").height == 600


def test_the_example_finds_the_fast_stretch(read):
    speeds = np.repeat([8.0, 15.0, 8.0, 20.0, 8.0], [5, 4, 3, 1, 2])
    fleet = read(track(np.outer(np.cumsum(speeds * 1852 / 60), (1, 0)), sog=speeds))
    registry = Registry()
    registry.load(EXAMPLE)
    spells = wakeline.run("speeding", fleet, registry=registry).table("spells")
    registry.remove(EXAMPLE)
    times = fleet.load().fixes["time"]
    assert spells.select("start", "end", "top_kn").rows() == [(times[5], times[8], 15)]


def test_the_example_is_found_once_it_is_installed(command, harbour_file, tmp_path, monkeypatch):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=EXAMPLE, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    monkeypatch.syspath_prepend(tmp_path / "site")
    flags = ("-o", tmp_path, "--format", "summary-text", "--limit-kn", 50)
    assert command("run", "speeding", harbour_file, *flags)[0] == 0
    assert "Spells over 50 kn: 0." in (tmp_path / "summary.txt").read_text()
    for name in [name for name in sys.modules if name.startswith("wakeline_speeding")]:
        del sys.modules[name]
