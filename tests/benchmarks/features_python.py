"""Times one feature through the Python interface, and prints JSON.

Arguments: the small file, the large file, and `read`, `save`, `formats`, or an algorithm with its
settings as JSON. A first round on the small file loads the libraries and is not counted.
"""

import json
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import wakeline
from wakeline.export.subject import Subject
from wakeline.plugin.registry import installed
from wakeline.project import Project, save_project


def steps(file, what, settings, folder):
    if what == "read":
        return {what: partial(wakeline.read, file)}
    fleet = wakeline.read(file)
    if what == "save":
        return {what: partial(save_project, Project(fleet), folder / "saved.wakeline")}
    if what != "formats":
        return {what: partial(wakeline.run, what, fleet, **settings)}
    result = wakeline.run("gbwtc", fleet)
    lack = Subject(fleet, result).lack
    formats = [e.id for e in installed().exporters.values() if not lack(e.needs)]
    return {name: partial(result.export, folder / name, formats=[name]) for name in formats}


small, large, what = sys.argv[1:4]
seconds = {}
for size, file in (("small", small), ("small", small), ("large", large)):
    with tempfile.TemporaryDirectory() as scratch:
        for name, step in steps(file, what, json.loads(sys.argv[4]), Path(scratch)).items():
            began = time.perf_counter()
            step()
            seconds.setdefault(name, {})[size] = time.perf_counter() - began
print(json.dumps(seconds))
