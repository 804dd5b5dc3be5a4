import gc

import pytest

from tests.benchmarks.scale_data import write_days
from wakeline.compute import memory
from wakeline.io import pipeline as importing
from wakeline.tracks import fleet


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """The folder of scratch folders. Parts and partitions are small, so that there are many."""
    monkeypatch.setenv("WAKELINE_SCRATCH", str(tmp_path / "scratch"))
    monkeypatch.setattr(fleet, "PART_FIXES", 2500)
    monkeypatch.setattr(importing, "_MIN_PARTITION_ROWS", 1)
    monkeypatch.setattr(importing, "_PARTITIONS", 4)
    yield tmp_path / "scratch"
    gc.collect()


@pytest.fixture
def cramp(monkeypatch):
    """From the call on, an import has room for so many bytes."""
    return lambda room=1: monkeypatch.setattr(memory, "import_bytes", lambda: room)


@pytest.fixture(scope="session")
def days(tmp_path_factory):
    """Three daily files, with trips that run through midnight."""
    folder = tmp_path_factory.mktemp("days")
    write_days(folder, 3, vessels=12, step_s=120, ways=4, extent_m=60_000)
    return folder
