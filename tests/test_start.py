"""`start.py` and the wheel."""

import os
import subprocess
import sys
import zipfile

import pytest

import start


@pytest.fixture
def actions(monkeypatch, tmp_path):
    """The set-up commands that start.py would run. `sudo` asks for a password."""
    ran = []

    def succeeds(*command, quiet=False):
        ran.append(" ".join(map(str, command)))
        return command[0] != "sudo"

    (tmp_path / "python").touch()
    monkeypatch.setattr(start, "succeeds", succeeds)
    monkeypatch.setattr(start, "VENV", tmp_path)
    monkeypatch.setattr(start, "PYTHON", tmp_path / "python")
    monkeypatch.setattr(start, "missing_libraries", lambda names: {"libxcb-cursor.so.0"} & {*names})
    monkeypatch.setattr(start, "write_launcher", lambda: None)
    monkeypatch.setattr(start.shutil, "which", lambda name: name == "dnf")
    return ran


@pytest.mark.parametrize("version", [(3, 10), (3, 14)])
def test_other_pythons_are_refused(version):
    with pytest.raises(SystemExit, match=r"needs Python 3\.11 to 3\.13"):
        start.check_python(version)


def test_each_installation_happens_once(actions):
    for extras in ((), (), ("dask",), ("dask", "test"), ("test",), ()):
        start.install(*extras)
    installed = [command.partition("[")[2] for command in actions if "pip install" in command]
    assert installed == ["", "dask]", "dask,test]"]


@pytest.mark.skipif(sys.platform == "darwin", reason="it has one build of torch")
@pytest.mark.parametrize("is_reached", [True, False])
def test_torch_is_chosen_for_the_machine_or_else_left_to_pip(actions, monkeypatch, is_reached):
    def succeeds(*command, quiet=False):
        actions.append(text := " ".join(map(str, command)))
        return "show torch" not in text and (is_reached or "--torch-backend" not in text)

    monkeypatch.setattr(start, "succeeds", succeeds)
    start.install()
    own, rest = (next(n for n, c in enumerate(actions) if w in c) for w in ("=auto", " -e "))
    assert own < rest


def test_an_old_system_is_named_as_the_cause(monkeypatch):
    monkeypatch.setattr(start.platform, "libc_ver", lambda: ("glibc", "2.31"))
    with pytest.raises(SystemExit, match=r"glibc 2\.34"):
        start.check_system()
    monkeypatch.setattr(start.platform, "libc_ver", lambda: ("", ""))
    monkeypatch.setattr(start.platform, "mac_ver", lambda: ("13.6", (), "arm64"))
    with pytest.raises(SystemExit, match="macOS 14"):
        start.check_system()


@pytest.mark.skipif(os.name == "nt", reason="its launcher does not wait")
def test_the_launcher_starts_the_installed_python(monkeypatch, tmp_path):
    (python := tmp_path / "my tools" / ".venv" / "bin" / "python").parent.mkdir(parents=True)
    python.write_text('#!/bin/sh\necho "$@"')
    python.chmod(0o755)
    monkeypatch.setattr(start, "ROOT", tmp_path / "my tools")
    start.write_launcher()
    (launcher,) = start.ROOT.glob("Wakeline.*")
    assert subprocess.check_output([launcher, "a.csv"]) == b"-P -m wakeline_app a.csv\n"


def test_qts_libraries_are_installed_or_the_command_is_named(actions, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 0, raising=False)
    start.provide_qt_libraries()
    assert actions[-1] == "dnf install -y xcb-util-cursor"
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
