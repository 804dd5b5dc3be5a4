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

# The id, title and function; the files; what it needs; and how it is run.
_EXPORTERS = (
    ("pdf", "PDF", "figures:write_pdf", "The map on one page, for print", "positions", ""),
    ("png", "PNG", "figures:write_png", "The map as a picture, at 300 dpi", "positions", ""),
    ("svg", "SVG", "figures:write_svg", "The map for a drawing program", "positions", ""),
    (
        "map",
        "Interactive map",
        "webmap:write",
        "A web page that works offline",
        "positions",
        "usual aside",
    ),
    ("report", "Report", "report:write", "Summary, figures and tables", "", "usual"),
    ("overview", "The report's maps", "figures:write_overview", "PNG, SVG", "positions", "usual"),
    ("charts", "Charts as PNG and SVG", "figures:write_charts", "", "charts", "usual"),
    ("charts-pdf", "Charts as PDF", "figures:write_chart_pdfs", "", "charts", ""),
    ("tables", "CSV", "tables:write", "A file for each table", "", "usual aside plain"),
    ("workbook", "Excel", "workbook:write", "The summary and tables", "tables", "usual"),
    ("trips-excel", "Trips in Excel", "workbook:write_trips", "A row for each trip", "trips", ""),
    ("layers", "GeoPackage", "gis:write", "For QGIS and ArcGIS", "positions", "usual aside"),
    ("geojson", "GeoJSON", "geojson:write", "A file for each layer", "positions", "aside"),
    ("kml", "KML", "kml:write", "For Google Earth", "positions", ""),
    ("gpx", "GPX routes", "gpx:write", "For a chart plotter", "positions routes", ""),
    ("geotiff", "GeoTIFF", "geotiff:write", "Each grid, for QGIS", "rasters", "usual aside plain"),
    ("fixes", "Fixes as CSV", "extras:fixes_csv", "Every fix shown", "", "aside"),
    (
        "fixes-parquet",
        "Fixes as Parquet",
        "extras:fixes_parquet",
        "The same, but smaller",
        "",
        "aside",
    ),
    ("model", "Model", "extras:model", "To use on other data", "model", "usual plain"),
    ("files", "The algorithm's files", "extras:files", "", "files", "usual plain"),
)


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
    def exporter(id: str, title: str, write: str, files: str, needs: str, how: str) -> Exporter:
        return Exporter(
            id,
            title,
            f"wakeline.export.{write}",
            description=files,
            needs=tuple(needs.split()),
            usual="usual" in how,
            aside="aside" in how,
            takes_subject="plain" not in how,
        )

    return [exporter(*row) for row in _EXPORTERS]
