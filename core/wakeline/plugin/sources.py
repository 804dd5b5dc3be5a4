"""Where plugins come from: installed packages, files and folders. Looking runs none of them."""

import re
import tomllib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name

from wakeline.errors import WakelineError
from wakeline.plugin.importing import claim, release

_HOOK = re.compile(rb"\bwakeline_(algorithms|readers|exporters)\b")


@dataclass(frozen=True)
class Source:
    name: str
    package: str
    """The installed package, or the name of the file or folder."""
    load: Callable[[], object]
    """Runs the plugin's code, and gives the object that has the hooks."""
    version: str = ""
    path: Path | None = None
    """The file or folder that the user chose."""
    unload: Callable[[], None] = lambda: None


def installed_sources() -> list[Source]:
    """Those of the installed packages, with Wakeline's own first."""
    found = [
        Source(point.name, point.dist.name, point.load, point.dist.version)
        for point in entry_points(group="wakeline")
        if point.dist
    ]
    return sorted(found, key=lambda source: (source.package != "wakeline", source.name))


def sources_at(path: Path) -> list[Source]:
    """The plugins in a `.py` file, a package, a project or a folder of files."""
    try:
        if path.is_file() and path.suffix == ".py":
            return [_source(path.stem, path.stem, path, path.parent, [path.stem])]
        if not path.is_dir():
            cause = "is no .py file or folder" if path.exists() else "is missing"
            raise WakelineError(f"{path}: the plugin {cause}.")
        found = _of_project(path) or _of_package(path) or _of_folder(path)
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise WakelineError(f"{path}: the plugin cannot be read ({error}).") from error
    if not found:
        raise WakelineError(
            f"{path}: there is no plugin in this folder. A plugin is a .py file with a hook, "
            "such as wakeline_algorithms."
        )
    return found


def _of_project(path: Path) -> list[Source]:
    if not (path / "pyproject.toml").is_file():
        return []
    project = tomllib.loads((path / "pyproject.toml").read_text("utf-8-sig")).get("project", {})
    root = path / "src" if (path / "src").is_dir() else path
    return [
        _source(name, target, path, root, _modules_in(root), str(project.get("version", "")))
        for name, target in project.get("entry-points", {}).get("wakeline", {}).items()
    ]


def _of_package(path: Path) -> list[Source]:
    if not (path / "__init__.py").is_file():
        return []
    if _HOOK.search((path / "__init__.py").read_bytes()):
        targets = [path.name]
    else:
        targets = [f"{path.name}.{name}" for name in _with_hooks(path)] or [path.name]
    return [_source(target, target, path, path.parent, [path.name]) for target in targets]


def _of_folder(path: Path) -> list[Source]:
    return [_source(name, name, path, path, _modules_in(path)) for name in _with_hooks(path)]


def _modules_in(folder: Path) -> dict[str, Path]:
    files = {file.stem: file for file in folder.glob("*.py")}
    files |= {file.parent.name: file for file in folder.glob("*/__init__.py")}
    return {name: files[name] for name in sorted(files) if not name.startswith((".", "__"))}


def _with_hooks(folder: Path) -> list[str]:
    """Other files are helpers or scripts, and run only if a plugin imports them."""
    return [name for name, file in _modules_in(folder).items() if _HOOK.search(file.read_bytes())]


def _source(
    name: str,
    target: str,
    path: Path,
    root: Path,
    modules: Collection[str],
    version: str = "",
) -> Source:
    own = re.split("[.:]", target)[0]

    def load() -> object:
        if own not in modules:
            raise ImportError(f"there is no module '{own}' in {root}; its name may hold no dot")
        if not claim(own, root):
            raise ImportError(f"another module is called '{own}'. Give the plugin another name")
        for helper in modules:
            claim(helper, root)
        return resolve_name(target) if ":" in target else import_module(target)

    return Source(name, path.name, load, version, path, partial(_unload, list(modules), root))


def _unload(modules: list[str], root: Path) -> None:
    for module in modules:
        release(module, root)
