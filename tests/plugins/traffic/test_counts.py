"""The invented traffic of `cases/`, each with the count that is right."""

import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "cases"
CASES = json.loads((FOLDER / "expected.json").read_bytes())


@pytest.mark.parametrize("case", CASES, ids=lambda case: " ".join(case["args"][:2]))
def test_count(command, monkeypatch, tmp_path, case):
    monkeypatch.chdir(FOLDER)
    assert command("run", *case["args"], "-o", tmp_path, "--format", "tables")[0] == 0
    metrics = json.loads((tmp_path / "run.json").read_bytes())["metrics"]
    assert {name: metrics[name] for name in case["expect"]} == case["expect"]
