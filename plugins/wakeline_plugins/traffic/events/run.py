"""One run of `events`, from a fleet to a result."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from wakeline import Fleet
from wakeline.analysis import SHIP, Legs, judge_stops, kinds_of, passages_of, stops_of
from wakeline.geo import summed
from wakeline.plugin import Context, LegMapper, Result
from wakeline_plugins.traffic.events import approaches, drifting, gaps, outputs
from wakeline_plugins.traffic.events.encounters import Moves
from wakeline_plugins.traffic.events.exclusions import part_of
from wakeline_plugins.traffic.events.loitering import loitering, spells_of
from wakeline_plugins.traffic.events.rendezvous import rendezvous, slow_moves
from wakeline_plugins.traffic.events.severity import presence_of, scored
from wakeline_plugins.traffic.events.vessels import Vessels
from wakeline_plugins.traffic.parameters import EventParameters
from wakeline_plugins.traffic.silences import rules_of
from wakeline_plugins.traffic.tables import VESSEL

_AWAITING_S = 6 * 3600.0  # for so long, a ship may lie in wait for its rendezvous

_Parts = Mapping[str, list[Any]]


def run(fleet: Fleet, params: EventParameters, context: Context) -> Result:
    mapper = LegMapper(fleet, context, rules_of(fleet, params))
    with context.stage("Going through the tracks", 0, 0.5):
        parts = _survey(mapper, params)
        presence, vessels = summed(parts["presence"]), _vessels(fleet, parts)
    score, cases, passages = partial(scored, presence=presence), {}, None
    if "silences" in parts:
        with context.stage("Finding the gaps", 0.5, 0.6):
            heard, passages = summed(parts["heard"], "slot"), summed(parts["passages"])
            found, outages = gaps.gaps_and_outages(
                pl.concat(parts["silences"]), heard, passages, vessels, params
            )
            cases = {outputs.GAP: score(found), outputs.OUTAGE: outages}
    if params.find != "gaps":
        with context.stage("Finding the meetings", 0.6, 1):
            cases |= _others(parts, mapper, vessels, score, params)
    wanted = {kind: rows for kind, rows in cases.items() if outputs.is_asked(kind, params.find)}
    return outputs.result_of(wanted, fleet, passages, params.routine)


def _survey(mapper: LegMapper, params: EventParameters) -> _Parts:
    """What each finder needs of each part, from one pass through the fleet."""
    finders: dict[str, Callable[[Legs], Any]] = {
        "stops": stops_of,
        "kinds": kinds_of,
        "presence": presence_of,
    }
    if params.find in ("all", "gaps"):
        finders["silences"] = partial(gaps.silences_of, params=params)
        finders["heard"] = gaps.heard_of
        finders["passages"] = partial(passages_of, period_s=mapper.fleet.period_s)
    if params.find != "gaps":
        finders["moving"] = partial(approaches.moves_under_way, params=params)
        finders["drifts"], finders["stoppings"] = drifting.drifts_of, drifting.stoppings_of
    if params.find in ("all", "loitering"):
        finders["spells"] = partial(spells_of, params=params)
    answers = mapper.map(_each_finder, finders=list(finders.values()))
    return {name: [answer[n] for answer in answers] for n, name in enumerate(finders)}


def _each_finder(legs: Legs, finders: list[Callable[[Legs], Any]]) -> list[Any]:
    return [finder(legs) for finder in finders]


def _vessels(fleet: Fleet, parts: _Parts) -> Vessels:
    table = fleet.tracks.select("track", *VESSEL).join(pl.concat(parts["kinds"]), on="track")
    table = table.with_columns(assists=pl.col("ship_type").is_in(["tug", "pilot"]))
    return Vessels(table, judge_stops(pl.concat(parts["stops"])))


def _others(
    parts: _Parts,
    mapper: LegMapper,
    vessels: Vessels,
    score: Callable[[pl.DataFrame], pl.DataFrame],
    params: EventParameters,
) -> dict[str, pl.DataFrame]:
    """These overlap: a rendezvous is one event, and not also drifting or loitering."""
    slow = slow_moves(mapper, vessels.stops, params)
    passings = approaches.passings(Moves.concat(parts["moving"]), slow, params, mapper.context)
    alongside = pl.col("track").is_in(approaches.assisting(passings).implode())
    assists = pl.col("assists") | alongside & (pl.col("kind") != SHIP)
    vessels = replace(vessels, table=vessels.table.with_columns(assists))

    met = rendezvous(slow, vessels, params, mapper.context)
    close = score(approaches.close_approaches(passings, met, vessels, params))
    met, collisions = score(met), close.filter("collided")
    adrift = part_of(
        score(drifting.drifting(pl.concat(parts["drifts"]), vessels)), met, _AWAITING_S
    )
    stopped = score(drifting.sudden_stops(pl.concat(parts["stoppings"]), vessels))
    cases = {
        outputs.APPROACH: close,
        outputs.RENDEZVOUS: met,
        outputs.DRIFTING: adrift,
        outputs.SUDDEN_STOP: part_of(part_of(stopped, collisions), met),
    }
    if "spells" in parts:
        lingering = score(loitering(pl.concat(parts["spells"]), vessels, params))
        cases[outputs.LOITERING] = part_of(part_of(lingering, met, _AWAITING_S), adrift)
    return cases
