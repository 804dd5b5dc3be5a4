"""What reading gives before the rows are put in order, and the terms on which it is done."""

from dataclasses import dataclass, field

from wakeline.errors import WakelineError
from wakeline.plugin.registry import Registry
from wakeline.read.options import Answers, ReadOptions
from wakeline.scale.hold import Hold
from wakeline.scale.scratch import Scratch
from wakeline.tracks.filters import Filter
from wakeline.tracks.particulars import Register
from wakeline.tracks.report import ImportReport


@dataclass(frozen=True, eq=False)
class Terms:
    """What holds for every file of an import."""

    options: ReadOptions
    answers: Answers
    keep: Filter
    registry: Registry
    register: Register
    """With the fleet list alone."""
    scratch: Scratch
    run_bytes: float
    """How much is gathered in memory between two writes, once the rows go to disk."""


@dataclass(eq=False)
class Haul:
    """The screened rows of some files, and what was learnt on the way."""

    hold: Hold
    register: Register
    report: ImportReport = field(default_factory=ImportReport)
    others: list[tuple[str, WakelineError]] = field(default_factory=list)
    """Each part that holds no tracks, with what is wrong with it."""
    name_choices: list[list[str]] = field(default_factory=list)
    """For each table with no vessel column, the names that its vessel may take, best first."""
    spilled: bool = False

    @staticmethod
    def empty(terms: Terms) -> "Haul":
        return Haul(Hold(terms.scratch), terms.register.afresh())

    @property
    def held_bytes(self) -> float:
        return self.hold.held_bytes + self.report.listed_bytes

    def spill(self) -> None:
        """Send what is in memory to disk."""
        self.hold.spill()
        self.report.set_aside(self.hold.scratch)
        self.spilled = True

    def take_over(self, other: "Haul") -> None:
        """Add what the next file gave."""
        self.hold.take_over(other.hold, len(self.report.sources))
        self.register.take_over(other.register)
        self.report.take_over(other.report)
        self.spilled |= other.spilled
