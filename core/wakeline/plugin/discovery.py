"""Finding plugins in installed packages, files and folders. Looking for them runs no code.

A plugin's folder never joins `sys.path`, where any file in it could replace a library and be run.
Only the module names that the plugin claims are imported from there.
"""

import re
import sys
import tomllib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from types import CodeType, ModuleType

from wakeline.errors import WakelineError

_HOOK = re.compile(rb"\bwakeline_(algorithms|readers|exporters)\b")


@dataclass(frozen=True)
class PluginSource:
    name: str
    package: str
    """The installed package, or the name of the file or folder."""
    load: Callable[[], object]
    """Runs the plugin's code, and gives the object that has the hooks."""
    version: str = ""
    path: Path | None = None
    """The file or folder that the user chose."""
    unload: Callable[[], None] = lambda: None


def installed_sources() -> list[PluginSource]:
    """Those of the installed packages, with Wakeline's own first."""
    found = [
        PluginSource(point.name, point.dist.name, point.load, point.dist.version)
        for point in entry_points(group="wakeline")
        if point.dist
    ]
    return sorted(found, key=lambda source: (source.package != "wakeline", source.name))


def sources_at(path: Path) -> list[PluginSource]:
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


def _of_project(path: Path) -> list[PluginSource]:
    if not (path / "pyproject.toml").is_file():
        return []
    project = tomllib.loads((path / "pyproject.toml").read_text("utf-8-sig")).get("project", {})
    root = path / "src" if (path / "src").is_dir() else path
    return [
        _source(name, target, path, root, _modules_in(root), str(project.get("version", "")))
        for name, target in project.get("entry-points", {}).get("wakeline", {}).items()
    ]


def _of_package(path: Path) -> list[PluginSource]:
    if not (path / "__init__.py").is_file():
        return []
    if _HOOK.search((path / "__init__.py").read_bytes()):
        targets = [path.name]
    else:
        targets = [f"{path.name}.{name}" for name in _with_hooks(path)] or [path.name]
    return [_source(target, target, path, path.parent, [path.name]) for target in targets]


def _of_folder(path: Path) -> list[PluginSource]:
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
) -> PluginSource:
    own = re.split("[.:]", target)[0]

    def load() -> object:
        if own not in modules:
            raise ImportError(f"there is no module '{own}' in {root}; its name may hold no dot")
        if not claim(own, root):
            raise ImportError(f"another module is called '{own}'. Give the plugin another name")
        for helper in modules:
            claim(helper, root)
        return resolve_name(target) if ":" in target else import_module(target)

    return PluginSource(name, path.name, load, version, path, partial(_unload, list(modules), root))


def _unload(modules: list[str], root: Path) -> None:
    for module in modules:
        release(module, root)


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        # Cached bytecode would miss an edit made within a second of the last.
        return self.source_to_code(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        import cloudpickle

        cloudpickle.register_pickle_by_value(module)  # a worker elsewhere has no such file
        super().exec_module(module)


class _Finder:
    def __init__(self) -> None:
        self.folders: dict[str, Path] = {}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        folder = self.folders.get(name.partition(".")[0])
        spec = PathFinder.find_spec(name, path or [str(folder)]) if folder else None
        if spec and spec.origin and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.origin)
        return spec


_FINDER = _Finder()


def claim(name: str, folder: Path) -> bool:
    """Make a module or package in `folder` importable, unless another one has its name."""
    if name in _FINDER.folders:
        return _FINDER.folders[name] == folder
    if name in sys.modules or name in sys.stdlib_module_names:
        return _lies_in(getattr(sys.modules.get(name), "__file__", None), name, folder)
    other = find_spec(name)
    if other and other.origin and not _lies_in(other.origin, name, folder):
        return False
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
    _FINDER.folders[name] = folder
    PathFinder.invalidate_caches()
    return True


def release(name: str, folder: Path) -> None:
    """Forget a claimed module and those below it, so that the next import reads them afresh."""
    if _FINDER.folders.get(name) == folder:
        del _FINDER.folders[name]
        for module in [known for known in list(sys.modules) if known.partition(".")[0] == name]:
            del sys.modules[module]


def _lies_in(file: str | None, name: str, folder: Path) -> bool:
    return bool(file) and Path(str(file)) in (folder / f"{name}.py", folder / name / "__init__.py")
