"""A package's names, imported when first used, so that `wakeline --help` needs no Polars."""

import ast
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any


def import_on_demand(package: dict[str, Any]) -> None:
    """Publish the names that a package imports under `if TYPE_CHECKING`, given its globals."""
    here, source = package["__name__"], ast.parse(Path(package["__file__"]).read_bytes())
    modules = {
        alias.name: str(statement.module)
        for block in source.body
        if isinstance(block, ast.If)
        for statement in block.body
        if isinstance(statement, ast.ImportFrom)
        for alias in statement.names
    }

    def get(name: str) -> Any:
        if name in modules:
            package[name] = getattr(import_module(modules[name]), name)
            return package[name]
        if name.isidentifier() and find_spec(f"{here}.{name}"):
            return import_module(f"{here}.{name}")
        raise AttributeError(f"module {here!r} has no attribute {name!r}")

    package.update(__all__=sorted(modules), __getattr__=get, __dir__=lambda: sorted(modules))
