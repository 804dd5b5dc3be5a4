"""Every feature through Python, the command line and the window, on a small and a large input."""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.processes import WAKELINE, finished, module, window

SIZES = ("small", "large")
READERS = ("csv", "csv.gz", "parquet", "wakeline", "xlsx", "gpkg", "geojson", "gpx", "nmea")
HEAD = "feature | Python (s) | growth | command (s) | window (s) | stall (ms) | peak (GB)"


def measure(data):
    """`data` is not used: no figure here comes from data that the product was tuned on."""
    with tempfile.TemporaryDirectory() as scratch:
        module("features_data", folder := Path(scratch))
        listing()
        first_start(folder)
        print(f"| {HEAD} |\n|{'---|' * (HEAD.count('|') + 1)}")
        for section in (readers, algorithms, saving, exports):
            section(folder)


def row(name, python, actions, steps, peak_gb):
    def pair(values):
        return " / ".join(f"{value:.2f}" if value < 1 else f"{value:.1f}" for value in values)

    cells = (
        name,
        pair(python[size] for size in SIZES),
        f"{python['large'] / python['small']:.1f}",
        pair(seconds for seconds, *_ in actions),
        pair(step["seconds"] for step in steps),
        max(step["stall_ms"] for step in steps),
        f"{peak_gb:.1f}",
    )
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def in_python(files, what, settings=None):
    return json.loads(module("features_python", *files, what, json.dumps(settings or {}))[2])


def files_of(folder, suffix):
    return [folder / f"{size}.{suffix}" for size in SIZES]


def listing():
    actions = {
        "the imports": [sys.executable, "-c", "import polars, pydantic, pluggy"],
        "--help": [*WAKELINE, "--help"],
        "plugins": [*WAKELINE, "plugins"],
    }
    seconds = {name: [] for name in actions}
    for name, command in [*actions.items()] * 15:
        seconds[name].append(finished(*command)[0])
    print(", ".join(f"{name} {statistics.median(s):.3f} s" for name, s in seconds.items()))


def first_start(folder):
    for name in ("nothing compiled", "compiled"):
        command = finished(
            *WAKELINE, "demo", "-o", folder / "demo", NUMBA_CACHE_DIR=str(folder / "a")
        )
        shown = window("sample", "open,run", NUMBA_CACHE_DIR=str(folder / "b"))
        print(
            f"the sample's routes, {name}: command {command[0]:.1f} s;",
            f"window {shown['run']['since_launch']:.1f} s,",
            f"longest stall {max(shown[step]['stall_ms'] for step in ('open', 'run'))} ms",
        )


def readers(folder):
    for suffix in READERS:
        files = files_of(folder, suffix)
        python = in_python(files, "read")["read"]
        actions = [finished(*WAKELINE, "info", file) for file in files]
        steps = [window(file, "open")["open"] for file in files]
        row(f"read {suffix}", python, actions, steps, steps[-1]["peak_gb"])


def algorithms(folder):
    for name, suffix, settings in (
        ("gbwtc", "wakeline", {}),
        ("passage-lines", "wakeline", {"lines": str(folder / "lines.geojson")}),
        ("zones", "wakeline", {"zones": str(folder / "zones.geojson")}),
        ("events", "wakeline", {}),
        ("density", "wakeline", {}),
        ("tug-profile", "tugs.csv", {}),
        ("erl-dtc", "wakeline", {}),
        ("identify", "wakeline", {}),
    ):
        files, flags = files_of(folder, suffix), [f"--{k}={v}" for k, v in settings.items()]
        python = in_python(files, name, settings)[name]
        actions = [finished(*WAKELINE, "run", name, f, *flags, "-o", folder / name) for f in files]
        steps = [window(file, "open,run", name, settings)["run"] for file in files]
        row(name, python, actions, steps, max(actions[-1][1], steps[-1]["peak_gb"]))


def saving(folder):
    files = files_of(folder, "wakeline")
    actions = [finished(*WAKELINE, "convert", f, "-o", folder / "copy.wakeline") for f in files]
    shown = [window(file, "open,redraw,save") for file in files]
    steps = [figures["save"] for figures in shown]
    row("save", in_python(files, "save")["save"], actions, steps, steps[-1]["peak_gb"])
    seconds = " / ".join(str(figures["redraw"]["seconds"]) for figures in shown)
    print(f"| redraw | | | | {seconds} | {max(f['redraw']['stall_ms'] for f in shown)} | |")


def exports(folder):
    """The command's time is that which it records for the format, as it must run GBWTC first."""
    files = files_of(folder, "wakeline")
    shown = [window(file, "open,run,formats") for file in files]
    python, recorded = in_python(files, "formats"), []
    for file in files:
        out = folder / f"formats-{file.stem}"
        finished(*WAKELINE, "run", "gbwtc", file, "--format", ",".join(python), "-o", out)
        recorded.append(json.loads((out / "run.json").read_bytes())["seconds"])
    for name, seconds in python.items():
        steps = [figures[name] for figures in shown]
        actions = [(times[f"Exporting: {steps[0]['title']}"],) for times in recorded]
        row(f"export {name}", seconds, actions, steps, steps[-1]["peak_gb"])
