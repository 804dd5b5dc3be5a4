#!/usr/bin/env python3
"""Set up Wakeline in `.venv` and start it. Needs nothing but Python.

python start.py           the desktop with the sample's routes (with no display, their files)
python start.py test      the tests; further arguments go to pytest
python start.py ARGS...   `wakeline ARGS...`

`python start.py install-dask` adds Dask, for `--scheduler`.
"""

from __future__ import annotations

import ctypes
import hashlib
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
DEEPEST_ROOT = 66  # torch holds a path of 167 characters, and Windows allows 260
if os.name == "nt" and len(str(ROOT)) > DEEPEST_ROOT and not VENV.exists():
    ROOT_ID = hashlib.sha256(os.fsencode(ROOT)).hexdigest()[:6]
    VENV = Path(os.environ["LOCALAPPDATA"], "Wakeline", ROOT_ID)
PYTHON = VENV / "Scripts" / "python.exe" if os.name == "nt" else VENV / "bin" / "python"
CONSTRAINED = ("-c", "constraints.txt")  # relative, since uv would part a path at its spaces
OLDEST, NEWEST = (3, 11), (3, 13)
WITHOUT_QT = ("run", "info", "convert", "plugins", "-h", "--help", "--version")
SIDE_BY_SIDE = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]  # for all the tests
VISUAL_C_LIBRARIES = (
    "msvcp140.dll",
    "msvcp140_atomic_wait.dll",
    "vcruntime140_1.dll",
    "vcomp140.dll",
)

INSTALLERS = {
    "apt-get": ["install", "-y", "--no-install-recommends"],
    "dnf": ["install", "-y"],
    "pacman": ["-S", "--needed", "--noconfirm"],
}
# Each library that Qt loads on Linux, and its package for each of the installers.
QT_LIBRARIES = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd-glx", "libglvnd"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb", "libx11"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon", "libxkbcommon"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb", "libxcb"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb", "libxcb"),
}


def check_python(version: tuple[int, int]) -> None:
    if not OLDEST <= version <= NEWEST:
        sys.exit(
            "Wakeline needs Python {}.{} to {}.{}, and this is {}.{}. ".format(
                *OLDEST, *NEWEST, *version
            )
            + "Install one from python.org, and run start.py with it."
        )


def check_system() -> None:
    """Say what is missing, where the installation would otherwise fail with a wrong cause."""

    def older(version: str, least: tuple[int, ...]) -> bool:
        numbers = tuple(int(part) for part in version.split(".")[:2] if part.isdecimal())
        return bool(numbers) and numbers < least

    library, version = platform.libc_ver()
    if library == "glibc" and older(version, (2, 34)):
        sys.exit(f"Wakeline needs glibc 2.34, as in Ubuntu 22.04, and this system has {version}.")
    macos, _, processor = platform.mac_ver()
    if macos and (older(macos, (14,)) or processor != "arm64"):
        sys.exit("Wakeline needs macOS 14 or later, on Apple Silicon, and a Python built for that.")
    if os.name == "nt" and missing_libraries(VISUAL_C_LIBRARIES):
        sys.exit(
            "Wakeline needs the Microsoft Visual C++ Redistributable (x64). Install it with\n\n"
            "  winget install Microsoft.VCRedist.2015+.x64\n\n"
            "or from Microsoft's web site, and start again."
        )


def succeeds(*command: str | Path, quiet: bool = False) -> bool:
    """Run a set-up step. Its output goes to stderr, which leaves stdout to Wakeline."""
    output = subprocess.DEVNULL if quiet else sys.stderr
    try:
        return subprocess.call(list(map(str, command)), stdout=output, stderr=output, cwd=ROOT) == 0
    except OSError:
        return False


