"""`check_algorithm`: what a plugin's author runs to see that an algorithm keeps the contract."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
import shapely
from polars.testing import assert_frame_equal

import wakeline
from wakeline import Cancelled, Fleet, Result, WakelineError
from wakeline.export.folder import export
from wakeline.export.subject import Subject
from wakeline.plugin.contract import Algorithm, resolve
from wakeline.plugin.parameters import describe
from wakeline.plugin.registry import Registry, discover, installed
from wakeline.plugin.stored import load_result, save_result
from wakeline.results.result import RunRecord
from wakeline.wkb import shapes_of

_WAYS = {  # the ends in degrees, and the vessels' type
    "east": ((-30.0, 45.0), (-29.9, 45.0), "passenger"),
    "west": ((-29.9, 45.003), (-30.0, 45.003), "passenger"),
    "north": ((-30.0, 45.0), (-30.0, 45.04), "tug"),
}
_TRIPS, _VESSELS, _FIXES, _STEP_S = 24, 3, 30, 40
_NEAR = 1e-6
# These show nothing of a result that the usual formats do not.
_REPEATS = ("pdf", "png", "svg", "charts-pdf", "fixes", "fixes-parquet")


def simulated_fleet(seed: int = 0) -> Fleet:
    """Nine simulated vessels on three ways in open water, with each trip's way as its `label`."""
    random, trips = np.random.default_rng(seed), []
    for label, (start, end, kind) in _WAYS.items():
        for n in range(_TRIPS):
            lon, lat = (np.linspace(start, end, _FIXES) + random.normal(0, 1e-4, (_FIXES, 2))).T
            seconds = n * 7200 + np.arange(_FIXES) * round(_STEP_S * random.uniform(0.8, 1.2))
            facts = {"vessel": f"simulated {label} {n % _VESSELS}", "ship_type": kind}
            trips.append(
                pl.DataFrame({"s": seconds, "lon": lon, "lat": lat, "label": label, **facts})
            )
    time = pl.lit(datetime(2024, 3, 14, tzinfo=UTC)) + pl.duration(seconds="s")
    with TemporaryDirectory() as folder:
        file = Path(folder, "simulated.parquet")
        pl.concat(trips).with_columns(time=time).drop("s").write_parquet(file)
        return wakeline.read(file)


def check_algorithm(
    algorithm: str,
    plugin: str | Path | Registry | None = None,
    /,
    *,
    fleet: Fleet | None = None,
    **parameters: Any,
) -> Result:
    """Raises `AssertionError` at the first rule that is broken, and else returns the result.

    `plugin` is the file or folder of an algorithm that is not installed. It is run with
    `parameters` on `fleet`, which must fit in memory, or on `simulated_fleet()`.
    """
    with _registry_of(plugin) as registry, TemporaryDirectory() as folder:
        with _rule("It must be described for the form and the command"):
            _check_description(registry.algorithm(algorithm))
        fleet = fleet or simulated_fleet()
        tracks, run = (
            fleet.load(),
            partial(wakeline.run, algorithm, registry=registry, **parameters),
        )
        whole = Fleet.of(tracks, fleet.report, tracks.fixes.height + 1)
        before, fractions = (tracks.fixes.clone(), tracks.trips.clone()), list[float]()
        with _rule("It must run, and return a well-formed result"):
            result = run(whole, progress=lambda fraction, text: fractions.append(fraction))
        with _rule("It must leave the fleet as it was"):
            _same(before, (tracks.fixes, tracks.trips), "the fleet")
        with _rule("The same seed must give the same result"):
            _same(result, run(whole), "result")
        with _rule("The result must not depend on how the fleet is cut into parts"):
            cut = run(replace(Fleet.of(tracks, fleet.report, 1), whole=None))
            _same(_without_bytes(result), _without_bytes(cut), "result")
        with _rule("Progress must run from 0 to 1, and a cancel must stop the run"):
            _require(all(0 <= f <= 1 + 1e-9 for f in fractions), "a fraction is out of range")
            if fractions:
                _check_cancel(partial(run, whole), len(fractions) // 2)
        with _rule("The result must survive being saved in a project"):
            save_result(result, stored := Path(folder, "result.zip"))
            _same(result, load_result(stored), "result")
        with _rule("The result must be exported in every format that suits it"):
            subject = Subject(whole, result)
            others = (e for e in registry.exporters.values() if e.id not in _REPEATS)
            formats = [e.id for e in others if not subject.lack(e.needs)]
            export(result, Path(folder, "out"), registry=registry, formats=formats)
    return result


@contextmanager
def _registry_of(plugin: str | Path | Registry | None) -> Iterator[Registry]:
    if not isinstance(plugin, str | Path):
        yield plugin or installed()
        return
    registry = discover(others=False)
    try:
        with _rule("It must load"):
            for loaded in registry.load(plugin):
                _require(not loaded.error, loaded.details)
        yield registry
    finally:
        registry.remove(Path(plugin))


@contextmanager
def _rule(text: str) -> Iterator[None]:
    try:
        yield
    except (AssertionError, WakelineError, TypeError, ImportError, AttributeError) as error:
        raise AssertionError(f"{text}: {error}") from error


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise AssertionError(fault)


def _check_description(algorithm: Algorithm) -> None:
    _require(algorithm.title and algorithm.description, "it lacks a title or a description")
    _require(callable(resolve(algorithm.run)), f"'{algorithm.run}' is no function")
    for about in describe(algorithm.parameters):
        _require(about.help, f"the parameter '{about.name}' has no help")


def _check_cancel(run: "partial[Result]", after: int) -> None:
    calls = iter(range(after))

    def progress(fraction: float, text: str) -> None:
        if next(calls, None) is None:
            raise Cancelled

    try:
        run(progress=progress)
    except Cancelled:
        return
    raise AssertionError("it went on after `Cancelled` was raised")


def _without_bytes(result: Result) -> Result:
    """Other parts may round sums differently, which in a model or a file looks like a fault."""
    return replace(result, model=None, files=dict.fromkeys(result.files, b""))


def _same(a: Any, b: Any, where: str) -> None:
    """Equal but for rounding, and for how long the run took."""
    if isinstance(a, Fleet | RunRecord):
        return
    if isinstance(a, pl.DataFrame):
        if a.schema.get("geometry") == pl.Binary == b.schema.get("geometry"):
            places = [shapely.get_coordinates(shapes_of(rows)) for rows in (a, b)]
            _same(places[0], places[1], f"{where}['geometry']")
            a, b = a.drop("geometry"), b.drop("geometry")
        with _rule(f"{where} differs"):
            assert_frame_equal(a, b, categorical_as_str=True, rel_tol=_NEAR, abs_tol=_NEAR)
    elif isinstance(a, np.ndarray | float):
        alike = np.shape(a) == np.shape(b) and np.allclose(a, b, _NEAR, _NEAR, equal_nan=True)
        _require(alike, f"{where} differs")
    elif is_dataclass(a):
        _require(type(a) is type(b), f"{where} differs")
        for field in fields(a):
            _same(getattr(a, field.name), getattr(b, field.name), f"{where}.{field.name}")
    elif isinstance(a, Mapping):
        _require(a.keys() == b.keys(), f"{where} has other keys")
        for key in a:
            _same(a[key], b[key], f"{where}[{key!r}]")
    elif isinstance(a, list | tuple):
        _require(len(a) == len(b), f"{where} has another length")
        for n, pair in enumerate(zip(a, b, strict=True)):
            _same(pair[0], pair[1], f"{where}[{n}]")
    else:
        _require(a == b, f"{where} differs")
