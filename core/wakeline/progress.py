"""How long jobs say where they are."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Takes the fraction done and a few words. It raises `Cancelled` to stop the job."""


def silent(fraction: float, text: str) -> None:
    """The `Progress` of a job that nobody watches."""


def within(progress: Progress, start: float, end: float) -> Progress:
    """Rescale a step's progress into its parent's."""
    return lambda fraction, text: progress(start + fraction * (end - start), text)
