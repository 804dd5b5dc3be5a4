"""A real Dask cluster of two worker processes. Plain runs give the right answers."""

import gc
import os
import socket
import sys
import time
from pathlib import Path

import polars as pl
import psutil
import pytest
from distributed import LocalCluster

import wakeline
from tests.alike import assert_same_fleet, assert_same_result
from tests.simulated import along, track
from wakeline import Cancelled, WakelineError
from wakeline.compute import dask as cluster
from wakeline.compute import tasks
from wakeline.compute.local_cluster import local_cluster
from wakeline.errors import AmbiguityError
from wakeline.plugin import Context
from wakeline.plugin.registry import discover

LINE = along([(0, 0), (6000, 0)], 21)


@pytest.fixture(scope="module")
def address():
    with local_cluster(2) as address:
        yield address


@pytest.fixture(scope="module")
def workers(address):
    with wakeline.connect(address) as workers:
        yield workers


def never(part):
    raise AssertionError("the client loaded fixes")


def each_part(function, fleet, workers, **shared):
    return Context(workers=workers).map_parts(function, fleet, **shared)


def test_daily_files_become_the_same_routes(days, address, monkeypatch):
    plain = wakeline.read(days)
    monkeypatch.chdir(days.parent)  # the workers are elsewhere
    fleet = wakeline.read(days.name, scheduler=address)
    assert fleet.whole is None
    assert_same_fleet(fleet, wakeline.read(days.name))

    with monkeypatch.context() as patch:
        patch.setattr(type(fleet.parts[0]), "load", never)
        patch.setattr("wakeline_plugins.gbwtc.run.MAX_FITTED", 200)
        result = wakeline.run("gbwtc", fleet, scheduler=address)
        expected = wakeline.run("gbwtc", plain)
    assert fleet.trips.height > 200
    assert result.metrics["routes"] == 8
    assert_same_result(result, expected)


def test_the_workers_draw_an_exports_lines(days, workers, tmp_path, monkeypatch):
    monkeypatch.setattr("wakeline.render.map.thinning.MAX_FIXES", 3000)
    monkeypatch.setattr("wakeline.export.features._SORTED_FIXES", 3000)
    result = wakeline.run("gbwtc", wakeline.read(days, scheduler=workers), scheduler=workers)
    plain = result.export(tmp_path / "plain", formats=["svg", "geojson"])
    monkeypatch.setattr(type(result.fleet.parts[0]), "load", never)
    far = result.export(tmp_path / "far", formats=["svg", "geojson"], scheduler=workers)
    assert {"trips.geojson", "routes.geojson", "map_A4.svg"} < {file.name for file in far}
    assert [f.read_bytes() for f in far[:-1]] == [f.read_bytes() for f in plain[:-1]]


def test_the_tug_profile_is_the_same(workers):
    def profile(scheduler):
        fleet = wakeline.read(wakeline.SIMULATED_TUGS, scheduler=scheduler)
        return wakeline.run("tug-profile", fleet, k=3, selection="nearest", scheduler=scheduler)

    assert_same_result(profile(workers), profile(None))


def test_erl_dtc_encodes_the_same(days, workers):
    model = Path(__file__).parents[2] / "plugins/erl_dtc/saved/erl-dtc-1.safetensors"
    fleet = wakeline.read(days)
    results = (
        wakeline.run("erl-dtc", fleet, model=model, device="cpu", scheduler=scheduler)
        for scheduler in (workers, None)
    )
    assert_same_result(*results)


def test_many_items_share_tasks_and_come_back_in_order(workers):
    shares = []
    squares = list(workers.map(pow, range(301), {"exp": 2}, shares.append))
    assert squares == [n * n for n in range(301)]
    assert shares == sorted(shares)
    assert 0.8 < shares[-1] <= 1


def test_logs_of_one_name_are_told_apart(save, workers):
    logs = [save(track(LINE + 50 * n).drop("vessel"), name="data.csv") for n in range(3)]
    fleet = wakeline.read(logs, scheduler=workers)
    assert fleet.tracks["vessel"].n_unique() == 3
    assert_same_fleet(fleet, wakeline.read(logs))


def test_a_workers_question_reaches_the_user(save, workers, scratch):
    file = save("mmsi,time,lon,lat\n1,01/02/2024 10:00,3,4\n")
    with pytest.raises(AmbiguityError) as plain:
        wakeline.read(file)
    with pytest.raises(AmbiguityError) as asked:
        wakeline.read(file, scheduler=workers)
    assert (str(asked.value), vars(asked.value)) == (str(plain.value), vars(plain.value))
    assert not list(scratch.iterdir())


def test_the_commands_take_a_scheduler(command, days, address, tmp_path):
    for name, flags in (("plain", ()), ("far", ("--scheduler", address, "--scratch", tmp_path))):
        out = tmp_path / name
        dropped = ("--dropped", out / "dropped.csv")
        assert command("convert", days, "-o", out / "all.csv", *dropped, *flags)[0] == 0
        assert command("run", "gbwtc", days, "-o", out, "--format", "tables", *flags)[0] == 0
    for file in (tmp_path / "plain").glob("*.csv"):
        assert (tmp_path / "far" / file.name).read_bytes() == file.read_bytes()
    assert (tmp_path / "far" / "trips.csv").exists()


