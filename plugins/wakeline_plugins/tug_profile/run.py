"""One run of the tug profile, from a fleet to a result."""

from dataclasses import replace

import numpy as np
import polars as pl

from wakeline import Fleet, WakelineError
from wakeline.plugin import Context, Result
from wakeline_plugins.tug_profile import charts, comparison, files, layers, tables
from wakeline_plugins.tug_profile.components import reduce
from wakeline_plugins.tug_profile.conditions import find_conditions
from wakeline_plugins.tug_profile.energy import choose_engine
from wakeline_plugins.tug_profile.findings import Findings
from wakeline_plugins.tug_profile.held_out import HeldOut, hold_out
from wakeline_plugins.tug_profile.markov import Chain, learn_chain
from wakeline_plugins.tug_profile.parameters import ProfileParameters
from wakeline_plugins.tug_profile.reference_data import ReferenceData
from wakeline_plugins.tug_profile.segments import cut_fleet
from wakeline_plugins.tug_profile.synthesis import Profile, synthesise
from wakeline_plugins.tug_profile.validation import ProfileStatistics, judge
from wakeline_plugins.tug_profile.vessel_selection import choose_limits, choose_tracks, likely_fixes


def run(fleet: Fleet, params: ProfileParameters, context: Context) -> Result:
    main = 0.15 if params.compare else 1.0
    with context.stage("Cleaning and cutting the record", 0, 0.2 * main):
        chosen = choose_tracks(fleet, params.craft, context)
        limits = choose_limits(fleet, chosen, params, context)
        engine = choose_engine(fleet, params, limits, context)
        per_fix = context.keeps_fix_values(likely_fixes(fleet, chosen))
        cut = cut_fleet(fleet, chosen, params, limits, engine, context, per_fix)
    with context.stage("Finding the conditions", 0.2 * main, 0.45 * main):
        components = reduce(cut.source, params.variance_pct)
        conditions = find_conditions(components, params, context)
        if engine and (unknown := set(engine.loads) - set(range(1, conditions.k + 1))):
            raise WakelineError(
                f"loads: there is no condition {min(unknown)}. They run from 1 to {conditions.k}."
            )
        vessel = cut.source.segments["track"].replace_strict(chosen["track"], chosen["vessel"])
        source = cut.source.with_columns(
            vessel.alias("vessel"),
            cluster=conditions.partition.labels + 1,
            distance=conditions.distances,
        )
        cut = replace(cut, source=source)
        chain = learn_chain(source, conditions.k)
    with context.stage("Building the profile", 0.45 * main, 0.95 * main):
        target = ProfileStatistics.of_source(source, limits.limit_ms2)
        profile, held_out = _build(source, target, chain, params, context)
    with context.stage("Describing the result", 0.95 * main, main):
        found = Findings(
            params,
            fleet.report,
            chosen,
            limits,
            engine,
            cut,
            components,
            conditions,
            chain,
            target,
            profile,
            judge(profile.speed_kn, target),
            held_out,
        )
        result = _result(found, context)
    if params.compare:
        with context.stage("Comparing methods", main, 1):
            more = comparison.compare(fleet, found, context)
        result = replace(result, tables=[*result.tables, *more])
    return result


def _build(
    source: ReferenceData,
    target: ProfileStatistics,
    chain: Chain,
    params: ProfileParameters,
    context: Context,
) -> tuple[Profile, HeldOut | None]:
    """The profile, and beside it a second one that some of the vessels have no part in."""

    def build(part: int) -> Profile | HeldOut | None:
        random = np.random.default_rng([context.seed, part])
        if part:
            return hold_out(source, target, chain, params, random, context.progress)
        return synthesise(source, target, chain, params.selection, params, random, context.progress)

    profile, held_out = context.threads(build, (0, 1))
    assert isinstance(profile, Profile)
    return profile, held_out if isinstance(held_out, HeldOut) else None


def _result(found: Findings, context: Context) -> Result:
    for warning in found.warnings():
        context.warn(warning)
    limits, engine = found.limits, found.engine
    chosen = {"top_kn": limits.top_kn, "limit_ms2": limits.limit_ms2, "gap_s": limits.gap_s}
    if engine:
        chosen |= {"rated_kw": engine.rated_kw, "design_kn": engine.design_kn}
    own_tables = tables.all_tables(found)
    rows: dict[str, pl.DataFrame] = {table.name: table.rows for table in own_tables}
    return Result(
        summary=found.summary(),
        metrics=found.metrics(),
        parameters={"k": found.conditions.k, **chosen},
        clusters=rows["conditions"].select("cluster", "name"),
        tables=own_tables,
        layers=layers.all_layers(found),
        charts=charts.all_charts(found, rows, context.seed),
        charts_lead=True,
        fix_values=found.cut.fix_values,
        files={"source.parquet": files.source_parquet(found), "fastsim.csv": files.cycle(found)},
    )
