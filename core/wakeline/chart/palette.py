"""The colours of maps and charts."""

import numpy as np
import polars as pl

from wakeline.tracks.trips import midpoints_of

WATER = "#eaf3f9"
LAND = "#f1ebd9"
SHORE = "#b9b094"
INK = "#1c2733"
TRACK = "#2f5f8f"
MUTED = "#7d8792"
ALERT = "#e0101c"
HIGHLIGHT = "#ffe000"
DENSITY = ("#dae8f4", "#d0e1f0", "#c5d9ec", "#b9d0e7", "#acc6e1")

DENSITY_AFAR = "#4a82bd"  # for cells of a pixel or less, where the shades would not show

# No red and no grey: those mean "off-lane" and "on no route".
CLUSTERS = (
    *("#0060b8", "#ef8a00", "#008f5d", "#b5309e", "#00a6c8", "#7a4a12", "#5a35c8"),
    *("#85a800", "#f06fb0", "#0b5560", "#c9a400", "#8f7bf0", "#6e1247", "#2ec49a"),
)
STATES = ("#b5e3c8", "#fbd0a5", "#dcebf8", "#dfe1e4", "#ebd0ee", "#f5eeb0")  # pale, behind a curve

# For heat maps: from little to much, and from negative through zero to positive.
SEQUENTIAL = ("#f4f8fc", "#b9d0e7", "#4a90c8", "#14508f", "#0a2240")
DIVERGING = ("#a34b00", "#f3b566", "#ffffff", "#7fb0dc", "#14508f")


def cluster_colours(clusters: pl.DataFrame, members: pl.DataFrame) -> dict[int, str]:
    """A colour for each `group` of clusters. Where colours must repeat, they repeat far apart."""
    ends = ("start_lon", "start_lat", "end_lon", "end_lat")
    places = members.group_by("cluster").agg(
        pl.col(end).first() if end in members.columns else pl.lit(0.0).alias(end) for end in ends
    )
    places = clusters.join(places, on="cluster", how="left").fill_null(0)
    groups = places.sort("cluster").unique("group", keep="first", maintain_order=True)
    middles = midpoints_of(groups)
    nearest = np.full((groups.height, len(CLUSTERS)), np.inf)
    colours = {}
    for n, group in enumerate(groups["group"]):
        pick = int(nearest[n].argmax())
        colours[group] = CLUSTERS[pick]
        nearest[:, pick] = np.minimum(
            nearest[:, pick], np.linalg.norm(middles - middles[n], axis=1)
        )
    return {
        cluster: colours[group] for cluster, group in clusters.select("cluster", "group").rows()
    }


def rgb(colour: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(colour[1:])
    return red, green, blue
