"""GBWTC as a whole, on simulated traffic whose answers are known."""

import numpy as np
import polars as pl
import pytest
import shapely
from sklearn.metrics import adjusted_rand_score

import wakeline
from tests.simulated import KNOT, WAYS, along, passages, place, random_ways, track
from wakeline import Fleet, WakelineError
from wakeline_plugins.gbwtc.compare import Comparer

LINE = along(WAYS["east"], 20)


def ari(result):
    return adjusted_rand_score(result.trips["label"], result.trips["nearest_cluster"])


@pytest.mark.parametrize("origin", [(-30, 45), (179.97, -20), (10, 80), (0, 89.7)], ids=str)
@pytest.mark.parametrize("settings", [{}, {"k": 3}], ids=str)
def test_routes_are_found_anywhere(read, origin, settings):
    result = wakeline.run("gbwtc", read(passages(origin=origin)), **settings)
    assert (ari(result), result.metrics["ari"], result.metrics["on_route"]) == (1, 1, 1)


def test_harbours_on_two_continents_in_one_file(read):
    far = passages(origin=(140, -35)).with_columns(
        pl.col("trip") + 100, pl.col("vessel", "label") + "far"
    )
    for settings in ({}, {"k": 6}):
        assert ari(wakeline.run("gbwtc", read(passages(), far), **settings)) == 1


def test_the_papers_preset_picks_k_by_silhouette(read):
    fleet = read(passages(fixes=120, step_s=15, noise_m=5))
    result = wakeline.run("gbwtc", fleet, preset="paper", seed=1)
    given = [wakeline.run("gbwtc", fleet, preset="paper", seed=1, k=k) for k in range(2, 16)]
    assert result.metrics["silhouette"] == pytest.approx(
        max(run.metrics["silhouette"] for run in given)
    )
    assert (
        result.trips.group_by("nearest_cluster").agg(pl.col("label").n_unique())["label"].max() == 1
    )


@pytest.mark.parametrize("each", [[30, 30], [60, 15], [600, 90]], ids=str)
@pytest.mark.parametrize("apart_m", [400, 2000])
def test_two_ways_between_the_same_berths_are_two_routes(read, each, apart_m):
    ways = {
        "inside": [(0, 0), (8000, 0)],
        "outside": [(0, 0), (2000, 0), (3000, apart_m), (5000, apart_m), (6000, 0), (8000, 0)],
    }
    assert ari(wakeline.run("gbwtc", read(passages(ways, each)))) == 1


@pytest.mark.parametrize("each", [40, 1500])
def test_one_broad_route_stays_one(read, each):
    result = wakeline.run("gbwtc", read(passages({"east": WAYS["east"]}, each, noise_m=120)))
    assert result.metrics["routes"] == 1
    assert result.metrics["on_route"] > 0.95


@pytest.mark.parametrize("settings", [{}, {"k": 2}], ids=str)
def test_a_route_that_stops_short_is_another_route(read, settings):
    ways = {"far": [(0, 0), (8000, 0)], "near": [(0, 0), (6400, 0)]}
    assert ari(wakeline.run("gbwtc", read(passages(ways, [80, 12])), **settings)) == 1


@pytest.mark.parametrize("settings", [{}, {"k": 3}], ids=str)
def test_detours_fit_no_route_even_when_a_few_are_alike(read, settings):
    ways = {**WAYS, "detour": [(0, 0), (3000, 0), (4000, -3000), (5000, 0), (8000, 0)]}
    trips = wakeline.run(
        "gbwtc", read(passages(ways, [70, 40, 40, 4 if settings else 6])), **settings
    ).trips
    assert set(trips.filter(cluster=-1)["label"]) == {"detour"}
    assert (trips.filter(label="detour")["cluster"] == -1).all()


def test_direction_can_be_ignored(read):
    for settings in ({}, {"k": 2}):
        result = wakeline.run("gbwtc", read(passages()), ignore_direction=True, **settings)
        assert result.table("routes").select("route", "trips").rows() == [
            ("Route 1 E–W", 40),
            ("Route 2 N–S", 20),
        ]
        assert result.table("routes")["width_m"].max() < 400


