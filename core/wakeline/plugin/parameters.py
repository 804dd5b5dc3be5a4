"""Parameters are declared once, and give the form, the flags and the validation."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, TypeVar, Union, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FilePath,
    PlainSerializer,
    ValidationError,
    model_validator,
)
from pydantic.fields import FieldInfo

from wakeline.errors import WakelineError

Kind = Literal[
    "bool",
    "int",
    "float",
    "text",
    "choice",
    "column",
    "measurement",
    "model",
    "lines",
    "polygons",
    "run",
]
M = TypeVar("M", bound=BaseModel)

_PLAIN: dict[Any, Kind] = {bool: "bool", int: "int", float: "float", str: "text"}
_HOST_NAMES = {"seed", "device", "output", "files", "progress", "plot", "registry", "fleet", "help"}


@dataclass(frozen=True)
class _Special:
    kind: Kind


def _shapes(kind: Literal["lines", "polygons"], value: Any) -> Any:
    from wakeline.geo.shapes import as_wkt  # imports shapely

    return as_wkt(os.fspath(value) if isinstance(value, os.PathLike) else value, kind)


ColumnName = Annotated[str, _Special("column")]
"""A column of the trip table. The host checks that it exists."""
Measurement = Annotated[str, _Special("measurement")]
"""One of the file's own numeric columns of the fixes. The host checks that it exists."""
SavedModel = Annotated[FilePath, _Special("model")]
"""A file for `Model.load`."""
Lines = Annotated[dict[str, str], BeforeValidator(partial(_shapes, "lines")), _Special("lines")]
"""Name to WKT in WGS84. Users give a GIS file, shapely geometries or WKT."""
Polygons = Annotated[
    dict[str, str], BeforeValidator(partial(_shapes, "polygons")), _Special("polygons")
]


def _result(value: Any) -> Any:
    from wakeline.results.result import Result  # imports Polars

    if not isinstance(value, Result):
        raise WakelineError(f"'{value}' is no result. Only a project has runs to name by number.")
    return value


EarlierRun = Annotated[
    Any,
    BeforeValidator(_result),
    PlainSerializer(lambda result: result.record.number or result.record.title),
    _Special("run"),
]
"""A `Result` with its fleet. Users give the number of a run of the same project."""


class Parameters(BaseModel):
    """The base of every algorithm's parameter model."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """For each value of a `preset` field, the values that it gives the fields left unset."""

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: Any) -> Any:
        return {**cls.presets.get(str(given.get("preset")), {}), **given}


def parameter(
    default: Any,
    title: str,
    help: str,
    *,
    unit: str = "",
    low: float | None = None,
    high: float | None = None,
    advanced: bool = False,
) -> Any:
    """Declare a parameter. A default of None shows as "Automatic", and `...` makes it required."""
    extra: dict[str, Any] = {"unit": unit, "advanced": advanced}
    return Field(default, title=title, description=help, ge=low, le=high, json_schema_extra=extra)


@dataclass(frozen=True)
class Description:
    """One parameter, as a front end needs it."""

    name: str
    kind: Kind
    title: str
    help: str
    unit: str
    default: Any
    optional: bool
    choices: tuple[str, ...]
    advanced: bool
    low: float | None = None
    high: float | None = None


def describe(model: type[Parameters]) -> list[Description]:
    return [_describe(name, info) for name, info in model.model_fields.items()]


def _describe(name: str, info: FieldInfo) -> Description:
    if name in _HOST_NAMES:
        raise TypeError(f"the parameter name '{name}' belongs to the host")
    annotation: Any = info.annotation
    options = (
        get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    )
    base = next(option for option in options if option is not NoneType)
    marks = list(info.metadata)
    if get_origin(base) is Annotated:
        base, *more = get_args(base)
        marks += more
    choices = get_args(base) if get_origin(base) is Literal else ()
    kind = next((m.kind for m in marks if isinstance(m, _Special)), None)
    kind = kind or ("choice" if choices else _PLAIN.get(base))
    if kind is None:
        raise TypeError(f"no form can show the type of the parameter '{name}'")
    extra = info.json_schema_extra if isinstance(info.json_schema_extra, dict) else {}
    return Description(
        name=name,
        kind=kind,
        title=info.title or name.replace("_", " ").capitalize(),
        help=info.description or "",
        unit=str(extra.get("unit", "")),
        default=None if info.is_required() else info.get_default(call_default_factory=True),
        optional=NoneType in options,
        choices=choices,
        advanced=bool(extra.get("advanced")),
        low=next((mark.ge for mark in marks if hasattr(mark, "ge")), None),
        high=next((mark.le for mark in marks if hasattr(mark, "le")), None),
    )


def validated(model: type[M], values: Mapping[str, Any]) -> M:
    """The model for these values, or one plain message about the first that is wrong."""
    try:
        return model.model_validate(dict(values))
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0]) if fault["loc"] else "parameters"
        if fault["type"] == "extra_forbidden":
            known = ", ".join(model.model_fields)
            raise WakelineError(f"There is no parameter '{name}'. Choose from: {known}.") from None
        given = f" (it is {fault['input']})" if name in values else ""
        raise WakelineError(f"{name}: {fault['msg']}{given}.") from None
