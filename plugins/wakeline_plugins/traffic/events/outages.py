"""Outages of reception: several vessels fall silent together, and are heard again together."""

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from wakeline.analysis import XYZ, Flags, Ints, doublings, duration_text, points_of, with_places
from wakeline_plugins.traffic.events.severity import MEDIUM

_TOGETHER_S = 400.0  # a vessel at rest may report only every six minutes
_RANGE_M = 60_000.0
_MIN_VESSELS, _SURE_VESSELS = 3, 10
_LINKS = 12


def find_outages(silences: pl.DataFrame, heard: Ints) -> tuple[Flags, pl.DataFrame]:
    """Which silences begin with an outage, and a row for each outage.

    A few vessels that keep the same hours are none, if more are still `heard` around them.
    """
    times = silences.select("start", "end").to_numpy().reshape(-1, 2) / _TOGETHER_S
    keys = np.hstack((points_of(silences) / _RANGE_M, times))
    apart, linked = KDTree(keys).query(keys, _LINKS, p=np.inf, distance_upper_bound=1)
    one, rank = np.nonzero(np.isfinite(apart))
    links = coo_array((np.ones(len(one)), (one, linked[one, rank])), shape=(len(keys), len(keys)))

    vessels = pl.col("track").n_unique().over("group")
    around = pl.col("heard").median().over("group")
    silences = silences.with_columns(
        group=connected_components(links, directed=False)[1], heard=heard
    )
    is_outage = (vessels >= _MIN_VESSELS) & (vessels > around) | (
        (vessels >= _SURE_VESSELS) & (vessels > around / 10)
    )
    struck = silences.select(is_outage).to_series().to_numpy()

    # A vessel that sailed out of range meanwhile comes back later than the rest.
    begins = KDTree(keys[struck, :4]).query(keys[:, :4], p=np.inf, distance_upper_bound=1)[0]
    return np.isfinite(begins), _outages(silences.filter(struck))


def _outages(silences: pl.DataFrame) -> pl.DataFrame:
    """Each is shown by one of its vessels."""
    outages = silences.group_by("group", maintain_order=True).agg(
        pl.col("track", "start", "end", *XYZ).get(pl.col("distance_m").arg_max()),
        time=pl.col("start").median(),
        duration_min=(pl.col("end").median() - pl.col("start").median()) / 60,
        vessels=pl.col("track").n_unique(),
    )
    return with_places(outages).with_columns(
        routine=pl.lit(None, pl.String),
        score=MEDIUM + doublings(pl.col("vessels"), _SURE_VESSELS, -2, 2) / 2,
        explanation=pl.format(
            "{} vessels fell silent together for about {}: a receiver's outage, or a hole in the "
            "data.",
            "vessels",
            duration_text(pl.col("duration_min")),
        ),
    )
