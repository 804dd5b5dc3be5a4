"""The texts of the Help menu."""

from importlib.metadata import version

from wakeline.geo import land
from wakeline_resources import SAMPLE_CREDIT

KEYS = """On the map: drag to pan, scroll to zoom, and rest on a track for its vessel.
Click selects, Shift and a drag selects a box, and Ctrl adds to the selection.
Right-click to rename a cluster, explain an outlier, or filter to the selection.

On the timeline: drag to choose a period, click for a moment, double-click for all.

P  pan and pick      B  box      L  lasso      R  range and bearing
Space  play or pause      Esc  leave the tool, then clear the selection
F2  rename a cluster      F3  explain      Ctrl+F  find a vessel"""


def about() -> str:
    credits = f"{land.CREDIT}\nSample: {SAMPLE_CREDIT}."
    return f"Wakeline {version('wakeline')}, a GIS for vessel tracks. MIT licence.\n\n{credits}"
