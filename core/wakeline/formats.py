"""The built-in readers and exporters, offered through the same hooks as a plugin's."""

from wakeline.plugin import Exporter, Reader, hook

# A sentence on one of the first lines, unless it is a cell of a table that has latitudes too.
_NMEA = (
    rb"(?!(?i:[^\n]*\blat(itude)?\b[^\n]*[,;\t]))"
    rb"(?s:.)*?[!$]\0?([A-Z-]\0?){2}(V\0?D\0?[MO]|R\0?M\0?C|G\0?G\0?A|G\0?L\0?L)\0?,"
)
_WORKBOOK = rb"(?s)PK\x03\x04.*(\[Content_Types\]\.xml|xl/w)|\xd0\xcf\x11\xe0"
_GEOJSON = rb'(?s)(\xef\xbb\xbf)?\s*\{.*"Feature(Collection)?"'
_GPX = rb"(?s)(\xef\xbb\xbf)?\s*<(.*<)?gpx\b"


@hook
def wakeline_readers() -> list[Reader]:
    def reader(id: str, title: str, suffixes: str, start: bytes, streams: bool = False) -> Reader:
        read = f"wakeline.read.{id}:read"
        return Reader(id, title, tuple(suffixes.split()), read, signature=start, streams=streams)

    return [
        reader("delimited", "Delimited text", ".csv .tsv .txt .dat .log", b"", streams=True),
        reader("excel", "Excel workbook", ".xlsx .xlsm .xls", _WORKBOOK),
        reader("parquet", "Parquet and GeoParquet", ".parquet .pq .geoparquet", b"PAR1"),
        reader("gis", "GeoPackage and Shapefile", ".gpkg .shp", b""),
        reader("geojson", "GeoJSON", ".geojson .json", _GEOJSON, streams=True),
        reader("gpx", "GPX", ".gpx", _GPX, streams=True),
        reader("nmea", "NMEA log of AIS or GPS", ".nmea .nma .nm4 .ais", _NMEA, streams=True),
    ]


@hook
def wakeline_exporters() -> list[Exporter]:
    return [
        Exporter("tables", "Tables", "wakeline.export.tables:write", aside=True),
        Exporter("workbook", "Excel workbook", "wakeline.export.workbook:write"),
        Exporter("layers", "Layers for QGIS", "wakeline.export.gis:write", aside=True),
        Exporter("geotiff", "Grids for QGIS", "wakeline.export.geotiff:write", aside=True),
        Exporter("map", "Interactive map", "wakeline.export.webmap:write", aside=True),
        Exporter("report", "Figures and report", "wakeline.export.report:write"),
    ]
