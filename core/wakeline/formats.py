"""The built-in readers and exporters, offered through the same hooks as a plugin's."""

from wakeline.plugin import Exporter, Reader, hook


@hook
def wakeline_readers() -> list[Reader]:
    text = (".csv", ".tsv", ".txt", ".dat", ".gz")
    return [
        Reader("delimited", "Delimited text", text, "wakeline.read.delimited:read"),
        Reader("parquet", "Parquet", (".parquet", ".pq"), "wakeline.read.parquet:read"),
    ]


@hook
def wakeline_exporters() -> list[Exporter]:
    return [
        Exporter("tables", "Tables", "wakeline.export.tables:write"),
        Exporter("layers", "Layers for QGIS", "wakeline.export.gis:write"),
        Exporter("map", "Interactive map", "wakeline.export.webmap:write"),
        Exporter("report", "Figures and report", "wakeline.export.report:write"),
    ]
