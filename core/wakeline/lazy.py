"""A package's names, imported when first used, so that `wakeline --help` needs no Polars."""

from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import Any


def on_demand(
    package: dict[str, Any], modules: Mapping[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """`__getattr__` and `__dir__`, given a package's globals and each submodule's names."""
    homes = {name: module for module, names in modules.items() for name in names.split()}

    def get(name: str) -> Any:
        here = package["__name__"]
        if name in homes:
            package[name] = getattr(import_module(f"{here}.{homes[name]}"), name)
            return package[name]
        if name.isidentifier() and find_spec(f"{here}.{name}"):
            return import_module(f"{here}.{name}")
        raise AttributeError(f"module {here!r} has no attribute {name!r}")

    return get, lambda: sorted({*package, *homes})
