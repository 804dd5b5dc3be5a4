"""The parameters of the four traffic tools."""

from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import field_validator

from wakeline import WakelineError
from wakeline.plugin import Lines, Parameters, Polygons, parameter

_WEEK_MIN = 7 * 24 * 60


class TrafficParameters(Parameters):
    longest_leg_min: float | None = parameter(
        None,
        "Longest leg",
        "A vessel is taken to sail straight between two fixes up to this far apart, and no "
        "farther. By default the gaps are the data's own, bridged where a vessel held its course.",
        unit="min",
        low=0.1,
        high=_WEEK_MIN,
        advanced=True,
    )


class LineParameters(TrafficParameters):
    lines: Lines | None = parameter(None, "Lines", "The lines to count the passages over.")
    local_time: str = parameter(
        "UTC", "Local time", "The time zone for hours and weekdays, such as Europe/Oslo."
    )
    steady: bool = parameter(
        True,
        "Ignore swinging",
        "Count the to and fro of a vessel that lies on a line as one crossing, or as none.",
        advanced=True,
    )

    @field_validator("local_time")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        try:
            return ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise WakelineError(f"'{name}' is no time zone. Try one like Europe/Oslo.") from None


class ZoneParameters(TrafficParameters):
    zones: Polygons | None = parameter(
        None, "Zones", "The polygons. Without any, berths and anchorages are found from the stops."
    )
    speed_limit_kn: float | None = parameter(
        None, "Speed limit", "List the visits that exceed it; none by default.", unit="kn", low=0.1
    )
    least_dwell_min: float = parameter(
        0, "Shortest visit", "Leave out shorter visits, such as passing ones.", unit="min", low=0
    )
    step_min: float | None = parameter(
        None,
        "Occupancy step",
        "The time that each row of the occupancy covers.",
        unit="min",
        low=0.1,
        high=366 * 24 * 60,
        advanced=True,
    )
    silence_h: float = parameter(
        24,
        "Silence at rest",
        "A vessel that falls silent at rest, and is heard at the same spot within this time, "
        "has stayed.",
        unit="h",
        low=0,
        advanced=True,
    )
    steady: bool = parameter(
        True,
        "Ignore swinging",
        "Count the to and fro of a vessel that lies on a zone's edge as one visit.",
        advanced=True,
    )


class EventParameters(TrafficParameters):
    find: Literal[
        "all", "gaps", "loitering", "approaches", "rendezvous", "drifting", "sudden-stops"
    ] = parameter("all", "Find", "The kind of event to look for.")
    silence_min: float | None = parameter(
        None,
        "Gap",
        "The shortest silence that is an AIS gap. By default the gaps are the data's own.",
        unit="min",
        low=1,
    )
    loiter_min: float = parameter(
        60, "Loitering", "The shortest time in one area that is loitering.", unit="min", low=5
    )
    approach_m: float = parameter(
        200,
        "Close approach",
        "Two vessels are close within this distance, between their antennas.",
        unit="m",
        low=1,
        high=10_000,
    )
    rendezvous_min: float = parameter(
        30, "Rendezvous", "The shortest time together that is a rendezvous.", unit="min", low=5
    )
    routine: bool = parameter(
        False,
        "List routine cases too",
        "Also list what has an ordinary cause, such as a tug at work, with that cause.",
    )
    loiter_m: float = parameter(
        1852,
        "Loitering radius",
        "A vessel loiters within this distance of one spot.",
        unit="m",
        low=10,
        high=100_000,
        advanced=True,
    )
    rendezvous_m: float = parameter(
        300,
        "Rendezvous distance",
        "Two slow vessels are together within this distance.",
        unit="m",
        low=1,
        high=10_000,
        advanced=True,
    )
    under_way_kn: float = parameter(
        3,
        "Under way from",
        "Gaps and close approaches need this speed; a rendezvous is slower.",
        unit="kn",
        low=0.5,
        high=50,
        advanced=True,
    )


class DensityParameters(TrafficParameters):
    measure: Literal["transits", "hours"] = parameter(
        "transits",
        "Measure",
        "The trips that pass through each cell, or the hours that vessels spend in it.",
    )
    cell_m: float | None = parameter(
        None, "Cell size", "The side of a grid cell.", unit="m", low=1, high=1_000_000
    )