def test_the_table_of_routes(routes):
    table = routes.table("routes")
    assert table.select("route", "trips", "vessels", "reverse_cluster").rows() == [
        ("Route 1 E", 24, 6, 1),
        ("Route 1 W", 20, 6, 0),
        ("Route 2 N", 12, 6, None),
    ]
    east = table.row(0, named=True)
    assert (east["length_nm"], east["duration_min"]) == pytest.approx((8022 / 1852, 28.5), rel=0.01)
    assert routes.trips.filter(trip=east["representative_trip"])["label"].item() == "east"


def test_statuses_ranking_and_the_stretch_off_the_lanes(routes):
    outliers = routes.table("outliers")
    assert outliers.select("rank", "trip", "status", "nearest_route").rows() == [
        (1, 1001, "off-lane", "Route 1 E"),
        (2, 1000, "one-off", "Route 1 E"),
    ]
    stray = outliers.row(0, named=True)
    assert stray["start"] < stray["left_lanes"] < stray["rejoined_lanes"] < stray["end"]
    assert stray["stretch_nm"] == pytest.approx(11_400 / 1852, rel=0.1)
    assert outliers["score"][0] >= 50 > outliers["score"][1]
    assert (routes.trips["status"] == "route").to_list() == (routes.trips["cluster"] >= 0).to_list()


def test_a_corridor_holds_its_trips_and_little_more(routes, harbour_file):
    corridors = next(layer.features for layer in routes.layers if layer.name == "corridors")
    fixes = pl.read_csv(harbour_file).filter(label="east")
    assert (
        0.8
        < shapely.contains_xy(
            shapely.from_wkb(corridors["geometry"][0]), *fixes.select("lon", "lat").to_numpy().T
        ).mean()
        < 1
    )
    assert corridors["width_m"][0] == pytest.approx(2 * 1.645 * 28, rel=0.4)


def test_a_corridor_widens_only_where_trips_go(read):
    ways = {"straight": [(0, 0), (8000, 0)], "wide": [(0, 0), (4000, 120), (8000, 0)]}
    rows = passages(ways, [3, 2], noise_m=1)
    layers = {layer.name: layer for layer in wakeline.run("gbwtc", read(rows), k=1).layers}
    corridor = shapely.from_wkb(layers["corridors"].features["geometry"][0])
    assert shapely.contains_xy(corridor, *place([(4000, 90), (4000, -90)])).tolist() == [
        True,
        False,
    ]


def test_the_speed_along_a_route(read):
    straight = along([(0, 0), (6000, 0)], 21)
    trips = [
        track(straight, step_s=[60 + n] * 10 + [120] * 10, vessel=f"v{n}") for n in range(-4, 5)
    ]
    speeds = wakeline.run("gbwtc", read(*trips)).charts[0].rows
    assert speeds["speed_kn"].gather([4, 20]).to_list() == pytest.approx(
        [5 / KNOT, 2.5 / KNOT], abs=0.02
    )
    spread = speeds["speed_p90_kn"] - speeds["speed_p10_kn"]
    assert (spread[4], spread[20]) == pytest.approx(
        (300 / KNOT * (1 / 56.8 - 1 / 63.2), 0), abs=0.03
    )


def test_where_few_trips_repeat_the_summary_leads_with_the_fairways(read):
    result = wakeline.run("gbwtc", read(passages(random_ways(81, 30_000), [8] + [1] * 80)))
    assert result.table("routes")["trips"].to_list() == [8]
    assert result.summary.index("nm of fairways") < result.summary.index("8 of 88 trips")


def test_labels_parts_and_repetition_change_nothing(read):
    rows = passages(random_ways(30, 9000), each=9, noise_m=150)
    fleet = read(rows)
    in_parts = Fleet.of(fleet.load(), fleet.report, part_fixes=900)
    for settings in ({}, {"k": 9}, {"k": 9, "preset": "paper"}):
        first, *others = (
            wakeline.run("gbwtc", f, seed=5, **settings)
            for f in (read(rows.drop("label")), fleet, in_parts)
        )
        assert all(first.trips.equals(other.trips.drop("label")) for other in others)


def test_the_comparisons_grow_linearly(read, monkeypatch):
    counts, measure = [], Comparer._measure

    def counting(self, edits, *trips):
        counts[-1].append(edits.size)
        return measure(self, edits, *trips)

    monkeypatch.setattr(Comparer, "_measure", counting)
    for each in (150, 600):
        counts.append([])
        wakeline.run("gbwtc", read(passages(random_ways(15, 20_000), each, fixes=8, step_s=200)))
    assert sum(counts[1]) < 4.5 * sum(counts[0])


