"""Sample data, icons and page templates."""

from pathlib import Path

_HERE = Path(__file__).parent

SAMPLE = _HERE / "samples" / "new-york-harbor.parquet"
SAMPLE_CREDIT = "AIS from NOAA MarineCadastre, through Sandia National Laboratories' Tracktable"
SIMULATED_TUGS = _HERE / "samples" / "simulated-tugs.parquet"
ICON = _HERE / "icons" / "wakeline.svg"
TEMPLATES = _HERE / "templates"
