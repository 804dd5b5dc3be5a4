"""What each part tells of reception: its silences, and where and when its vessels are heard."""

from typing import NamedTuple

import numpy as np
import polars as pl

from wakeline.arrays import Floats, Ints, offsets_of, runs_of
from wakeline.geo.geodesy import wrap_deg
from wakeline_plugins.traffic.legs import Legs
from wakeline_plugins.traffic.parameters import EventParameters
from wakeline_plugins.traffic.places import XYZ, cubes

BACK_XYZ = tuple(f"back_{axis}" for axis in XYZ)
WATER_M = 1500.0
DISTRICT_M, SLOT_S = 40_000.0, 600.0


class Hearing(NamedTuple):
    silences: pl.DataFrame
    """From the last fix before each to the first after it, with the place and motion of both."""
    fades: pl.DataFrame
    """Where and when a vessel under way is first or last heard, in the data or at a silence."""
    passages: pl.DataFrame
    """For each cube of `WATER_M`, the times that vessels under way are heard to come into it."""
    present: pl.DataFrame
    """For each cube of `DISTRICT_M` and slot of time, the vessels heard."""


def hearing_of(legs: Legs, params: EventParameters) -> Hearing:
    silent = legs.same_track & (legs.leg_s >= 60 * params.silence_min)
    heard = legs.same_track & ~silent
    # Both the report and the leg beside it must show a speed, as either alone is often wrong.
    leg_kn = np.pad(np.where(heard, legs.leg_kn, np.nan), 1, constant_values=np.nan)
    speed_kn = np.fmin(legs.sog, np.fmax(leg_kn[:-1], leg_kn[1:]))
    moving = speed_kn >= params.under_way_kn

    spells = runs_of(offsets_of(~heard))
    ends = np.append(spells[:-1], spells[1:] - 1)
    fades = _at(legs, ends[moving[ends]]).rename({"start": "time"})
    passages = cubes(legs.points[moving], WATER_M).with_columns(spell=offsets_of(~heard)[moving])
    slot = (legs.seconds // SLOT_S).astype(np.int64)
    fresh = np.append(True, (np.diff(slot) != 0) | ~legs.same_track)
    return Hearing(
        _silences(legs, np.flatnonzero(silent), speed_kn),
        fades,
        passages.filter(pl.struct(pl.all()).rle_id().diff().fill_null(1) > 0).group_by(XYZ).len(),
        cubes(legs.points[fresh], DISTRICT_M)
        .with_columns(slot=slot[fresh])
        .group_by(pl.all())
        .len(),
    )


def _at(legs: Legs, fix: Ints) -> pl.DataFrame:
    place = pl.DataFrame(legs.points[fix], XYZ, orient="row")
    return place.with_columns(track=legs.track[fix], start=legs.seconds[fix])


def _silences(legs: Legs, leg: Ints, speed_kn: Floats) -> pl.DataFrame:
    intervals = pl.DataFrame({"track": legs.track[1:], "leg_s": legs.leg_s})
    usual = (
        intervals.filter(legs.same_track).group_by("track").agg(usual_s=pl.col("leg_s").median())
    )
    course = legs.tracks.column("cog")
    silences = _at(legs, leg).hstack(pl.DataFrame(legs.points[leg + 1], BACK_XYZ, orient="row"))
    return silences.with_columns(
        course=np.nan_to_num(course[leg]),
        end=legs.seconds[leg + 1],
        distance_m=legs.leg_m[leg],
        speed_kn=np.nan_to_num(speed_kn[leg]),
        turn_deg=np.nan_to_num(np.abs(wrap_deg(course[leg + 1] - course[leg]))),
    ).join(usual, on="track", maintain_order="left")
