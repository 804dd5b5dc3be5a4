"""What a user may say about a file that the file cannot say itself."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

DateOrder = Literal["dmy", "mdy"]
SpeedUnit = Literal["kn", "m/s", "km/h", "mph"]


class ReadOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    columns: dict[str, str | int] = Field(default_factory=dict)
    """Field to column name, or to column number counted from 1."""
    date_order: DateOrder | None = None
    speed_unit: SpeedUnit | None = None
    timezone: str | None = None
    encoding: str | None = None
    gap_min: float = Field(default=30, gt=0, allow_inf_nan=False)
    stop_kn: float = Field(default=1.5, ge=0, allow_inf_nan=False)
