"""The built-in readers and exporters, offered through the same hooks as a plugin's."""

from functools import partial

from wakeline.plugin import Exporter, Reader, hook

# A sentence on one of the first lines, unless it is a cell of a table that has latitudes too.
_NMEA = (
    rb"(?!(?i:[^\n]*\blat(itude)?\b[^\n]*[,;\t]))"
    rb"(?s:.)*?[!$]\0?([A-Z-]\0?){2}(V\0?D\0?[MO]|R\0?M\0?C|G\0?G\0?A|[GT]\0?L\0?L|G\0?N\0?S|T\0?T\0?M)\0?,"
)
_WORKBOOK = rb"(?s)PK\x03\x04.*(\[Content_Types\]\.xml|xl/w)|\xd0\xcf\x11\xe0"
_JSON = rb'(?is)(\xef\xbb\xbf)?[\s\[]*\{.*"(Feature(Collection)?|coordinates|\w*lat(itude)?)"'
_GPX = rb"(?s)(\xef\xbb\xbf)?\s*<(.*<)?gpx\b"
_KML = rb"(?s)(\xef\xbb\xbf)?\s*<(.*<)?kml\b"
_MODULES = {"geojson": "json", "google-earth": "kml"}  # which plugins may have taken as ids


@hook
def wakeline_readers() -> list[Reader]:
    def reader(id: str, title: str, suffixes: str, start: bytes, streams: bool = False) -> Reader:
        read = f"wakeline.io.{_MODULES.get(id, id)}:read"
        return Reader(id, title, tuple(suffixes.split()), read, signature=start, streams=streams)

    return [
        reader("delimited", "Delimited text", ".csv .tsv .txt .dat .log", b"", streams=True),
        reader("excel", "Excel workbook", ".xlsx .xlsm .xls", _WORKBOOK),
        reader("parquet", "Parquet and GeoParquet", ".parquet .pq .geoparquet", b"PAR1"),
        reader("gis", "GeoPackage and Shapefile", ".gpkg .shp", b""),
        reader("geojson", "JSON and GeoJSON", ".geojson .json .jsonl .ndjson", _JSON, streams=True),
        reader("google-earth", "KML", ".kml", _KML, streams=True),
        reader("gpx", "GPX", ".gpx", _GPX, streams=True),
        reader("nmea", "NMEA log of AIS or GPS", ".nmea .nma .nm4 .ais", _NMEA, streams=True),
    ]


@hook
def wakeline_exporters() -> list[Exporter]:
    of_subject = partial(Exporter, takes_subject=True)
    return [
        of_subject(
            "pdf",
            "PDF",
            "wakeline.export.figures:write_pdf",
            description="The map on one page, for print",
            needs=("positions",),
            usual=False,
        ),
        of_subject(
            "png",
            "PNG",
            "wakeline.export.figures:write_png",
            description="The map as a picture, at 300 dpi",
            needs=("positions",),
            usual=False,
        ),
        of_subject(
            "svg",
            "SVG",
            "wakeline.export.figures:write_svg",
            description="The map for a drawing program",
            needs=("positions",),
            usual=False,
        ),
        of_subject(
            "map",
            "Interactive map",
            "wakeline.export.webmap:write",
            description="A web page that works offline",
            needs=("positions",),
            aside=True,
        ),
        of_subject(
            "report",
            "Report",
            "wakeline.export.report:write",
            description="Summary, figures and tables",
            needs=(),
        ),
        of_subject(
            "overview",
            "The report's maps",
            "wakeline.export.figures:write_overview",
            description="PNG, SVG",
            needs=("positions",),
        ),
        of_subject(
            "charts",
            "Charts as PNG and SVG",
            "wakeline.export.figures:write_charts",
            needs=("charts",),
        ),
        of_subject(
            "charts-pdf",
            "Charts as PDF",
            "wakeline.export.figures:write_chart_pdfs",
            needs=("charts",),
            usual=False,
        ),
        Exporter(
            "tables",
            "CSV",
            "wakeline.export.tables:write",
            description="A file for each table",
            needs=(),
            aside=True,
        ),
        of_subject(
            "workbook",
            "Excel",
            "wakeline.export.workbook:write",
            description="The summary and tables",
            needs=("tables",),
        ),
        of_subject(
            "trips-excel",
            "Trips in Excel",
            "wakeline.export.workbook:write_trips",
            description="A row for each trip",
            needs=("trips",),
            usual=False,
        ),
        of_subject(
            "layers",
            "GeoPackage",
            "wakeline.export.gis:write",
            description="For QGIS and ArcGIS",
            needs=("positions",),
            aside=True,
        ),
        of_subject(
            "geojson",
            "GeoJSON",
            "wakeline.export.geojson:write",
            description="A file for each layer",
            needs=("positions",),
            usual=False,
            aside=True,
        ),
        of_subject(
            "kml",
            "KML",
            "wakeline.export.kml:write",
            description="For Google Earth",
            needs=("positions",),
            usual=False,
        ),
        of_subject(
            "gpx",
            "GPX routes",
            "wakeline.export.gpx:write",
            description="For a chart plotter",
            needs=("positions", "routes"),
            usual=False,
        ),
        Exporter(
            "geotiff",
            "GeoTIFF",
            "wakeline.export.geotiff:write",
            description="Each grid, for QGIS",
            needs=("rasters",),
            aside=True,
        ),
        of_subject(
            "fixes",
            "Fixes as CSV",
            "wakeline.export.extras:fixes_csv",
            description="Every fix shown",
            needs=(),
            usual=False,
            aside=True,
        ),
        of_subject(
            "fixes-parquet",
            "Fixes as Parquet",
            "wakeline.export.extras:fixes_parquet",
            description="The same, but smaller",
            needs=(),
            usual=False,
            aside=True,
        ),
        Exporter(
            "model",
            "Model",
            "wakeline.export.extras:model",
            description="To use on other data",
            needs=("model",),
        ),
        Exporter(
            "files", "The algorithm's files", "wakeline.export.extras:files", needs=("files",)
        ),
    ]