def test_the_sweep_peaks_at_the_true_k(read):
    sweep = wakeline.run("gbwtc", read(passages()), sweep=True).table("sweep")
    by_k = sweep.filter(varied="k")
    assert by_k["k"].to_list() == list(range(2, 16))
    assert by_k["k"][by_k["silhouette"].arg_max()] == 3
    assert sweep.filter(varied="cell_m")["cell_m"].n_unique() == 8


@pytest.mark.parametrize(
    "settings",
    [{}, {"k": 1}, {"preset": "paper"}, {"sweep": True, "ignore_direction": True}],
    ids=str,
)
@pytest.mark.parametrize("case", ["one trip", "identical trips", "trips that never move"])
def test_degenerate_fleets_give_a_result(read, tmp_path, case, settings):
    xy, count = {
        "one trip": (LINE, 1),
        "identical trips": (LINE, 8),
        "trips that never move": (np.zeros((1, 2)), 6),
    }[case]
    result = wakeline.run(
        "gbwtc", read(*(track(xy, vessel=f"v{n}", trip=n) for n in range(count))), **settings
    )
    assert result.trips["nearest_cluster"].to_list() == [0] * count
    assert result.metrics["routes"] == (
        0 if count == 1 and not {"k", "preset"} & set(settings) else 1
    )
    if not settings:
        assert tmp_path / "report.html" in result.export(tmp_path)


def test_more_routes_than_distinct_trips_is_a_warning(read):
    result = wakeline.run("gbwtc", read(*(track(LINE, vessel=f"v{n}") for n in range(8))), k=3)
    assert "Only 1 of the 3" in result.record.warnings[0]


def test_as_many_routes_as_trips(read):
    assert sorted(wakeline.run("gbwtc", read(passages(each=1)), k=3).trips["cluster"]) == [0, 1, 2]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"k": 59}, "59 routes cannot"),
        ({"cell_m": 0.2}, "too small"),
        ({"cell_m": 500_000}, "too large"),
        ({"lane_cell_m": 1}, "too small"),
    ],
)
def test_absurd_settings_are_refused(harbour, settings, message):
    with pytest.raises(WakelineError, match=message):
        wakeline.run("gbwtc", harbour, **settings)


def test_no_trips_is_refused(read):
    with pytest.raises(WakelineError, match="no trips"):
        wakeline.run("gbwtc", read(track(np.zeros((9, 2)))))


def test_the_sample_shows_the_staten_island_ferry():
    result = wakeline.run("gbwtc", wakeline.read(wakeline.SAMPLE))
    # From the terminal at St George to that at Whitehall.
    ends = {"start_lon": -74.072, "start_lat": 40.644, "end_lon": -74.013, "end_lat": 40.700}
    crossings = result.trips.filter(
        (pl.col(name) - value).abs() < 0.003 for name, value in ends.items()
    )
    assert crossings.height > 100
    assert (crossings["cluster"] == crossings["cluster"].mode()[0]).mean() > 0.95
    assert result.metrics["on_route"] > 0.7


@pytest.mark.parametrize("settings", [{}, {"k": 3}], ids=str)
def test_routes_found_in_a_sample_take_every_trip(read, monkeypatch, settings):
    far = passages({"far": [(0, 0), (3000, -4000), (8000, 0)]}, each=1, seed=1)
    whole = read(
        passages(each=[90, 60, 30]), far.with_columns(pl.col("trip") + 999, vessel=pl.lit("w"))
    )
    monkeypatch.setattr("wakeline_plugins.gbwtc.run.MAX_FITTED", 70)
    result = wakeline.run("gbwtc", Fleet.of(whole.load(), whole.report, 500), **settings)
    routed = result.trips.filter(status="route")
    assert (routed.height, adjusted_rand_score(routed["label"], routed["cluster"])) == (180, 1)
    assert result.table("routes")["trips"].to_list() == [90, 60, 30]
    assert "among 70 of the 181 trips" in result.record.warnings[0]
    centres = next(layer for layer in result.layers if layer.name == "routes").features
    own = centres.join(result.trips, on="trip", suffix="_own")
    assert own["cluster"].equals(own["cluster_own"], check_names=False)
