"""A Dask cluster on this machine, which only this machine can reach."""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryDirectory

import dask
import psutil
from distributed import LocalCluster

from wakeline.compute.memory import GB, free_bytes
from wakeline.compute.workers import CORES

_LOOPBACK = "127.0.0.1"
_WORKER_BYTES = 1.5 * GB
_ORPHANED_S = 30
_SETTINGS = {
    # Dask listens for HTTP even with no dashboard; with no routes it has nothing to serve.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,  # only a dashboard would show it
}


@contextmanager
def local_cluster(workers: int | None = None) -> Iterator[str]:
    """Yields the address. By default there is a worker for each core, as far as memory goes."""
    count = workers or max(1, min(CORES, int(free_bytes() / _WORKER_BYTES)))
    with (
        TemporaryDirectory(prefix="wakeline-workers-", ignore_cleanup_errors=True) as folder,
        dask.config.set(_SETTINGS),
        LocalCluster(  # type: ignore[no-untyped-call]
            n_workers=0,
            host=_LOOPBACK,
            protocol="tcp://",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        nannies = _start_workers(cluster.scheduler_address, count, folder)
        try:
            yield cluster.scheduler_address
        finally:
            _stop(nannies)


def _start_workers(address: str, count: int, folder: str) -> psutil.Popen:
    """As a command of their own: started from Python, they would run the user's script again."""
    flags = {
        "nworkers": count,
        "nthreads": 1,
        "host": _LOOPBACK,
        "dashboard-address": f"{_LOOPBACK}:0",
        "memory-limit": 0,  # Dask would pause a worker for memory that only its task can free
        "death-timeout": _ORPHANED_S,
        "local-directory": folder,
    }
    command = [sys.executable, "-P", "-m", "distributed.cli.dask_worker", address, "--no-dashboard"]
    settings = {
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        **{
            f"DASK_{key.replace('.', '__').upper()}": str(value) for key, value in _SETTINGS.items()
        },
        # Under Dask's own setting, glibc maps fresh pages for every array: a sixth slower.
        "MALLOC_TRIM_THRESHOLD_": str(2**27),
        "MALLOC_MMAP_THRESHOLD_": str(2**25),
    }
    return psutil.Popen(
        [*command, *(f"--{name}={value}" for name, value in flags.items())],
        env=os.environ | settings,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def _stop(nannies: psutil.Popen) -> None:
    """At once, since a worker in the middle of a task does not listen."""
    processes = [nannies]
    with suppress(psutil.NoSuchProcess):
        processes += nannies.children(recursive=True)
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    nannies.wait()
