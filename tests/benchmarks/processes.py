"""Timing whole processes. This imports little, since a child's peak memory starts at ours."""

import json
import os
import subprocess
import sys
import time

WAKELINE = [sys.executable, "-m", "wakeline_app"]


def finished(*command, **environment):
    """A command's seconds, peak gigabytes and output. It needs Linux."""
    began = time.perf_counter()
    words = list(map(str, command))
    with subprocess.Popen(words, stdout=subprocess.PIPE, env=os.environ | environment) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    return time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e9, output


def module(name, *arguments, **environment):
    return finished(sys.executable, "-m", f"tests.benchmarks.{name}", *arguments, **environment)


def window(file, steps, algorithm="gbwtc", settings=None, **environment):
    """The figures of each step. See window.py."""
    arguments = time.time(), file, steps, algorithm, json.dumps(settings or {})
    return json.loads(module("window", *arguments, **environment)[2])
