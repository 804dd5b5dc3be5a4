"""Which plugins the user loaded or switched off, from one start to the next."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QSettings

from wakeline import WakelineError
from wakeline.plugin.discovery import PluginSource
from wakeline.plugin.registry import Registry
from wakeline_app.desktop.settings import recalled, remember

PATHS, OFF, _STARTING = "plugins/paths", "plugins/off", "plugins/starting"


def restore_plugins(registry: Registry, settings: QSettings | None) -> None:
    """Start the plugins that the user wants. Those that are off are listed and never run."""
    for key in recalled(settings, _STARTING):  # it ended or hung the last start
        remember(settings, OFF, key, True)
        remember(settings, _STARTING, key, False)
    named = {plugin.source.path for plugin in registry.plugins} - {None}  # with --plugin
    for path in map(Path, recalled(settings, PATHS)):
        if path not in named:
            try:
                registry.load(path, lambda key: False)
            except WakelineError as error:
                registry.register(_missing(path, error))
    off = recalled(settings, OFF)
    for plugin in registry.plugins:
        wanted = plugin.key not in off and (plugin.own or not registry.own_only)
        if wanted != plugin.on and plugin.source.path not in named:
            with _starting(settings, plugin.key):
                registry.switch(plugin.key, wanted)


@contextmanager
def _starting(settings: QSettings | None, key: str) -> Iterator[None]:
    remember(settings, _STARTING, key, True)
    yield
    remember(settings, _STARTING, key, False)


def _missing(path: Path, error: WakelineError) -> PluginSource:
    """It stays on the list, since its drive may come back."""

    def load() -> object:
        raise error

    return PluginSource(path.stem, path.name, load, path=path)
