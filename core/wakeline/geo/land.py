"""The one source of land, for the map, the exports and the distance to the shore.

It is indexed on first use, and from then on mapped into memory, so that opening it costs nothing.
"""

import os
import subprocess
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wakeline.arrays import Flags, Floats, Ints
from wakeline.errors import WakelineError

CREDIT = "Coast: © OpenStreetMap contributors (ODbL). Lakes: GSHHG (LGPL). Not for navigation."

CELL_DEG = 0.25
CELLS = round(360 / CELL_DEG)
"""The cells along each side of the Mercator square, which reaches to 85 degrees."""

_LAYOUT = 1  # raise it when the arrays or the lakes change


class LandIndex(NamedTuple):
    """Closed rings in Mercator coordinates, the largest first, to be filled by the even-odd rule.

    Each ring is cut into chunks of a few edges. Bounds are west, south, east and north.
    """

    points: Floats
    chunk_ends: Ints
    """Each chunk's first and last point."""
    chunk_bounds: Floats
    ring_chunks: Ints
    """The offsets of the rings among the chunks."""
    ring_bounds: Floats
    """By side, and then by ring."""
    ring_extents: Floats
    """Width plus height."""
    cell_offsets: Ints
    cell_chunks: Ints
    """The chunks that reach into each cell, row by row from the south-west."""
    middle_on_land: Flags


@cache
def land_index() -> LandIndex:
    folder = _home() / f"land-{_LAYOUT}-{version('roaring-landmask')}"
    whole = folder / "whole"
    try:
        if not whole.exists():
            _build(folder, whole)
        arrays = (np.load(folder / f"{name}.npy", mmap_mode="r") for name in LandIndex._fields)
        return LandIndex(*map(np.asarray, arrays))
    except (OSError, ValueError, EOFError, subprocess.CalledProcessError) as error:
        raise WakelineError(
            f"{folder}: the index of the coastline cannot be written or read. It needs 200 MB of "
            "disk and 1.2 GB of memory. Remove that folder, and start again."
        ) from error


def _home() -> Path:
    """In Wakeline's own virtual environment, so that it goes with that, or in the user's cache."""
    if sys.prefix != sys.base_prefix and os.access(sys.prefix, os.W_OK):
        return Path(sys.prefix, "share", "wakeline")
    from platformdirs import user_cache_path

    return user_cache_path("wakeline", False)


def _build(folder: Path, whole: Path) -> None:
    """`whole` is written last, so an index that was cut short is built again."""
    from filelock import FileLock

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "building.lock"):
        if not whole.exists():
            command = [sys.executable, "-P", "-m", "wakeline.geo.land_index", str(folder)]
            subprocess.run(command, check=True, capture_output=True)
            whole.touch()
