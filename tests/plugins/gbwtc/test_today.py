"""A new day against saved routes, on simulated traffic whose answers are known."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest

import wakeline
from tests.simulated import START, WAYS, along, passages, random_ways, track
from wakeline import Fleet, WakelineError
from wakeline.plugin import Model
from wakeline_plugins.gbwtc.route_model import VERSION

SAVED = Path(__file__).parent / "saved"
ROUTES = {"east": "Route 1 E", "west": "Route 1 W", "north": "Route 2 N"}


def new_day(origin=(-30, 45)):
    """Five ordinary trips on each way, and four odd ones."""
    east = along(WAYS["east"], 20)
    odd = {
        "fast": (east, 40),
        "slow": (east, 135),
        "stray": (along([(0, 0), (3000, -4000), (8000, 0)], 20), 90),
        "half": (along(WAYS["east"][:2], 20), 45),
    }
    return passages(each=5, seed=7, origin=origin), *(
        track(xy, step_s, name, origin=origin, trip=100 + n, label=name)
        for n, (name, (xy, step_s)) in enumerate(odd.items())
    )


def check_new_day(result):
    ordinary = result.trips.filter(pl.col("label").is_in(list(WAYS)))
    assert set(ordinary.select("label", "nearest_route", "status", "pace").rows()) == {
        (way, route, "route", "usual") for way, route in ROUTES.items()
    }
    departures = result.table("departures")
    assert departures["rank"].to_list() == [1, 2, 3]
    assert dict(departures["vessel", "departure"].rows()) == {
        "stray": "off-lane",
        "fast": "fast",
        "slow": "slow",
    }
    assert result.trips.filter(label="half")["status"].item() == "one-off"
    roles = {layer.name: layer.role for layer in result.layers}
    assert roles["unusual_speed"] != roles["off_lane"]


@pytest.fixture
def model_of(tmp_path):
    def saved(result):
        result.model.save(tmp_path / "routes.safetensors")
        return tmp_path / "routes.safetensors"

    return saved


@pytest.mark.parametrize("origin", [(-30, 45), (179.97, -20)], ids=str)
@pytest.mark.parametrize("settings", [{}, {"k": 3}], ids=str)
def test_a_new_day_is_assigned_and_its_departures_ranked(read, model_of, origin, settings):
    week = wakeline.run("gbwtc", read(passages(each=[24, 20, 12], origin=origin)), **settings)
    check_new_day(wakeline.run("gbwtc", read(*new_day(origin)), model=model_of(week)))


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_model_of_every_version_still_opens(read, tmp_path, version):
    result = wakeline.run("gbwtc", read(*new_day()), model=SAVED / f"gbwtc-{version}.safetensors")
    check_new_day(result)
    assert (result.metrics["on_fairways"] > 0.8) == (version > 1)
    result.export(tmp_path)
    check_new_day(wakeline.run("gbwtc", read(*new_day()), model=tmp_path / "model.safetensors"))


@pytest.mark.parametrize("settings", [{}, {"ignore_direction": True}, {"k": 12}], ids=str)
def test_a_model_gives_its_own_trips_their_routes(read, model_of, settings):
    far = passages(origin=(140, -35)).with_columns(
        pl.col("trip") + 1000, pl.col("vessel", "label") + "far"
    )
    fleet = read(passages(random_ways(9, 9000), each=9), far)
    first = wakeline.run("gbwtc", fleet, **settings)
    in_parts = Fleet.of(fleet.load(), fleet.report, part_fixes=500)
    again = wakeline.run("gbwtc", in_parts, model=model_of(first))
    columns = ("cluster", "nearest_route", "distance")
    assert again.trips.select(columns).equals(first.trips.select(columns))
    assert (
        again.table("routes")["usual_trips"].to_list() == first.table("routes")["trips"].to_list()
    )


def test_the_papers_preset_saves_its_own_rule(read, model_of):
    fleet = read(passages(fixes=120, step_s=15, noise_m=5))
    first = wakeline.run("gbwtc", fleet, preset="paper", k=3)
    again = wakeline.run("gbwtc", fleet, model=model_of(first))
    assert again.trips["cluster"].equals(first.trips["cluster"])
    assert again.parameters["preset"] == "paper"


def test_a_trip_is_judged_the_same_whatever_else_sails(read, routes, model_of):
    day = read(*new_day())
    whole = wakeline.run("gbwtc", day, model=model_of(routes)).trips.filter(vessel="fast")
    alone = wakeline.run("gbwtc", read(new_day()[1]), model=model_of(routes))
    columns = ("cluster", "distance", "pace", "score")
    assert alone.trips.select(columns).equals(whole.select(columns))
    assert alone.table("routes")["trips"].to_list() == [1, 0, 0]
    assert alone.table("departures")["reason"][0].startswith("fast followed Route 1 E at 20.5 kn")


def test_a_route_that_ferries_and_tows_share_has_room_for_both(read, model_of):
    east = along(WAYS["east"], 20)

    def fleet(steps_s):
        return read(*(track(east, step_s, f"v{n:02}") for n, step_s in enumerate(steps_s)))

    model = model_of(wakeline.run("gbwtc", fleet([40] * 16 + [160] * 4)))
    result = wakeline.run("gbwtc", fleet([25, 42, 165, 240]), model=model)
    assert result.trips["pace"].to_list() == ["fast", "usual", "usual", "slow"]


def test_a_hole_in_the_data_does_not_thin_the_usual_trips(read, model_of):
    east = along(WAYS["east"], 20)
    days = [
        [track(east, 90, f"v{n}", START + timedelta(days=day, hours=n)) for n in range(6)]
        for day in (0, 30)
    ]
    model = model_of(wakeline.run("gbwtc", read(*days[0], *days[1])))
    today = wakeline.run("gbwtc", read(*days[0]), model=model)
    assert today.table("routes").select("trips", "usual_trips").row(0) == (6, 6)


def test_a_model_with_no_routes_still_knows_the_lanes(read, model_of, tmp_path):
    week = wakeline.run("gbwtc", read(passages({"east": WAYS["east"]}, each=4)))
    result = wakeline.run("gbwtc", read(*new_day()[1:]), model=model_of(week))
    assert result.table("departures")["vessel"].to_list() == ["stray"]
    assert tmp_path / "out" / "report.html" in result.export(tmp_path / "out")


def test_other_waters_are_called_so(read, routes, model_of):
    result = wakeline.run("gbwtc", read(passages(origin=(150, -45))), model=model_of(routes))
    assert (result.metrics["not_enough_data"], result.metrics["off_lane"]) == (1, 0)
    assert "Is it a model of these waters?" in result.record.warnings[0]


def test_the_command_keeps_a_model_that_is_in_its_output_folder(routes, save, command, tmp_path):
    routes.export(tmp_path)
    model = tmp_path / "model.safetensors"
    status, said, _ = command("run", "gbwtc", save(*new_day()), "--model", model, "-o", tmp_path)
    assert (status, "1 unusually fast" in " ".join(said.split())) == (0, True)
    assert pl.read_csv(tmp_path / "departures.csv")["vessel"][:2].to_list() == ["fast", "slow"]
    assert Model.load(model).config == routes.model.config


def test_what_cannot_be_used_is_refused(harbour, routes, tmp_path):
    model, path = routes.model, tmp_path / "model.safetensors"
    shifted = {**model.tensors, "offsets": model.tensors["offsets"] + 1}
    for given, settings, message in [
        (replace(model, version=VERSION + 1), {}, "newer Wakeline"),
        (replace(model, plugin="erl-dtc"), {}, "a model for erl-dtc"),
        (replace(model, tensors=shifted), {}, "damaged"),
        (replace(model, config={}), {}, "damaged"),
        (model, {"k": 2}, "'Routes' has no effect"),
    ]:
        given.save(path)
        with pytest.raises(WakelineError, match=message):
            wakeline.run("gbwtc", harbour, model=path, **settings)
