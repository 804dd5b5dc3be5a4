"""Recognising what each column of a table holds, from its header."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from unicodedata import normalize

from wakeline.errors import AmbiguityError, NoTracksError, WakelineError, column_choice
from wakeline.io.layouts import CONVERTED, CONVERTED_COLUMNS, LAYOUTS, Layout

# Each field's usual names, best first, as `key_of` spells them.
_NAMES = {
    "vessel": "mmsi sourcemmsi mmsinumber mmsino vesselmmsi userid ssvid vessel vesselid shipid "
    "craftid targetid target trackid objectid ship craft boat boatid "
    "船舶识别码 선박번호 선박식별번호",
    "trip": "trip tripid tripno tripnumber voyage voyageid trajid trajectoryid trajectory",
    # The time of the fix goes before a plain one, which is then that of polling or of logging.
    "time": "positiontime positiontimestamp postime aispostimestamp positionupdatedat fixtime "
    "timeoffix lastpositiontime lastpositionupdate lastposition aistime msgtimestamp msgtime "
    "定位时间 timestamp basedatetime datetime time dateandtime datetimestamp gpstime utctime "
    "utcdatetime utc unixtime epoch tstamp rxtime ts t elapsedtime elapsed seconds secs sec "
    "时间 時間 일시 시간 시각",
    "date": "date day 日期 날짜 일자",
    "zone": "timezone tz utcoffset gmtoffset timezoneoffset tzoffset offset zone 时区 시간대",
    "lon": "lon longitude long lng longitudedegrees x 经度 經度 경도",
    "lat": "lat latitude latitudedegrees y 纬度 緯度 위도",
    "position": "geometry geom thegeom wkt wkb wktgeom wkbgeometry shape position location point "
    "coordinates latlon latlng latlong lonlat lnglat",
    "sog": "sog speedoverground speed groundspeed gpsspeed shipspeed vesselspeed velocity spd v "
    "航速 对地航速 速度 船速 속력 대지속력 속도 선속",
    "cog": "cog courseoverground course 航向 对地航向 航迹向 침로 대지침로",
    "heading": "heading trueheading hdg 船首向 船艏向 艏向 선수방위 선수방향",
    "draught": "draught draft 吃水 흘수",
    "status": "navigationalstatus navigationstatus navstatus navstat status 航行状态 항해상태",
    "name": "vesselname shipname name 船名 船舶名称 선명 선박명",
    "imo": "imo imonumber imono imonr",
    "mobile": "typeofmobile messageid msgid messagetype msgtype messagenr",
    "ship_type": "shiptype vesseltype aistype shipandcargotype typeofship shiptypecode "
    "vesseltypecode typename type 船舶类型 船舶類型 船型 선종 선박종류",
    "length": "length loa shiplength vessellength 船长 船長 길이",
    "beam": "beam width breadth shipwidth vesselwidth 船宽 船寬",
    "call_sign": "callsign 呼号 호출부호",
    "flag": "flag flagstate flagcountry flagcode 船旗 국적",
    "destination": "destination dest 目的地 목적지",
    "label": "label",
}
# After those come the headers that hold one of these words, unless they are about something else.
_WORDS = {
    "time": re.compile(r"\b(\w*date|local|report|utc)?time(stamp)?\b|时间|時間|일시|시간|시각"),
    "lon": re.compile(r"\b(lon|lng|long|longi|longitude)\b|经度|경도"),
    "lat": re.compile(r"\b(lat|lati|latitude)\b|纬度|위도"),
}
_SOMETHING_ELSE = re.compile(
    r"\b([ea]t[ad]|arrival|departure|start|end|first|min|max|dest\w*|origin|port|zone|since|to|"
    r"from|diff|delta|step|next|prev\w*|range|name|acc\w*|err\w*)\b|到达|도착"
)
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
_LOCAL_TIME = re.compile(
    r"local|(utc|gmt) ?[+-] ?0*[1-9]|\b(africa|america|asia|australia|europe|pacific)/|"
    r"\b(lt|(ak|nz|a[cew]|[acemnp])[sd]t|[cew]es?t|[bghijk]st|[cew]at|sast|msk|sgt|hkt|pht|myt|"
    r"wib|wita?|ict|pkt|brt|art|clt|trt)\b|北京|当地|本地|한국|현지"
)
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


def is_local_time(header: str) -> bool:
    return bool(_LOCAL_TIME.search(_words(header)))


def is_utc(header: str) -> bool:
    return bool(re.search("utc|gmt", header.lower())) and not is_local_time(header)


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
    if list(header[: len(CONVERTED_COLUMNS)]) == list(CONVERTED_COLUMNS):
        return Layout(CONVERTED, "")
    keys = set(map(key_of, header))
    return next((layout for layout in LAYOUTS if keys.issuperset(layout.marks.split())), None)


def recognise(
    header: Sequence[str],
    chosen: Mapping[str, str | int],
    fits: Callable[[str, int], bool] = lambda field, column: True,
) -> dict[str, int]:
    """Each field's column, counted from 0. The user's choices that fit this header come first.

    `fits` says whether a column's values suit a field that its name suggests.
    """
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
        free += _with_word(field, tuple(header))
        free = [n for n in dict.fromkeys(free) if n not in found.values()]
        if field in chosen or (field == "position" and found.keys() & {"lon", "lat"}):
            continue
        # Unreadable times are kept, for the message that shows them.
        if free := [n for n in free if fits(field, n)] or (free if field == "time" else []):
            # Of "Time (local)" and "Time (UTC)", the second needs no question.
            twins = [n for n in free if keys[n] == keys[free[0]] or is_local_time(header[free[0]])]
            found[field] = max(twins, key=lambda n: is_utc(header[n]))
    if "time" not in found and "time" not in chosen and "date" in found:
        found["time"] = found.pop("date")
    if "vessel" not in found and "vessel" not in chosen:
        stand_ins = [found.get("imo"), found.get("name"), *places.get("id", ())]
        if usable := [n for n in stand_ins if n is not None and fits("vessel", n)]:
            found["vessel"] = usable[0]
    return {field: found[field] for field in FIELDS if field in found}


@lru_cache(maxsize=256)
def _with_word(field: str, header: tuple[str, ...]) -> list[int]:
    if field not in _WORDS:
        return []
    spelt = (re.sub(r"[\W\d]+", " ", _words(_UNIT.sub("", name))) for name in header)
    columns = [
        n
        for n, words in enumerate(spelt)
        if [f for f, word in _WORDS.items() if word.search(words)] == [field]
        and not _SOMETHING_ELSE.search(words)
    ]
    return columns if field == "time" or len(columns) == 1 else []


def is_placed(fields: Collection[str]) -> bool:
    return any(field in fields for field in ("lon", "lat", "position"))


def looks_like_tracks(header: Sequence[str], chosen: Mapping[str, str | int]) -> bool:
    """Whether a table is meant as tracks, and not as a list of ships or ports, or as results."""
    fields, layout = recognise(header, chosen), layout_of(header)
    is_result = layout is not None and not layout.holds_tracks and not chosen
    return ("time" in fields) + is_placed(fields) + ("sog" in fields) >= 2 and not is_result


def missing_field(fields: Collection[str]) -> str | None:
    """The first field that tracks need, and that is not among these."""
    is_speed_log = "sog" in fields and not is_placed(fields)
    needed = ["time"] if is_speed_log or "position" in fields else ["time", "lon", "lat"]
    return next((field for field in needed if field not in fields), None)


def objection(
    header: Sequence[str], chosen: Mapping[str, str | int], found: Mapping[str, int]
) -> WakelineError | None:
    """Why a table with this header, in which these fields were found, is not read as tracks."""
    if (layout := layout_of(header)) and not layout.holds_tracks and not chosen:
        return NoTracksError(f"it holds {layout.name}, and no tracks. Open the file it came from.")
    listed = ", ".join(name.strip()[:30] for name in header[:12]) + (
        " …" if len(header) > 12 else ""
    )
    for field, choice in chosen.items():
        if field not in found and choice != "":
            return WakelineError(f"it has no column '{choice}'. Its columns are: {listed}.")
    if (missing := missing_field(found)) is None:
        return None
    word = {"lon": "longitude", "lat": "latitude"}.get(missing, missing)
    unknown = f"no {word} column was recognised among: {listed}."
    return AmbiguityError(
        f"it has no header to say which column is the {word}." if is_numbered(header) else unknown,
        f"Name it with {column_choice(missing, 'NAME_OR_NUMBER')}.",
        f"columns.{missing}",
    )
