"""Running exporters into a scratch folder, two at a time, with one progress and one cancel."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from threading import Event

from wakeline.allocator import hand_back
from wakeline.errors import Cancelled, WakelineError
from wakeline.export.subject import Subject
from wakeline.plugin.contract import Exporter, resolve
from wakeline.progress import Progress


def write_all(
    subject: Subject, exporters: Sequence[Exporter], scratch: Path, progress: Progress
) -> dict[str, float]:
    """Returns the seconds that each took."""
    done, stopped = {exporter.id: 0.0 for exporter in exporters}, Event()

    def report(exporter: Exporter) -> None:
        progress(sum(done.values()) / len(done), _step(exporter))

    def write(exporter: Exporter) -> float:
        def step(fraction: float, text: str) -> None:
            done[exporter.id] = max(done[exporter.id], fraction)
            if stopped.is_set():
                raise Cancelled
            if not exporter.aside:  # the caller's `progress` stays on the caller's thread
                report(exporter)

        began = time.perf_counter()
        hand_back()
        step(0, "")
        with _blamed_on(exporter):
            if exporter.takes_subject:
                resolve(exporter.write)(subject, scratch, step)
            else:
                resolve(exporter.write)(subject.findings, scratch)
        done[exporter.id] = 1
        return round(time.perf_counter() - began, 4)

    for exporter in exporters:  # two threads that import one package can deadlock
        report(exporter)
        with _blamed_on(exporter):
            resolve(exporter.write)
    with ThreadPoolExecutor(1) as pool:
        try:
            coming = {e: pool.submit(write, e) for e in exporters if e.aside}
            seconds = {_step(e): write(e) for e in exporters if not e.aside}
            for exporter, future in coming.items():
                while wait([future], timeout=0.05).not_done:
                    report(exporter)
                seconds[_step(exporter)] = future.result()
        finally:
            stopped.set()
    return seconds


def _step(exporter: Exporter) -> str:
    return f"Exporting: {exporter.title}"


@contextmanager
def _blamed_on(exporter: Exporter) -> Iterator[None]:
    try:
        yield
    except (WakelineError, OSError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise WakelineError(f"The exporter '{exporter.id}' failed: {cause}") from error
