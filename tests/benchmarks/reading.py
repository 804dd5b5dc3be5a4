"""Reading national files, against the peers, DuckDB, Polars and pyais. Needs Linux."""

import json
import multiprocessing
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import polars as pl
import pyais

import wakeline
from tests.benchmarks.processes import WAKELINE, finished
from tests.benchmarks.reading_data import write_marinecadastre, write_nmea
from tests.benchmarks.speed import peer_python

HERE = Path(__file__).parent
BARE = """
import sys, time, polars
began = time.perf_counter()
polars.read_csv(sys.argv[1], try_parse_dates=True).sort("MMSI", "BaseDateTime")
print(time.perf_counter() - began)
"""


def measure(data):
    with tempfile.TemporaryDirectory() as scratch:
        apart(write_by_time, data / "us-day.parquet", file := Path(scratch, "us-day.csv"))
        against_duckdb(file)
        for write, rows, name, compare in (
            (write_marinecadastre, 7_000_000, "day.csv", against_polars),
            (write_nmea, 500_000, "small.nmea", against_pyais),
            (write_nmea, 2_000_000, "large.nmea", against_pyais),
            (write_marinecadastre, 2_000_000, "hours.csv", against_peers),
        ):
            apart(write, rows, file := Path(scratch, name))
            compare(file)


def apart(work, *arguments):
    """In a new process, so that no memory is left over from one measurement to the next."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def median_of_three(work, *arguments):
    return sorted(work(*arguments) for _ in range(3))[1]


def in_python(file):
    wakeline.read(wakeline.SAMPLE)  # load the kernels, as the peers are timed after their imports
    began = time.perf_counter()
    wakeline.read(file)
    return time.perf_counter() - began


def info(*arguments):
    """The seconds and the peak gigabytes of the whole command."""
    return finished(*WAKELINE, "info", *arguments)[:2]


def write_by_time(source, file):
    pl.read_parquet(source).sort("time").write_csv(file, datetime_format="%Y-%m-%dT%H:%M:%S")


def against_duckdb(file):
    command = peer_python("reading_duckdb"), HERE / "reading_duckdb.py", file
    theirs, their_peak = median_of_three(lambda: finished(*command)[:2])
    seconds, peak = median_of_three(info, file)
    print(
        f"us-day: DuckDB {theirs:.1f} s, {their_peak:.2f} GB;",
        f"info {seconds:.1f} s, {peak:.2f} GB = {theirs / seconds:.2f} times",
    )


def against_polars(file):
    bare = median_of_three(
        lambda: float(subprocess.check_output([sys.executable, "-c", BARE, file]))
    )
    seconds, peak = median_of_three(info, file)
    print(f"info {seconds:.1f} s, {peak:.2f} GB; Polars {bare:.1f} s = {seconds / bare:.1f} times")
    print("info on one harbour: {:.1f} s, {:.2f} GB".format(*info(file, "--area", "-75,40,-73,41")))


def against_pyais(file):
    began = time.perf_counter()
    with pyais.FileReaderStream(str(file)) as messages:
        for message in messages:
            message.decode()
    compared("a pyais loop", time.perf_counter() - began, *ours(file))


def against_peers(file):
    python = peer_python("reading_peers")
    seconds = ours(file)
    for peer in ("Tracktable", "MovingPandas"):
        command = [python, HERE / "reading_peers.py", peer, file]
        said = subprocess.check_output(command, stderr=subprocess.DEVNULL)
        answer = json.loads(said.splitlines()[-1])  # Tracktable logs to standard output
        compared(peer, answer["seconds"], *seconds)


def ours(file):
    return median_of_three(apart, in_python, file), median_of_three(info, file)[0]


def compared(name, theirs, python_s, command_s):
    print(
        f"{name} {theirs:.1f} s; wakeline.read {python_s:.2f} s = {theirs / python_s:.1f} times;",
        f"the whole command {command_s:.2f} s = {theirs / command_s:.1f} times",
        flush=True,
    )
