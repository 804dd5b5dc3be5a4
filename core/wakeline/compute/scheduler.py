"""Connecting to the scheduler that the user names."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.util import find_spec

from wakeline.compute.workers import LOCAL, Scheduler, Workers
from wakeline.errors import WakelineError
from wakeline.progress import Progress, silent


def is_scheduler(text: str) -> bool:
    """Dask takes any other text, such as 0, for a host, and would try to reach it."""
    address = r"[a-z]+://(\[[0-9a-f:.]+\]|[\w.-]+):\d{1,5}/?"
    return bool(re.fullmatch(f"{LOCAL}|{address}", text.strip().lower()))


@contextmanager
def connect(scheduler: Scheduler, progress: Progress = silent) -> Iterator[Workers | None]:
    """Keep one cluster for several calls, each of which takes it as its `scheduler`."""
    if not isinstance(scheduler, str):
        yield scheduler
        return
    if not is_scheduler(scheduler):
        raise WakelineError(
            f"'{scheduler}' is no scheduler. Give 'local', or the whole address that "
            "`dask scheduler` prints, such as tcp://HOST:8786."
        )
    if not find_spec("distributed"):
        raise WakelineError(
            "A scheduler needs Dask, which is not installed. In Wakeline's folder, run "
            "`python start.py install-dask`; or install the extra `wakeline[dask]` with pip."
        )
    (pulse := partial(progress, 0, "Reaching the workers"))()
    from wakeline.compute.dask import connected
    from wakeline.compute.local_cluster import local_cluster

    with ExitStack() as stack:
        address = scheduler.strip()
        if address.lower() == LOCAL:
            address = stack.enter_context(local_cluster())
        yield stack.enter_context(connected(address, pulse))
