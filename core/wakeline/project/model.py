"""What a project holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from wakeline.errors import WakelineError
from wakeline.project.annotation import Note, annotated
from wakeline.results.outputs import VectorLayer
from wakeline.results.result import Result
from wakeline.tracks.filters import Filter
from wakeline.tracks.fleet import Fleet, filter_fleet
from wakeline.tracks.model import SPAN


@dataclass(frozen=True, eq=False)
class Run:
    number: int
    settings: Mapping[str, Any]
    """What the user gave, without the values that the run chose itself."""
    keep: Filter
    result: Result
    """As the plugin returned it, less its fleet. `Project.result` gives it whole."""
    finished: datetime = field(default_factory=lambda: datetime.now(UTC))
    names: Mapping[str, str] = field(default_factory=dict)
    """The user's names, by the cluster's number as text."""
    notes: Sequence[Note] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Project:
    fleet: Fleet
    runs: Sequence[Run] = ()
    overlays: Sequence[VectorLayer] = ()
    view: Mapping[str, Any] = field(default_factory=dict)
    """How the window showed it."""
    revisions: dict[Path, int] = field(default_factory=dict)
    """Of each file as it was opened or last saved. Projects made from this one share the dict."""

    def run(self, number: int) -> Run:
        for run in self.runs:
            if run.number == number:
                return run
        known = ", ".join(str(run.number) for run in self.runs) or "none"
        raise WakelineError(f"The project has no run {number}. Its runs are: {known}.")

    def with_run(self, run: Run) -> "Project":
        """With this run added, or in the place of the one that has its number."""
        runs = {old.number: old for old in self.runs} | {run.number: run}
        return replace(self, runs=list(runs.values()))

    def without_run(self, number: int) -> "Project":
        for run in self.runs:
            if run.keep.clusters and run.keep.run == number:
                raise WakelineError(
                    f"Run {run.number} was made from this run's clusters. Remove that one first."
                )
        return replace(self, runs=[run for run in self.runs if run.number != number])

    def members(self, keep: Filter) -> pl.DataFrame | None:
        """The spans in the filter's clusters, if it has any."""
        if not keep.clusters:
            return None
        rows = self.run(keep.run).result.clustered
        if rows is None:
            raise WakelineError(f"Run {keep.run} has no clusters to filter by.")
        return keep.of_clusters(rows).select(SPAN)

    def narrowed(self, keep: Filter) -> Fleet:
        return filter_fleet(self.fleet, keep, self.members(keep))

    def result(self, number: int) -> Result:
        """A run's result, with the fleet that it ran on and the user's names and notes."""
        run = self.run(number)
        return annotated(replace(run.result, fleet=self.narrowed(run.keep)), run.names, run.notes)

    def __repr__(self) -> str:
        return f"<Project of {self.fleet!r}, with {len(self.runs)} runs>"
