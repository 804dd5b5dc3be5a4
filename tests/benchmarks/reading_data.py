"""Simulated national files for the reading benchmarks."""

from functools import reduce
from operator import xor

import numpy as np
import polars as pl
import pyais

from tests.simulated import KNOT, START

_EACH = 500  # fixes a vessel, as in a day of NOAA's


def traffic(rows, seed=0):
    """MarineCadastre's columns, in time order. Vessels lie moored for half of the time."""
    rng = np.random.default_rng(seed)
    shape = (rows // _EACH, _EACH)
    vessels = shape[0]
    step_s = rng.integers(61, 180, shape)
    moving = np.sin(np.arange(_EACH) / 25 + rng.uniform(0, 7, (vessels, 1))) > 0
    sog = moving * (rng.uniform(5, 20, (vessels, 1)) + rng.normal(0, 0.3, shape))
    cog = (rng.uniform(0, 360, (vessels, 1)) + rng.normal(0, 3, shape).cumsum(1)) % 360
    step_deg = sog * KNOT * step_s / 111_200
    lat = rng.uniform(25, 48, (vessels, 1)) + (step_deg * np.cos(np.radians(cog))).cumsum(1)
    east = step_deg * np.sin(np.radians(cog)) / np.cos(np.radians(lat))
    lon = rng.uniform(-125, -68, (vessels, 1)) + east.cumsum(1)
    lat += rng.normal(0, 2e-5, shape) + (rng.random(shape) < 1e-4)  # noise, and a few spikes
    fixes = pl.DataFrame(
        {
            "n": np.repeat(np.arange(vessels), _EACH),
            "s": (rng.integers(0, 20_000, (vessels, 1)) + step_s.cumsum(1)).ravel(),
            "LAT": lat.ravel().round(5),
            "LON": lon.ravel().round(5),
            "SOG": sog.ravel().round(1),
            "COG": np.where(rng.random(shape) < 0.1, 360, cog.round(1)).ravel(),
            "Heading": np.where(rng.random(shape) < 0.5, 511, cog.round()).ravel(),
        }
    ).sort("s")
    n = pl.col("n")
    return fixes.select(
        (366_000_000 + n * 97).alias("MMSI"),
        (pl.lit(START) + pl.duration(seconds="s")).alias("BaseDateTime"),
        pl.exclude("n", "s"),
        VesselName=pl.format("SIMULATED {}", n),
        IMO=pl.when(n % 2 == 0).then(pl.format("IMO{}", 9_000_000 + n)),
        CallSign=pl.format("WD{}", n),
        VesselType=pl.lit(pl.Series([31, 37, 60, 70, 80, 30])).gather(n % 6),
        Status=pl.when(n % 3 > 0).then(5 * (pl.col("SOG") == 0)),
        Length=20 + n % 200,
        Width=5 + n % 30,
        Draft=pl.when(n % 2 == 0).then((20 + n % 100) / 10),
        Cargo=pl.when(n % 3 == 0).then(30 + n % 50),
        TransceiverClass=pl.when(n % 3 > 0).then(pl.lit("A")).otherwise(pl.lit("B")),
    )


def write_marinecadastre(rows, path):
    traffic(rows).write_csv(path, datetime_format="%Y-%m-%dT%H:%M:%S")


def write_nmea(rows, path):
    """Class A and class B reports with tag blocks, and a static message for every twentieth."""
    with path.open("w") as log:
        for n, row in enumerate(traffic(rows).iter_rows(named=True)):
            messages = [
                {"type": 1 if row["TransceiverClass"] == "A" else 18, "speed": row["SOG"]}
                | {"lon": row["LON"], "lat": row["LAT"], "course": row["COG"]}
            ]
            if n % 20 == 0:
                static = {"shipname": row["VesselName"], "ship_type": row["VesselType"]}
                messages.append({"type": 5, **static})
            tag = f"c:{row['BaseDateTime'].timestamp():.0f}"
            for message in messages:
                for line in pyais.encode_dict({"mmsi": row["MMSI"], **message}, seq_id=n % 10):
                    log.write(f"\\{tag}*{reduce(xor, tag.encode()):02X}\\{line}\n")
