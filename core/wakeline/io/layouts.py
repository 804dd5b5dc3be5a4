"""The publishers' layouts, and what their files leave unsaid."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

DateOrder = Literal["dmy", "mdy", "ymd"]
SpeedUnit = Literal["kn", "m/s", "km/h", "mph", "0.1kn"]


@dataclass(frozen=True)
class Layout:
    """Column names are parted by spaces, and spelt as `columns.key_of` spells them."""

    name: str
    marks: str
    """The columns by which it is known."""
    names: Mapping[str, str] = field(default_factory=dict)
    """Its own names for a field, which go before the usual ones."""
    date_order: DateOrder | None = None
    speed_unit: SpeedUnit = "kn"
    wraps: bool = False
    ship_types: Mapping[str, str] = field(default_factory=dict)
    """Type codes that mean something else here than in AIS."""
    holds_tracks: bool = True
    headless: tuple[str, str] | None = None
    """For files with no header: how a row starts, with its cells joined by `|`, and the names."""


CONVERTED = "converted by Wakeline"
CONVERTED_COLUMNS = ("vessel", "trip", "time", "lon", "lat", "sog", "cog", "ship_type", "name")
_DANISH_COLUMNS = (
    "Timestamp;Type of mobile;MMSI;Latitude;Longitude;Navigational status;ROT;SOG;COG;Heading;IMO;"
    "Callsign;Name;Ship type;Cargo type;Width;Length;Type of position fixing device;Draught;"
    "Destination;ETA;Data source type;A;B;C;D"
)
_DANISH_ROW = r"\d\d/\d\d/\d{4} [\d:]{8}\|(Class [AB]|Base Station|AtoN|SAR Airborne)\|\d+\|"


LAYOUTS = (
    Layout("results of Wakeline", "track start end", holds_tracks=False),
    Layout("rows dropped by Wakeline", "file row reason vessel time text", holds_tracks=False),
    Layout(
        "NOAA MarineCadastre",
        "mmsi basedatetime sog",
        wraps=True,
        ship_types={"21": "tug", "22": "tug"},
    ),
    Layout(
        "Danish Maritime Authority",
        "timestamp typeofmobile",
        date_order="dmy",
        headless=(_DANISH_ROW, _DANISH_COLUMNS),
    ),
    Layout("AMSA", "craftid lat lon subtype timestamp", date_order="dmy"),
    Layout("AISHub", "mmsi tstamp navstat type"),
    Layout("AIS-catcher or gpsd", "class type mmsi scaled", {"mobile": "type"}),
    Layout("Kystverket", "mmsi datetime sog trueheading navstatus"),
    Layout("HELCOM", "timestamppretty mmsi sog", {"time": "timestamp timestamppretty"}, "dmy"),
    Layout("MarineTraffic", "mmsi shipid status speed lon course timestamp", speed_unit="0.1kn"),
    Layout("VesselFinder", "datetime mmsi speed aistype"),
    Layout("Spire", "mmsi speed collectiontype", {"time": "positionupdatedat"}),
    Layout("exactEarth", "mmsi messageid repeatindicator sog"),
    Layout("exactEarth", "mmsi tspos sog", {"time": "tspos"}),
    Layout("Global Fishing Watch", "segid timestamp lon lat"),
    Layout("Global Fishing Watch", "mmsi timestamp distancefromshore distancefromport"),
)
