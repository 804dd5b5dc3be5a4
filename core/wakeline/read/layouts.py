"""The publishers' layouts, and what their files leave unsaid."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

DateOrder = Literal["dmy", "mdy"]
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


LAYOUTS = (
    Layout("NOAA MarineCadastre", "mmsi basedatetime sog", wraps=True),
    Layout("Danish Maritime Authority", "timestamp typeofmobile", date_order="dmy"),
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
