"""A package's names, imported when first used, so that `wakeline --help` needs no Polars."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def on_demand(
    package: dict[str, Any], modules: Mapping[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """`__getattr__` and `__dir__`, given a package's globals and each submodule's names."""
    homes = {name: module for module, names in modules.items() for name in names.split()}

    def get(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package['__name__']!r} has no attribute {name!r}")
        package[name] = getattr(import_module(f".{homes[name]}", package["__name__"]), name)
        return package[name]

    return get, lambda: sorted({*package, *homes})
