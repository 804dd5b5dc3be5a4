"""Plugins from files and folders, in Python and on the command line."""

import json
import subprocess
import sys

import cloudpickle
import pytest

import wakeline
from wakeline import WakelineError
from wakeline.plugin.contract import resolve
from wakeline.plugin.registry import Registry, installed

PLUGIN = """
from wakeline.plugin import Algorithm, Result, hook
__version__ = "1.2"

@hook
def wakeline_algorithms():
    return [Algorithm("count", "Count", __name__ + ":run")]

def run(fleet, params, context):
    return Result(summary="one")
"""
TRAP = "open(__file__ + '.ran', 'w').close()\n"
PROJECT = '[project]\nversion = "3.0"\n[project.entry-points.wakeline]\ncounter = "counting.hooks"'


@pytest.fixture
def write(tmp_path):
    def files(contents):
        for name, text in contents.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return tmp_path / next(iter(contents))

    return files


@pytest.fixture
def registry():
    made = Registry()
    yield made
    for plugin in made.plugins:
        made.remove(plugin.source.path)


def says(registry, harbour):
    return wakeline.run("count", harbour, registry=registry).summary


HELPED = PLUGIN.replace('"one"', "WORD")
LAYOUTS = {
    "file": ("my plugin.py", "1.2", {"my plugin.py": PLUGIN, "colorsys.py": TRAP}),
    "package": (
        "pack",
        "1.2",
        {"pack/__init__.py": "from .words import WORD" + HELPED, "pack/words.py": "WORD = 'one'"},
    ),
    "folder": (
        "f",
        "1.2",
        {
            "f/counter.py": "from words import WORD" + HELPED,
            "f/words.py": "WORD = 'one'",
            "f/script.py": TRAP,
            "f/polars.py": TRAP,
        },
    ),
    "project": (
        "p",
        "3.0",
        {
            "p/pyproject.toml": PROJECT,
            "p/src/counting/__init__.py": "",
            "p/src/counting/hooks.py": PLUGIN,
        },
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_load_edit_reload_switch_and_remove(layout, write, registry, harbour, tmp_path):
    name, version, files = LAYOUTS[layout]
    write(files)
    (plugin,) = registry.load(path := tmp_path / name)
    assert (plugin.error, plugin.version, says(registry, harbour)) == (None, version, "one")

    write({file: text.replace("one", "two") for file, text in files.items()})
    registry.reload(path)
    assert says(registry, harbour) == "two"

    registry.switch(plugin.key, False)
    assert (registry.algorithms, [p.on for p in registry.reload(path)]) == ({}, [False])
    registry.switch(plugin.key, True)
    assert says(registry, harbour) == "two"

    registry.remove(path)
    assert (registry.plugins, registry.algorithms) == ([], {})
    assert not [*tmp_path.rglob("*.ran"), *tmp_path.rglob("*.pyc")]


@pytest.mark.parametrize(
    ("name", "text", "error"),
    [
        ("bad.py", "def wakeline_algorithms(:", "SyntaxError"),
        ("bad.py", "import sys; sys.exit(4)" + PLUGIN, "SystemExit: 4"),
        ("bad.py", "raise BaseException('odd')" + PLUGIN, "odd"),
        ("bad.py", PLUGIN.replace('"Count"', "5"), "needs text"),
        ("bad.py", PLUGIN.replace('__name__ + ":run"', "run"), "module:function"),
        ("bad.py", PLUGIN.replace("return [A", "return 2 * [A"), "another plugin"),
        ("polars.py", PLUGIN, "another name"),
        ("colorsys.py", PLUGIN, "another name"),
    ],
)
def test_a_broken_file_spares_the_rest_of_its_folder(
    name, text, error, write, registry, harbour, tmp_path
):
    write({f"f/{name}": text, "f/z_good.py": PLUGIN})
    broken, good = registry.load(tmp_path / "f")
    assert error in broken.error
    assert error in broken.details
    assert (good.error, says(registry, harbour)) == (None, "one")


def test_what_is_no_plugin_is_refused(write, registry, tmp_path):
    write({"a.csv": "", "empty/script.py": TRAP, "toml/pyproject.toml": "["})
    causes = {"gone.py": "missing", "a.csv": "no .py", "empty": "no plugin", "toml": "be read"}
    for name, cause in causes.items():
        with pytest.raises(WakelineError, match=cause):
            registry.load(tmp_path / name)
    assert registry.plugins == []


def test_a_function_reaches_a_process_that_lacks_the_file(write, registry, tmp_path):
    write({"f/counter.py": "from words import WORD\ndef word(): return WORD" + HELPED})
    write({"f/words.py": "WORD = 'far'"})
    registry.load(tmp_path / "f")
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer)())"
    sent = cloudpickle.dumps(resolve("counter:word"))
    assert subprocess.check_output([sys.executable, "-c", script], input=sent).strip() == b"far"


