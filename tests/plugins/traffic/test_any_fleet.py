"""Every tool on fleets that hold next to nothing, and through parts that travel as pickles."""

import pickle

import numpy as np
import pytest
import shapely

import wakeline
from tests.simulated import track
from tests.traffic_scenes import calling, degrees, passing, silent, voyage
from wakeline import Fleet
from wakeline.plugin import Context

TOOLS = {
    "lines": ("passage-lines", {"lines": shapely.LineString(degrees([(-900, 50), (900, 50)]))}),
    "zones": ("zones", {"zones": shapely.Point(-30, 45).buffer(0.01), "speed_limit_kn": 5}),
    "berths": ("zones", {}),
    "events": ("events", {"routine": True}),
    "density": ("density", {"measure": "hours"}),
}
SCENES = {
    "one fix": [track(np.zeros((1, 2)))],
    "two fixes far apart": [track([(0, 0), (90_000, 0)], 86_400)],
    "never moves": [track(np.zeros((200, 2)))],
    "never stops": [passing("a", 0, (0, 0), 0)],
    "elsewhere": [passing("a", 0, (0, 0), 0, origin=(100, -50))],
    "over the pole": [passing("a", 0, (50, 0), 0, origin=(0, 89.99))],
}
BUSY = [
    silent(passing("a", 60, (0, 0), 0, minutes=90), 80, 120),
    passing("b", 60, (40, 0), 180),
    *(calling(f"c{n}", 0, (60 * n, 3000), 90) for n in range(2)),
]


@pytest.mark.parametrize("scene", SCENES)
def test_a_fleet_with_next_to_nothing_gives_a_result(read, scene):
    fleet = read(*SCENES[scene])
    found = {
        tool: wakeline.run(name, fleet, **rest).metrics for tool, (name, rest) in TOOLS.items()
    }
    assert found["lines"]["crossings"] == (scene == "never stops")
    assert found["zones"]["visits"] == (scene not in ("elsewhere", "over the pole"))
    assert found["berths"]["stops"] == (scene == "never moves")
    assert found["events"]["events"] == 0


@pytest.mark.parametrize("tool", ["lines", "zones", "berths", "events"])
@pytest.mark.parametrize("scene", [SCENES["elsewhere"], BUSY], ids=["nothing found", "busy"])
def test_results_export(read, tmp_path, tool, scene):
    name, settings = TOOLS[tool]
    written = wakeline.run(name, read(*scene), **settings).export(tmp_path)
    assert {"report.html", "map.html", "layers.gpkg"} <= {path.name for path in written}


@pytest.mark.parametrize("tool", TOOLS)
def test_parts_pickles_and_a_speed_log_change_nothing(read, save, monkeypatch, tool):
    name, settings = TOOLS[tool]
    whole = wakeline.run(name, read(*BUSY), **settings)
    log = voyage("log", (0, 0, 0), (9, 0, 0), sog=3.0).drop("lon", "lat")
    fleet = wakeline.read([save(*BUSY), save(log)])
    in_parts = Fleet.of(fleet.load(), fleet.report, part_fixes=1)

    def shipped(self, function, fleet, **shared):
        function, shared = pickle.loads(pickle.dumps((function, shared)))
        return pickle.loads(pickle.dumps([function(p.load(), **shared) for p in fleet.parts]))

    monkeypatch.setattr(Context, "map_parts", shipped)
    monkeypatch.setattr(Fleet, "load", None)
    parted = wakeline.run(name, in_parts, **settings)
    assert parted.metrics == pytest.approx(whole.metrics)
    assert all(table.rows.equals(parted.table(table.name)) for table in whole.tables)
