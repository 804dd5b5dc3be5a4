"""What a user may say about a file that the file cannot say itself."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field

from wakeline.errors import WakelineError
from wakeline.io.columns import FIELDS
from wakeline.io.layouts import DateOrder, SpeedUnit
from wakeline.plugin.parameters import validated

OF_A_FILE = ("columns", "date_order", "speed_unit", "timezone", "encoding")
"""The options that describe one kind of file. The others hold for a whole import."""

Answers = Mapping[str, Mapping[str, Any]]
"""Options for the tables that have a certain header, by `Part.key`."""


class ReadOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    columns: dict[str, str | int] = Field(default_factory=dict)
    """Field to column name, to column number counted from 1, or to "" for none."""
    date_order: DateOrder | None = None
    speed_unit: SpeedUnit | None = None
    timezone: str | None = None
    encoding: str | None = None
    gap_min: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    stop_kn: float = Field(default=1.5, ge=0, allow_inf_nan=False)
    fleet_list: Path | None = None


def checked(options: Mapping[str, Any]) -> ReadOptions:
    chosen = validated(ReadOptions, options)
    for field in chosen.columns:
        if field not in FIELDS:
            raise WakelineError(f"'{field}' is no field. Use one of: {', '.join(FIELDS)}.")
    try:
        ZoneInfo(chosen.timezone or "UTC")
    except (KeyError, ValueError, OSError) as error:
        raise WakelineError(
            f"'{chosen.timezone}' is no time zone. Use a name such as Europe/Oslo."
        ) from error
    try:
        "a".encode(chosen.encoding or "utf-8")
    except (LookupError, ValueError) as error:
        raise WakelineError(
            f"'{chosen.encoding}' is no encoding. Use a name such as utf-8 or cp1252."
        ) from error
    return chosen
