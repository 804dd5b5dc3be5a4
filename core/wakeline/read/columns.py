"""Recognising what each column of a table holds, from its header."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from unicodedata import normalize

from wakeline.errors import AmbiguityError, WakelineError
from wakeline.read.layouts import LAYOUTS, Layout

# Each field's usual names, best first, as `key_of` spells them.
_NAMES = {
    "vessel": "mmsi sourcemmsi mmsinumber mmsino vesselmmsi userid ssvid vessel vesselid shipid "
    "targetid target trackid objectid ship craft boat boatid",
    "trip": "trip tripid tripno tripnumber voyage voyageid trajid trajectoryid trajectory",
    "time": "timestamp basedatetime datetime time aispostimestamp positiontimestamp msgtimestamp "
    "positiontime msgtime dateandtime datetimestamp gpstime fixtime utctime utcdatetime utc "
    "unixtime epoch ts t elapsedtime elapsed seconds secs sec",
    "date": "date day",
    "lon": "lon longitude long lng longitudedegrees x",
    "lat": "lat latitude latitudedegrees y",
    "sog": "sog speedoverground speed groundspeed gpsspeed shipspeed vesselspeed velocity spd v",
    "cog": "cog courseoverground course",
    "heading": "heading trueheading hdg",
    "draught": "draught draft",
    "status": "navigationalstatus navigationstatus navstatus navstat status",
    "name": "vesselname shipname name",
    "imo": "imo imonumber imono imonr",
    "ship_type": "shiptype vesseltype aistype shipandcargotype typeofship shiptypecode "
    "vesseltypecode typename",
    "length": "length loa shiplength vessellength",
    "mobile": "typeofmobile messageid msgid messagetype msgtype messagenr",
    "label": "label",
}
FIELDS = tuple(_NAMES)
_SHAPEFILE_CHARS = 10  # where it cuts its names
MMSI_NAMES = re.compile("mmsi|ssvid", re.I)

_UNIT_WORDS = (
    "utc|gmt|local|lt|deg|degrees|dd|wgs84|kn|kt|kts|knots?|mps|ms|m s|m/s|kmh|kph|km h|km/h|mph|"
    "m|s|sec|seconds|min|minutes|h|hours|meters|metres"
)
_UNIT = re.compile(rf"[(\[].*|[ ]({_UNIT_WORDS})( ?x10)?$")
_SPEED_UNITS = {
    "km/h": r"km ?/?h|kph",
    "mph": r"mph|mi/h",
    "m/s": r"\bm ?/?s|mps",
    "kn": r"\bk(n|t|ts|nots?)(\b|x10)",
}
_TIME_UNITS = {1e-3: r"\b(ms|millis)", 60.0: r"\bmin", 3600.0: r"\bh(rs?|ours?)?\b(?!:)"}


def _words(header: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", normalize("NFKC", header[:200]))
    return " ".join(spaced.lower().replace("_", " ").split())


@lru_cache(maxsize=4096)
def key_of(header: str) -> str:
    """A header without its letter case, spacing, punctuation and unit."""
    return re.sub(r"[\W_]", "", _UNIT.sub("", _words(header)))


def unit_of(header: str) -> str:
    """What a header says after the name, such as `(km/h)` or `utc`."""
    unit = _UNIT.search(_words(header))
    return unit[0].strip() if unit else ""


def speed_unit_of(header: str) -> str | None:
    unit = unit_of(header)
    return next((name for name, form in _SPEED_UNITS.items() if re.search(form, unit)), None)


def seconds_a_tick(header: str) -> float:
    """The unit of a column of elapsed time."""
    unit = unit_of(header)
    return next((seconds for seconds, form in _TIME_UNITS.items() if re.search(form, unit)), 1.0)


def numbered(width: int) -> list[str]:
    """The column names of a table that has none."""
    return [str(n + 1) for n in range(width)]


def is_numbered(header: Sequence[str]) -> bool:
    return list(header) == numbered(len(header))


def layout_of(header: Sequence[str]) -> Layout | None:
    keys = set(map(key_of, header))
    return next((layout for layout in LAYOUTS if keys.issuperset(layout.marks.split())), None)


def recognise(header: Sequence[str], chosen: Mapping[str, str | int]) -> dict[str, int]:
    """Each field's column, counted from 0. The user's choices that fit this header come first."""
    keys = [key_of(name) for name in header]
    spelt = [name.strip().casefold() for name in header]
    found: dict[str, int] = {}
    for field, choice in chosen.items():
        wanted = str(choice).strip().casefold()
        if wanted and wanted in spelt and isinstance(choice, str):
            found[field] = spelt.index(wanted)
        elif wanted.isdecimal() and 1 <= int(wanted) <= len(header):
            found[field] = int(wanted) - 1
    layout = layout_of(header)
    places: dict[str, list[int]] = {}
    for n, key in enumerate(keys):
        places.setdefault(key, []).append(n)
    cut = [n for n, name in enumerate(spelt) if len(name) == _SHAPEFILE_CHARS and len(keys[n]) > 7]
    for field, usual in _NAMES.items():
        names = f"{layout.names.get(field, '') if layout else ''} {usual}".split()
        free = [n for name in names for n in places.get(name, ())]
        free += [n for n in cut for name in names if name.startswith(keys[n])]
        free = [n for n in free if n not in found.values()]
        if free and field not in chosen:
            # Of "Time (local)" and "Time (UTC)", the second needs no question.
            twins = [n for n in free if keys[n] == keys[free[0]]]
            found[field] = max(twins, key=lambda n: "utc" in spelt[n])
    if "time" not in found and "time" not in chosen and "date" in found:
        found["time"] = found.pop("date")
    if "vessel" not in found and "vessel" not in chosen:
        stand_ins = [
            found.get("imo"),
            found.get("name"),
            keys.index("id") if "id" in keys else None,
        ]
        if (column := next((n for n in stand_ins if n is not None), None)) is not None:
            found["vessel"] = column
    return {field: found[field] for field in FIELDS if field in found}


def looks_like_tracks(fields: Collection[str]) -> bool:
    """Whether a table with these fields is meant as tracks, and not as a list of ships or ports."""
    placed, moving = "lon" in fields or "lat" in fields, "sog" in fields
    return ("time" in fields) + placed + moving >= 2


def missing_field(fields: Collection[str]) -> str | None:
    """The first field that tracks need, and that is not among these."""
    is_speed_log = "sog" in fields and "lon" not in fields and "lat" not in fields
    needed = ["time"] if is_speed_log else ["time", "lon", "lat"]
    return next((field for field in needed if field not in fields), None)


def objection(header: Sequence[str], chosen: Mapping[str, str | int]) -> WakelineError | None:
    """Why a table with this header cannot be read as tracks."""
    found = recognise(header, chosen)
    listed = ", ".join(name.strip()[:30] for name in header[:12]) + " …" * (len(header) > 12)
    for field, choice in chosen.items():
        if field not in found and choice != "":
            return WakelineError(f"it has no column '{choice}'. Its columns are: {listed}.")
    if (missing := missing_field(found)) is None:
        return None
    word = {"lon": "longitude", "lat": "latitude"}.get(missing, missing)
    unknown = f"no {word} column was recognised among: {listed}."
    return AmbiguityError(
        f"it has no header to say which column is the {word}." if is_numbered(header) else unknown,
        f"Name it with --column {missing}=NAME_OR_NUMBER.",
        f"columns.{missing}",
    )
