"""One run of `events`, from a fleet to a result."""

import polars as pl

from wakeline import Fleet
from wakeline.plugin import Context, Result
from wakeline_plugins.traffic.events import approaches, outputs
from wakeline_plugins.traffic.events.gaps import gaps_and_outages
from wakeline_plugins.traffic.events.loitering import loitering
from wakeline_plugins.traffic.events.rendezvous import rendezvous
from wakeline_plugins.traffic.parameters import EventParameters
from wakeline_plugins.traffic.stops import judge_stops, stops_with_drift
from wakeline_plugins.traffic.survey import Survey

_SILENCE_H = 24.0


def run(fleet: Fleet, params: EventParameters, context: Context) -> Result:
    survey, cases = Survey.of(fleet, params, context, _SILENCE_H), {}
    with context.stage("Finding the berths and anchorages", 0, 0.2):
        stops = judge_stops(pl.concat(survey.map(stops_with_drift)))
    if params.find in ("all", "gaps"):
        with context.stage("Finding the gaps", 0.2, 0.4):
            cases[outputs.GAP], cases[outputs.OUTAGE] = gaps_and_outages(survey, stops, params)
    if params.find != "gaps":  # a rendezvous is one event, and not also loitering or an approach
        with context.stage("Finding the rendezvous", 0.4, 0.6):
            met = rendezvous(survey, stops, params)
    if params.find in ("all", "loitering"):
        with context.stage("Finding the loitering", 0.6, 0.8):
            cases[outputs.LOITERING] = loitering(survey, stops, met, params)
    if params.find in ("all", "approaches"):
        with context.stage("Finding the close approaches", 0.8, 1):
            found = approaches.close_approaches(survey, params)
        cases[outputs.APPROACH] = approaches.judged(found, stops, met, params)
    if params.find in ("all", "rendezvous"):
        cases[outputs.RENDEZVOUS] = met
    return outputs.result_of(cases, survey, params.routine)