@pytest.mark.parametrize("place", [0, 1, 2, 7])
def test_the_flag_goes_anywhere(place, command, write, harbour_file, tmp_path):
    words = ["run", "count", harbour_file, "-o", tmp_path / "out", "--format", "tables"]
    words[place:place] = ["--plugin", write({"counter.py": PLUGIN})]
    assert command(*words)[0] == 0
    record = json.loads((tmp_path / "out" / "run.json").read_text())
    assert (record["summary"], record["versions"]["plugin"]) == ("one", "counter.py 1.2")
    assert "count" not in installed().algorithms


def test_a_broken_plugin_on_the_command_line(command, write, harbour_file):
    path = write({"bad.py": "1 / 0"})
    status, _, err = command("info", harbour_file, f"--plugin={path}")
    assert (status, err.count("\n"), "ZeroDivisionError" in err) == (2, 1, True)
    assert "broken: ZeroDivisionError" in command("plugins", "--plugin", path)[1]
    assert command("plugins", "--plugin")[0] == 2


STRANGER = {
    "stranger.py": TRAP + PLUGIN,
    "stranger-2.0.dist-info/METADATA": "Name: stranger\nVersion: 2.0\n",
    "stranger-2.0.dist-info/entry_points.txt": "[wakeline]\nstranger = stranger\n",
}


def test_no_plugins_runs_only_wakelines_own(command, write, tmp_path, monkeypatch):
    write(STRANGER)
    monkeypatch.syspath_prepend(tmp_path)
    listed = command("plugins", "--no-plugins")[1]
    assert "stranger (stranger 2.0): off" in listed
    assert ("gbwtc" in listed, list(tmp_path.glob("*.ran"))) == (True, [])
    assert "Count" in command("plugins")[1]
    del sys.modules["stranger"]


def test_files_beside_the_data_never_run(write, harbour_file, tmp_path):
    write({**STRANGER, "click.py": TRAP, "tracks.csv": harbour_file.read_text()})
    words = [sys.executable, "-m", "wakeline_app", "info", "."]
    assert "Trips" in subprocess.check_output(words, cwd=tmp_path, text=True)
    assert not list(tmp_path.glob("*.ran"))


UNRULY = """
import sys
from wakeline.plugin import Exporter, Reader, hook

@hook
def wakeline_readers():
    return [Reader("odd", "Odd", (".odd",), "unruly:act")]

@hook
def wakeline_exporters():
    return [Exporter("odd", "Odd", "unruly:act", aside=True)]

def act(*arguments):
    {}
"""


@pytest.mark.parametrize("act", ["sys.exit(0)", "1 / 0"])
def test_an_exporter_that_fails_leaves_nothing(act, command, write, harbour_file, tmp_path):
    flags = ("--plugin", write({"unruly.py": UNRULY.format(act)}), "--format", "odd,tables")
    status, _, err = command("run", "gbwtc", harbour_file, "-o", tmp_path / "out", *flags)
    assert (status, "'odd' failed" in err, list(tmp_path.glob("out/*"))) == (2, True, [])


@pytest.mark.parametrize("act", ["sys.exit(0)", "1 / 0", "return [5]"])
def test_a_reader_that_fails_gives_one_message(act, command, write):
    plugin, data = write({"unruly.py": UNRULY.format(act)}), write({"a.odd": "fixes"})
    status, _, err = command("info", data, "--plugin", plugin)
    assert (status, err.count("\n"), "a.odd" in err) == (2, 1, True)
