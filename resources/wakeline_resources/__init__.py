"""Sample data, lakes, icons and page templates."""

from pathlib import Path

_HERE = Path(__file__).parent

SAMPLE = _HERE / "samples" / "new-york-harbor.parquet"
SAMPLE_CREDIT = "AIS from NOAA MarineCadastre, through Sandia National Laboratories' Tracktable"
SIMULATED_TUGS = _HERE / "samples" / "simulated-tugs.parquet"
LAKES = _HERE / "land" / "lakes.parquet"
ICON = _HERE / "icons" / "wakeline.svg"
TEMPLATES = _HERE / "templates"
