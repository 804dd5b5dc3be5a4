"""Each format's time, size and longest stall of the window, and the memory for 100 million fixes.

`python -m tests.benchmarks.export FILE [FORMAT...]` measures one file, and `... COPIES` a simulated
fleet of that many parts of 100,000 fixes. Each needs a process of its own.
"""

import gc
import resource
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import wakeline
from tests.large_fleet import by_label, repeated
from tests.simulated import passages, random_ways
from wakeline.chart.scene import compose
from wakeline.export.folder import export, export_formats
from wakeline.export.subject import Subject
from wakeline.plugin.registry import installed


def measure(data):
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder, "large.parquet")
        ways = random_ways(10_060, 40_000)
        each = [1500] * 60 + [1] * 10_000
        rows = passages(ways, each, noise_m=40, fixes=100, step_s=20, vessels=500)
        rows.drop("label").write_parquet(large)
        del rows
        for argument in (wakeline.SAMPLE, large, 1000):
            subprocess.run([sys.executable, "-m", __name__, str(argument)], check=True)


def in_a_window(result, formats):
    """As the desktop exports: from a scene that it has drawn, on a thread beside a timer."""
    from PySide6.QtCore import QCoreApplication, Qt, QTimer

    from wakeline.chart.picture import paint

    scene = compose(result.fleet.load(), result)
    paint(scene.drawings, scene.view, (1600, 900))
    subject = Subject(result.fleet, result, scene, scene.view)
    app = QCoreApplication([])
    sys.setswitchinterval(0.0005)
    gc.disable()
    possible = [e.id for e in installed().exporters.values() if not subject.lack(e.needs)]
    for name in formats or possible:
        with tempfile.TemporaryDirectory() as folder:
            worker = threading.Thread(target=export_formats, args=(subject, folder, [name]))
            ticks = [time.perf_counter()]

            def tick(worker=worker, ticks=ticks):
                ticks.append(time.perf_counter())
                if len(ticks) % 50 == 0:
                    gc.collect(1)
                if not worker.is_alive():
                    app.quit()

            timer = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer, timeout=tick)
            timer.start()
            worker.start()
            app.exec()
            timer.stop()
            stall_ms = 1000 * max(map(float.__sub__, ticks[1:], ticks))
            size_mb = sum(file.stat().st_size for file in Path(folder).iterdir()) / 1e6
            seconds = ticks[-1] - ticks[0]
            print(f"{name:<14}{seconds:6.2f} s{size_mb:8.1f} MB{stall_ms:5.0f} ms", flush=True)


def beyond_memory(copies):
    with tempfile.TemporaryDirectory() as folder:
        part = passages(random_ways(50, 40_000), 20, noise_m=40, fixes=100, step_s=20)
        part.write_parquet(file := Path(folder, "part.parquet"))
        result = by_label(repeated(wakeline.read(file), copies))
        began = time.perf_counter()
        export(result, Path(folder, "out"))
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"{result.fleet}: the usual files in {time.perf_counter() - began:.0f} s, {peak_gb:.2f} GB"
    )


if __name__ == "__main__":
    if sys.argv[1].isdigit():
        beyond_memory(int(sys.argv[1]))
    else:
        print(fleet := wakeline.read(sys.argv[1]))
        in_a_window(wakeline.run("gbwtc", fleet), sys.argv[2:])
