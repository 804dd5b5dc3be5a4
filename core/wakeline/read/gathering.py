"""Many files' hauls as one, whether they are read here in turn or on workers at once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wakeline.errors import AmbiguityError, WakelineError, about
from wakeline.progress import Progress, silent, within
from wakeline.read.haul import Haul, Terms
from wakeline.read.inputs import concerning, files_in
from wakeline.read.intake import Intake, first_free
from wakeline.scale.workers import Workers


def haul_in(
    given: Sequence[Path],
    terms: Terms,
    room_bytes: float,
    workers: Workers | None,
    progress: Progress,
) -> Haul:
    """Each file, archive or folder must hold tracks; whatever else is in it is passed over."""
    groups = list(_groups(given))
    files = [file for _, unread, _ in groups for file in unread]
    total = Haul.empty(terms)
    if workers:
        hauls = iter(_on_workers(files, terms, workers, progress))
    else:
        hauls = _in_turn(files, terms, room_bytes, total, progress)
    for path, unread, repeats in groups:
        sources, others = len(total.report.sources), []
        for _ in unread:
            total.take_over(haul := next(hauls))
            others += haul.others
        if len(total.report.sources) > sources or repeats:
            total.report.passed_over += [(place, _cause(error)) for place, error in others]
        elif others:
            place, error = max(others, key=lambda other: isinstance(other[1], AmbiguityError))
            raise about(place, error)
        else:
            raise WakelineError(f"{path}: it is empty, or holds only what Wakeline exported.")
    if total.spilled:
        total.spill()
    return total


def _groups(given: Iterable[Path]) -> Iterator[tuple[Path, list[Path], bool]]:
    """Each path, its files that no earlier path had, and whether it has others too."""
    seen: set[Path] = set()
    for path in given:
        with concerning(path):
            files = files_in(path)
        unread = [file for file in files if file.resolve() not in seen]
        seen.update(file.resolve() for file in unread)
        yield path, unread, len(unread) < len(files)


def _in_turn(
    files: Sequence[Path], terms: Terms, room_bytes: float, total: Haul, progress: Progress
) -> Iterator[Haul]:
    stand_ins: set[str] = set()
    for n, file in enumerate(files):
        # Once on disk, small files are still gathered here, so that they make few runs.
        room = terms.run_bytes if total.spilled else room_bytes
        intake = Intake(terms, Haul.empty(terms), stand_ins, room - total.held_bytes, total.spill)
        yield intake.take(file, within(progress, n / len(files), (n + 1) / len(files)))


@dataclass(frozen=True)
class _Order:
    """A file for a worker to read."""

    path: Path
    size: int
    stand_ins: frozenset[str] = frozenset()


def _on_workers(
    files: Sequence[Path], terms: Terms, workers: Workers, progress: Progress
) -> list[Haul]:
    def read(orders: Sequence[_Order], start: float, end: float) -> Iterator[Haul]:
        step = within(progress, start, end)
        return workers.map(
            _fulfil, orders, {"terms": terms}, lambda done: step(done, "Reading on the workers")
        )

    orders = []
    for file in files:
        with concerning(file):
            orders.append(_Order(file.absolute(), file.stat().st_size))
    hauls = list(read(orders, 0, 0.95))

    # No worker knew which names the files before its own had taken, so some must read again.
    taken: set[str] = set()
    again = {}
    for n, haul in enumerate(hauls):
        if clashes := taken.intersection(name for names in haul.name_choices for name in names):
            again[n] = replace(orders[n], stand_ins=frozenset(clashes))
        for names in haul.name_choices:
            taken.add(first_free(names, taken))
    for n, haul in zip(again, read(list(again.values()), 0.95, 1), strict=False):
        hauls[n] = haul
    for haul, file in zip(hauls, files, strict=True):
        _name_as_given(haul, file)
    return hauls


def _fulfil(order: _Order, terms: Terms) -> Haul:
    if not order.path.is_file() or order.path.stat().st_size != order.size:
        raise WakelineError(
            f"{order.path}: a worker cannot see this file, or sees another by its name. "
            "Put the files on a disk that every worker reaches by the same path."
        )
    haul = Haul.empty(terms)
    terms.scratch.path("")  # refuse before the reading, if it cannot be seen
    haul.spill()
    return Intake(terms, haul, set(order.stand_ins), terms.run_bytes).take(order.path, silent)


def _name_as_given(haul: Haul, file: Path) -> None:
    def shown(place: str) -> str:
        return str(file) + place.removeprefix(str(file.absolute()))

    haul.report.sources = [replace(s, path=file, place=shown(s.place)) for s in haul.report.sources]
    haul.others = [(shown(place), error) for place, error in haul.others]


def _cause(error: WakelineError) -> str:
    return str(error).partition(". ")[0].rstrip(".")
