"""Adding files to a project, taking an import out again, and following a folder."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from wakeline.compute.scheduler import connect
from wakeline.compute.scratch import Scratch
from wakeline.compute.workers import Scheduler
from wakeline.errors import NothingNewError, NoTracksError, WakelineError
from wakeline.hashing import sha256_of
from wakeline.io.importer import Earlier
from wakeline.io.inputs import concerning, files_in
from wakeline.io.options import Answers, checked
from wakeline.io.pipeline import import_fleet
from wakeline.plugin.registry import Registry, installed
from wakeline.progress import Progress, silent, within
from wakeline.project.file import is_project
from wakeline.project.model import Project
from wakeline.store import merging
from wakeline.store.track_store import TrackStore
from wakeline.tracks.filters import Filter
from wakeline.tracks.report import InputFile


def add_files(
    project: Project,
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    keep: Filter | None = None,
    answers: Answers | None = None,
    progress: Progress = silent,
    registry: Registry | None = None,
    scheduler: Scheduler = None,
    scratch: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Project:
    """With the files as one more import. It takes the arguments of `wakeline.read`.

    Files are read as earlier ones with the same header were, and with the last import's filter but
    for its period. Those that the project has already are passed over, and if that is all of them,
    `NothingNewError` is raised.
    """
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    for path in filter(is_project, given):
        raise WakelineError(f"{path}: a project cannot be added to another. Add its files instead.")
    store, folder = project.store(within(progress, 0, 0.1)), Scratch(scratch)
    sources = [source for one in store.imports for source in one.summary.sources]
    files = []
    for path in given:
        with concerning(path):
            files += [file.resolve() for file in files_in(path)]
    # A log that has grown is still the same vessel's. One in another folder is another vessel's.
    places = set(files)
    stand_ins = (s.stand_in for s in sources if s.stand_in and s.path.resolve() not in places)
    earlier = Earlier(_held(files, sources), frozenset(stand_ins), store.fleet_table)
    if not keep and (last := store.imports[-1].summary.keep):
        keep = replace(last, start=None, end=None)
    with connect(scheduler, progress) as workers:
        fleet = import_fleet(
            given,
            checked(_with_rules(store, options)),
            {**_earlier_answers(sources, options), **(answers or {})},
            keep or Filter(),
            registry or installed(),
            workers,
            folder,
            within(progress, 0.1, 0.7),
            earlier,
        )
    fleet.report.sources[:] = map(_absolute, fleet.report.sources)
    return replace(project, data=merging.add_fleet(store, fleet, folder, within(progress, 0.7, 1)))


def remove_import(project: Project, number: int, progress: Progress = silent) -> Project:
    """The rows that had given way to it, as duplicates do, come back."""
    return replace(
        project, data=merging.remove_import(project.store(), number, Scratch(), progress)
    )


def new_files(project: Project) -> dict[Path, list[int]]:
    """The files in the followed folder that are new or changed, with the size and time of each."""
    if project.folder is None:
        return {}
    if not project.folder.is_dir():
        raise WakelineError(f"{project.folder}: the folder that the project follows is missing.")
    with concerning(project.folder):
        facts = {
            f: f.stat() for f in files_in(project.folder) if ".wakeline" not in f.suffix.lower()
        }
    stamps = {file: [fact.st_size, fact.st_mtime_ns] for file, fact in facts.items()}
    return {
        f: stamp
        for f, stamp in stamps.items()
        if list(project.seen.get(_key(project, f), ())) != stamp
    }


def take_new_files(
    project: Project, files: Mapping[Path, list[int]], **settings: Any
) -> tuple[Project, list[str]]:
    """Add some of the `new_files`. One that cannot be read is left, and its error is returned."""
    try:
        project = add_files(project, files, **settings) if files else project
    except WakelineError as error:
        if len(files) > 1:  # so that one bad file does not hold back the rest
            listed, errors = list(files.items()), []
            for half in (listed[: len(files) // 2], listed[len(files) // 2 :]):
                project, more = take_new_files(project, dict(half), **settings)
                errors += more
            return project, errors
        if not isinstance(error, NothingNewError | NoTracksError):
            return project, [str(error)]
    taken = {_key(project, file): stamp for file, stamp in files.items()}
    return (replace(project, seen={**project.seen, **taken}) if taken else project), []


def _key(project: Project, file: Path) -> str:
    return file.relative_to(project.folder or "").as_posix()


def _absolute(source: InputFile) -> InputFile:
    path = source.path.absolute()
    return replace(source, path=path, place=str(path) + source.place.removeprefix(str(source.path)))


def _held(files: Sequence[Path], sources: Sequence[InputFile]) -> frozenset[Path]:
    """The files whose very content the project has. Only one of a known size needs hashing."""
    sizes, digests = {s.size for s in sources}, {s.sha256 for s in sources}
    return frozenset(
        file
        for file in files
        if file.is_file() and sizes & {file.stat().st_size, None} and sha256_of(file) in digests
    )


def _with_rules(store: TrackStore, options: Mapping[str, Any]) -> dict[str, Any]:
    rules = store.imports[0].summary.rules
    own = {"gap_min": rules.gap_s and rules.gap_s / 60, "stop_kn": rules.stop_kn}
    for name, value in own.items():
        if options.get(name) not in (None, value):
            raise WakelineError(
                f"A project cuts all its trips by one rule, so `{name}` cannot change. "
                "Leave it out, or make a new project."
            )
    return {**options, **own}


def _earlier_answers(sources: Sequence[InputFile], options: Mapping[str, Any]) -> Answers:
    """What the user said of each kind of table, less the options that are given now."""
    said = {s.header: {**s.settings, "columns": s.chosen} for s in sources if s.header}
    return {
        header: {name: value for name, value in answer.items() if not options.get(name)}
        for header, answer in said.items()
    }