def install(*extras: str) -> None:
    """Make `.venv` and install into it, unless that was done for these very requirements."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    fingerprint = hashlib.sha256(wanted + os.fsencode(ROOT)).hexdigest()
    stamp = VENV / "wakeline-installed"
    done = stamp.read_text().split() if stamp.exists() and PYTHON.exists() else []
    if fingerprint in done and set(extras) <= set(done):
        return

    check_system()
    print(
        f"Installing Wakeline in {VENV}. This takes some minutes, once.",
        file=sys.stderr,
    )
    has_pip = succeeds(PYTHON, "-m", "pip", "--version", quiet=True)
    if not has_pip and not succeeds(sys.executable, "-m", "venv", VENV):
        sys.exit("Could not make .venv. On Debian or Ubuntu: sudo apt-get install python3-venv")
    extras = tuple(sorted({*extras, *done[1:]}))
    project = f"{ROOT}[{','.join(extras)}]" if extras else ROOT
    install_torch()
    if not succeeds(PYTHON, "-m", "pip", "install", *CONSTRAINED, "-e", project):
        sys.exit("The installation failed; see above. It needs the internet, and some GB of disk.")
    # One run indexes the land and compiles the kernels, so that the first window need not wait.
    succeeds(PYTHON, "-P", "-c", "import wakeline as w; w.run('gbwtc', w.read(w.SAMPLE))")
    stamp.write_text(" ".join([fingerprint, *extras]))
    write_launcher()


def install_torch() -> None:
    """The build that suits this machine's GPU, or the small one where it has none.

    If that cannot be fetched, pip takes the usual build with the rest.
    """
    has_torch = succeeds(PYTHON, "-m", "pip", "show", "torch", quiet=True)
    if sys.platform == "darwin" or has_torch:
        return
    uv = PYTHON, "-m", "uv", "pip", "install", "--python", PYTHON, "--torch-backend=auto"
    if not (
        succeeds(PYTHON, "-m", "pip", "install", *CONSTRAINED, "uv")
        and succeeds(*uv, *CONSTRAINED, "torch")
    ):
        print(
            "No torch for this machine could be fetched, so the usual one is taken.",
            file=sys.stderr,
        )


def write_launcher() -> None:
    """A file beside this one that opens the desktop on a double click."""
    if os.name == "nt":
        # By variables, since a batch file cannot hold every letter that a folder's name can.
        home = "%~dp0.venv" if VENV.parent == ROOT else f"%LOCALAPPDATA%\\Wakeline\\{VENV.name}"
        name, text = (
            "Wakeline.cmd",
            f'@start "" "{home}\\Scripts\\pythonw.exe" -P -m wakeline_app %*\n',
        )
    else:
        name = "Wakeline.command" if sys.platform == "darwin" else "Wakeline.sh"
        text = '#!/bin/sh\nexec "$(dirname "$0")/.venv/bin/python" -P -m wakeline_app "$@"\n'
    with suppress(OSError):  # the folder may be read-only
        (ROOT / name).write_text(text)
        (ROOT / name).chmod(0o755)
        print(f"From now on, a double click on {ROOT / name} starts Wakeline.", file=sys.stderr)


def missing_libraries(libraries: Iterable[str]) -> list[str]:
    missing = []
    for library in libraries:
        try:
            ctypes.CDLL(library)
        except OSError:
            missing.append(library)
    return missing


def provide_qt_libraries() -> None:
    """Install what Qt lacks where that needs no password, and otherwise say how."""
    missing = missing_libraries(QT_LIBRARIES)
    if not missing:
        return
    tool = next((name for name in INSTALLERS if shutil.which(name)), None)
    if tool is None:
        sys.exit(f"The desktop needs these system libraries. Install them: {' '.join(missing)}")
    packages = sorted({QT_LIBRARIES[library][list(INSTALLERS).index(tool)] for library in missing})
    command = [tool, *INSTALLERS[tool], *packages]
    sudo = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if succeeds(*sudo, "true", quiet=True):
        print(
            f"Installing the libraries that the desktop needs: {' '.join(packages)}",
            file=sys.stderr,
        )
        if tool == "apt-get":
            succeeds(*sudo, tool, "update")
        if succeeds(*sudo, *command):
            return
    sys.exit(
        f"Qt needs system libraries. Run this, then start again:\n\n  sudo {' '.join(command)}"
    )


def main(arguments: list[str]) -> int:
    check_python(sys.version_info[:2])
    arguments = arguments or ["demo"]
    if arguments == ["install-dask"]:
        install("dask")
        return 0
    testing = arguments[0] == "test"
    has_display = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY"))
    opens_window = has_display and arguments[0] not in WITHOUT_QT and "-o" not in arguments
    if sys.platform == "linux" and (testing or opens_window):
        provide_qt_libraries()
    install(*(("dask", "test") if testing else ()))
    if testing:
        flags = arguments[1:] or SIDE_BY_SIDE
        return subprocess.call([str(PYTHON), "-m", "pytest", *flags], cwd=ROOT)
    # -P keeps the user's own files in the current folder from passing for modules.
    return subprocess.call([str(PYTHON), "-P", "-m", "wakeline_app", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
