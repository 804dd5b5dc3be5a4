"""`start.py` and the wheel."""

import os
import subprocess
import sys
import zipfile

import pytest

import start


@pytest.fixture
def commands(monkeypatch, tmp_path):
    """The set-up commands that start.py would run. `sudo` asks for a password."""
    ran = []

    def succeeds(*command, quiet=False):
        ran.append(" ".join(map(str, command)))
        return command[0] != "sudo"

    (tmp_path / "python").touch()
    monkeypatch.setattr(start, "succeeds", succeeds)
    monkeypatch.setattr(start, "VENV", tmp_path)
    monkeypatch.setattr(start, "PYTHON", tmp_path / "python")
    monkeypatch.setattr(start, "missing_qt_libraries", lambda: ["libxcb-cursor.so.0"])
    monkeypatch.setattr(start.shutil, "which", lambda name: name == "dnf")
    return ran


@pytest.mark.parametrize("version", [(3, 10), (3, 14)])
def test_other_pythons_are_refused(version):
    with pytest.raises(SystemExit, match=r"needs Python 3\.11 to 3\.13"):
        start.check_python(version)


def test_each_installation_happens_once(commands):
    for extras in ((), (), ("dask",), ("dask", "test"), ("test",), ()):
        start.install(*extras)
    installed = [command.partition("[")[2] for command in commands if "pip install" in command]
    assert installed == ["", "dask]", "dask,test]"]


def test_qts_libraries_are_installed_or_the_command_is_named(commands, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 0, raising=False)
    start.provide_qt_libraries()
    assert commands[-1] == "dnf install -y xcb-util-cursor"
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(SystemExit, match="sudo dnf install -y xcb-util-cursor"):
        start.provide_qt_libraries()


def test_the_wheel_works_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=start.ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    script = (
        "import sys; from wakeline_app.cli.main import main; main(['demo', '-o', 'out']);"
        "print(*(m.__file__ for n, m in sys.modules.items() if n[:8] == 'wakeline'), sep='\\n')"
    )
    environment = os.environ | {"PYTHONPATH": str(site)}
    said = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True
    )
    assert all(line.startswith(str(site)) for line in said.splitlines() if line.endswith(".py"))
    assert (tmp_path / "out" / "report.html").exists()
    assert (site / "wakeline_resources" / "samples" / "README.md").exists()


def test_the_help_and_the_list_of_plugins_need_no_tables():
    script = (
        "import sys; from wakeline_app.cli.main import main;"
        "main(['--help']); main(['plugins']); print(*sys.modules)"
    )
    words = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "gbwtc" in words
    assert not {"polars", "numpy", "numba", "torch", "PySide6"} & set(words)