def test_a_plugin_loaded_by_path_reaches_the_workers(save, workers):
    plugin = """
import os, polars as pl
from wakeline.plugin import *
@hook
def wakeline_algorithms(): return [Algorithm("far", "Far", "far_away:run", needs=())]
@hook
def wakeline_readers(): return [Reader("far", "Far", (".far",), "far_away:read")]
def read(path, options, keep): yield Batch(pl.read_parquet(path), f"read by {os.getpid()}")
def pid(tracks): return os.getpid()
def run(fleet, params, context): return Result(metrics={"pid": context.map_parts(pid, fleet)[0]})
"""
    registry, file = discover(), save(track(LINE))
    registry.load(path := save(plugin, name="far_away.py"))
    fleet = wakeline.read(
        file.rename(file.with_suffix(".far")), registry=registry, scheduler=workers
    )
    result = wakeline.run("far", fleet, registry=registry, scheduler=workers)
    registry.remove(path)
    children = {child.pid for child in psutil.Process().children(recursive=True)}
    assert {int(fleet.report.sources[0].layout.split()[-1]), result.metrics["pid"]} <= children


def test_a_worker_that_lacks_a_plugin_or_differs_is_named(harbour, workers, save, monkeypatch):
    monkeypatch.syspath_prepend(save("def count(tracks): return 1", name="only_here.py").parent)
    import only_here

    with pytest.raises(WakelineError, match=r"lacks the module 'only_here'\. Install"):
        each_part(only_here.count, harbour, workers)
    monkeypatch.setattr(cluster, "versions", lambda: "wakeline 0.0")
    with pytest.raises(WakelineError, match=f"has {tasks.versions()}, and this machine has"):
        each_part(repr, harbour, workers)


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc")
def test_files_that_a_worker_cannot_see_are_refused(days, workers, tmp_path, monkeypatch):
    """This path leads each process to its own working folder."""
    monkeypatch.chdir(tmp_path)
    private = Path("/proc/self/cwd")
    track(LINE).write_csv(tmp_path / "mine.csv")
    with pytest.raises(WakelineError, match=r"mine\.csv: a worker cannot see this file"):
        wakeline.read(private / "mine.csv", scheduler=workers)
    with pytest.raises(WakelineError, match=r"scratch folder .* cannot be seen from .*`scratch`"):
        wakeline.read(days, scheduler=workers, scratch=private)


def test_a_local_cluster_keeps_to_loopback_and_its_workers_to_one_core(harbour, workers):
    assert set(each_part(lambda tracks: pl.thread_pool_size(), harbour, workers)) == {1}
    here = psutil.Process()
    with socket.create_server(("127.0.0.1", 0)):
        if not here.net_connections():
            pytest.skip("this system, such as Wine, does not list a process's sockets")
    hosts = [
        link.laddr.ip
        for process in (here, *here.children(recursive=True))
        if process.status() != psutil.STATUS_ZOMBIE
        for link in process.net_connections()
        if link.status == psutil.CONN_LISTEN
    ]
    assert len(hosts) >= 3
    assert set(hosts) == {"127.0.0.1"}


def test_a_cancel_does_not_wait_for_the_workers(harbour, workers, tmp_path):
    def hold_on(tracks):
        (tmp_path / "begun").touch()
        while not (tmp_path / "let go").exists():
            time.sleep(0.02)

    def progress(fraction, text):
        if (tmp_path / "begun").exists():
            raise Cancelled

    with pytest.raises(Cancelled):
        Context(progress=progress, workers=workers).map_parts(hold_on, harbour)
    (tmp_path / "let go").touch()
    assert sum(each_part(lambda t: t.trips.height, harbour, workers)) == harbour.trips.height


def test_a_worker_killed_in_each_step_changes_nothing(days, workers, tmp_path, scratch):
    class Fatal:
        """The real workers. In each of the first steps, one dies as it is about to answer."""

        steps = 0

        def map(self, function, items, shared, progress):
            self.steps += bool(items)
            mark, fatal = tmp_path / f"killed {self.steps}", self.steps <= 3

            def once_fatal(item, **shared):
                answer = function(item, **shared)
                if fatal and not mark.exists():
                    mark.touch()
                    psutil.Process(os.getpid()).kill()
                return answer

            return workers.map(once_fatal, items, shared, progress)

    fatal = Fatal()
    fleet, plain = wakeline.read(days, scheduler=fatal), wakeline.read(days)
    assert_same_fleet(fleet, plain)
    assert_same_result(wakeline.run("gbwtc", fleet, scheduler=fatal), wakeline.run("gbwtc", plain))
    assert len(list(tmp_path.glob("killed *"))) == 3
    del fleet
    gc.collect()
    assert not list(scratch.iterdir())


def test_a_scheduler_that_does_not_answer_is_refused(command, days, monkeypatch):
    monkeypatch.setattr(cluster, "ANSWER_S", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for address in (f"tcp://127.0.0.1:{silent.getsockname()[1]}", "nonsense://127.0.0.1:1"):
            status, _, error = command("info", days, "--scheduler", address)
            assert (status, error.count("\n")) == (2, 1)
            assert f"No Dask scheduler answers at '{address}'" in error


def test_a_scheduler_with_no_workers_or_that_stops_is_refused(harbour, monkeypatch):
    monkeypatch.setattr(cluster, "ANSWER_S", 1)
    only_here = {
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", **only_here) as empty,
        wakeline.connect(empty.scheduler_address) as workers,
    ):
        with monkeypatch.context() as patch:
            patch.setattr(cluster, "PATIENCE_S", 1)
            with pytest.raises(WakelineError, match="has had no workers"):
                each_part(repr, harbour, workers)
        context = Context(progress=lambda *_: empty.close(), workers=workers)
        with pytest.raises(WakelineError, match="stopped answering"):
            context.map_parts(repr, harbour)


def test_without_dask_the_way_to_get_it_is_named(command, days, monkeypatch):
    monkeypatch.setattr("wakeline.compute.scheduler.find_spec", lambda name: None)
    status, _, error = command("info", days, "--scheduler", "local")
    assert (status, "python start.py install-dask" in error) == (2, True)
