import itertools
import os

import polars as pl
import pytest
from hypothesis import HealthCheck, settings

import wakeline
from tests.simulated import passages
from tests.tiles import tile_service
from wakeline_app.cli.main import main

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Write tables, text or bytes to a new file, and return its path."""
    root, numbers = tmp_path_factory.mktemp("inputs"), itertools.count()

    def write(*content, name=None):
        is_table = isinstance(content[0], pl.DataFrame)
        path = (
            root / str(next(numbers)) / (name or ("tracks.parquet" if is_table else "tracks.csv"))
        )
        path.parent.mkdir()
        if is_table:
            rows = pl.concat(content, how="diagonal_relaxed")
            (rows.write_parquet if path.suffix == ".parquet" else rows.write_csv)(path)
        else:
            path.write_bytes(content[0] if isinstance(content[0], bytes) else content[0].encode())
        return path

    return write


@pytest.fixture(scope="session")
def read(save):
    return lambda *content, **options: wakeline.read(save(*content), **options)


@pytest.fixture(scope="session")
def harbour_file(save):
    """Three simulated routes, two of them a pair, with one trip along a lane and one far off."""
    odd = {"half": [(0, 0), (4000, 300)], "stray": [(0, 0), (3000, -4000), (8000, 0)]}
    strays = passages(odd, each=1, seed=1).with_columns(
        pl.col("trip") + 1000, vessel=pl.lit("odd") + pl.col("vessel")
    )
    return save(passages(each=[24, 20, 12]), strays, name="harbour.csv")


@pytest.fixture(scope="session")
def harbour(harbour_file):
    return wakeline.read(harbour_file)


@pytest.fixture(scope="session")
def routes(harbour):
    return wakeline.run("gbwtc", harbour)


@pytest.fixture
def command(capsys):
    """Run `wakeline ...`, and return its exit status, output and error output."""

    def run(*arguments):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            return stop.code, *capsys.readouterr()
        return 0, *capsys.readouterr()

    return run


@pytest.fixture
def service(tmp_path, monkeypatch):
    yield from tile_service(tmp_path, monkeypatch)
