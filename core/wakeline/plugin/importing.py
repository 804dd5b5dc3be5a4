"""Importing the modules of plugins that are loaded by path.

Their folders never join `sys.path`, where any file beside a plugin could stand in for a library
and be run. Only the names that a plugin claims are looked for there.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, ModuleType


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
