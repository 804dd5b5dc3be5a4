import sys
from types import SimpleNamespace

import pytest

import wakeline
from tests import kitchen_sink
from tests.simulated import along, track
from wakeline import WakelineError
from wakeline.export.folder import export
from wakeline.plugin import Algorithm, Batch, Exporter, Parameters, Reader, hook
from wakeline.plugin.registry import Registry
from wakeline.progress import silent


def offering(*offers, name="wakeline_algorithms"):
    return lambda: SimpleNamespace(**{name: hook(lambda: list(offers))})


class Unshowable(Parameters):
    values: list[int] = []  # noqa: RUF012


@pytest.mark.parametrize(
    ("load", "error"),
    [
        (lambda: __import__("no_such_module"), "no_such_module"),
        (lambda: sys.exit(1), "SystemExit"),
        (offering(Algorithm("a", "A", "m:f"), name="wakeline_algoritms"), "wakeline_algoritms"),
        (offering("a string"), "list of Algorithm"),
        (
            offering(Algorithm("a", "A", "m:f"), Algorithm("b", "B", "m:f", contract=99)),
            "contract 99",
        ),
        (offering(Algorithm("sink", "Again", "m:f")), "another plugin"),
        (offering(Algorithm("a", "A", "m:f", Unshowable)), "values"),
        (SimpleNamespace, "offers nothing"),
    ],
)
def test_a_broken_plugin_is_listed_and_the_others_work(load, error):
    registry = kitchen_sink.registry()
    registry.add("broken", "tests", load)
    assert error in registry.plugins[-1].error
    assert list(registry.algorithms) == ["sink"]
    with pytest.raises(WakelineError, match="failed to load"):
        registry.algorithm("broken")


def read_radar(path, options, keep):
    yield Batch(track(along([(0, 0), (float(path.read_text()), 0)], 5)), "radar")


def write_count(result, folder):
    (folder / "count.txt").write_text(str(result.trips.height))


def test_a_plugin_adds_a_reader_and_an_exporter(save, routes, tmp_path):
    registry = Registry()
    reader = Reader("radar", "Radar", (".radar",), f"{__name__}:read_radar")
    registry.add("in", "tests", offering(reader, name="wakeline_readers"))
    registry.add(
        "out",
        "tests",
        offering(Exporter("count", "Count", f"{__name__}:write_count"), name="wakeline_exporters"),
    )
    assert wakeline.read(save("1852", name="a.radar"), registry=registry).trips[
        "length_nm"
    ].to_list() == [1]
    export(routes, tmp_path, silent, registry)
    assert (tmp_path / "count.txt").read_text() == "58"
