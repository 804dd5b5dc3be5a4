"""A filter's limits, from the text that a user types."""

import re

from wakeline.errors import WakelineError
from wakeline.tracks.filters import AREA_FORM, Area


def parse_area(text: str) -> Area:
    """From "west, south, east, north", as a user types it."""
    try:
        west, south, east, north = map(float, text.replace(",", " ").split())
    except ValueError:
        raise WakelineError(f"'{text}' is no area. Give {AREA_FORM}.") from None
    return west, south, east, north


def parse_outline(text: str) -> list[tuple[float, float]]:
    """From "lon,lat lon,lat lon,lat"."""
    try:
        numbers = list(map(float, re.split(r"[\s,;]+", text.strip())))
        return list(zip(numbers[::2], numbers[1::2], strict=True))
    except ValueError:
        raise WakelineError(
            f"'{text}' is no outline. Give each corner's longitude and latitude."
        ) from None


def parse_speeds(text: str) -> tuple[float, float]:
    """From "5-12", "5-" or "-12"."""
    try:
        least, most = text.replace("–", "-").split("-")
        return float(least.strip() or 0), float(most.strip() or "inf")
    except ValueError:
        raise WakelineError(f"'{text}' is no range of knots. Write it as 5-12 or 20-.") from None


def parse_clusters(text: str) -> tuple[list[int], int]:
    """The clusters and their run, from "2:0-3,7,none"."""
    if not re.fullmatch(r"\d+:((none|\d{1,5}(-\d{1,5})?)(,|$))+", plain := text.replace(" ", "")):
        raise WakelineError(f"'{text}' names no clusters. For those of run 2, write 2:0-3,7,none.")
    run, listed = plain.split(":")
    ends = [[*map(int, item.split("-"))] if item != "none" else [-1] for item in parse_list(listed)]
    return [n for pair in ends for n in range(min(pair), max(pair) + 1)], int(run)


def parse_list(text: str) -> list[str]:
    """From "a, b", as a user types or pastes it."""
    return [item.strip() for item in re.split(r"[,;\n]", text) if item.strip()]
