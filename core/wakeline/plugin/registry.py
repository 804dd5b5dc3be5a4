"""The plugins in use. A broken one is listed with its error, and the others work."""

import re
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from wakeline.errors import NoTracksError, WakelineError
from wakeline.plugin.contract import Algorithm, Exporter, Reader
from wakeline.plugin.discovery import PluginSource, installed_sources, sources_at
from wakeline.plugin.validation import Contribution, contributions_of

_SHELVES = {Algorithm: "algorithms", Reader: "readers", Exporter: "exporters"}


@dataclass(frozen=True)
class Plugin:
    source: PluginSource
    on: bool = False
    version: str = ""
    offers: tuple[Contribution, ...] = ()
    error: str | None = None
    details: str = ""
    """The error's traceback."""

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def key(self) -> str:
        """What tells it from the others, in any version."""
        return f"{self.source.path or self.source.package}:{self.name}"

    @property
    def origin(self) -> str:
        return f"{self.source.package} {self.version}".strip()

    @property
    def own(self) -> bool:
        """Whether it comes with Wakeline."""
        return self.source.package == "wakeline" and not self.source.path


@dataclass
class Registry:
    """A change replaces the lists and tables, so a job that is reading one is not disturbed."""

    plugins: list[Plugin] = field(default_factory=list)
    algorithms: dict[str, Algorithm] = field(default_factory=dict)
    readers: dict[str, Reader] = field(default_factory=dict)
    exporters: dict[str, Exporter] = field(default_factory=dict)
    own_only: bool = False
    """The user asked to start with no plugins but Wakeline's own."""

    def add(self, name: str, origin: str, load: Callable[[], object]) -> None:
        """Add the plugin that `load` returns."""
        self.register(PluginSource(name, origin, load))

    def register(self, source: PluginSource, on: bool = True) -> Plugin:
        """Take all that a plugin offers or, if anything about it is wrong, none of it."""
        plugin = Plugin(source, version=source.version)
        self._put(plugin)
        if on:
            try:
                module = source.load()
                version = source.version or str(getattr(module, "__version__", ""))
                offers = contributions_of(module, [o for p in self.plugins for o in p.offers])
                plugin = replace(plugin, on=True, version=version, offers=offers)
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                plugin = replace(plugin, on=True, error=_cause(error), details=_trace(error))
            self._put(plugin)
        return plugin

    def load(self, path: str | Path, on: Callable[[str], bool] = lambda key: True) -> list[Plugin]:
        """Run the plugins in a file or folder, afresh if they are loaded. `on` picks by key."""
        path = Path(path).expanduser().resolve()
        found = sources_at(path)
        self.remove(path)
        return [self.register(source, on(Plugin(source).key)) for source in found]

    def reload(self, path: Path) -> list[Plugin]:
        """Read a file or folder again. Its plugins that are off stay off."""
        off = {plugin.key for plugin in self.plugins if not plugin.on}
        return self.load(path, lambda key: key not in off)

    def remove(self, path: Path) -> None:
        """Drop the plugins that came from a file or folder. The files stay."""
        path = path.expanduser().resolve()
        for plugin in self.plugins:
            if plugin.source.path == path:
                self._put(replace(plugin, offers=()))
                plugin.source.unload()
        self.plugins = [plugin for plugin in self.plugins if plugin.source.path != path]

    def switch(self, key: str, on: bool) -> Plugin:
        plugin = next(plugin for plugin in self.plugins if plugin.key == key)
        if on:
            return self.register(plugin.source)
        self._put(plugin := Plugin(plugin.source, version=plugin.version))
        return plugin

    def _put(self, plugin: Plugin) -> None:
        before = [offer for known in self.plugins for offer in known.offers]
        self.plugins = list(({p.key: p for p in self.plugins} | {plugin.key: plugin}).values())
        after = [offer for known in self.plugins for offer in known.offers]
        for kind, name in _SHELVES.items():
            shelf: dict[str, Any] = {
                i: o for i, o in getattr(self, name).items() if o not in before
            }
            setattr(self, name, shelf | {o.id: o for o in after if isinstance(o, kind)})

    def algorithm(self, id: str) -> Algorithm:
        if id in self.algorithms:
            return self.algorithms[id]
        for plugin in self.plugins:
            if plugin.name.replace("_", "-") == id and plugin.error:
                raise WakelineError(f"The plugin '{id}' failed to load: {plugin.error}")
        raise WakelineError(
            f"There is no algorithm '{id}'. Choose from: {', '.join(self.algorithms)}."
        )

    def reader_for_suffix(self, name: str) -> Reader | None:
        """The reader that claims the longest ending of a file's name."""
        claims = {s: reader for reader in self.readers.values() for s in reader.suffixes}
        fitting = [suffix for suffix in claims if name.lower().endswith(suffix)]
        return claims[max(fitting, key=len)] if fitting else None

    def reader_for(self, name: str, start: bytes) -> Reader:
        """Names mislead: a `.txt` may be an NMEA log, and a `.csv` a workbook. The start tells."""
        reader_for_suffix, text = self.reader_for_suffix(name), self.reader_for_suffix(".csv")
        if (
            reader_for_suffix
            and reader_for_suffix is not text
            and re.match(reader_for_suffix.signature, start)
        ):
            return reader_for_suffix
        for reader in self.readers.values():
            if reader.signature and re.match(reader.signature, start):
                return reader
        if fallback := reader_for_suffix or (None if Path(name).suffix else text):
            return fallback
        suffixes = ", ".join(s for reader in self.readers.values() for s in reader.suffixes)
        raise NoTracksError(f"it is of no known kind. Save it as CSV, or as one of {suffixes}.")


def _cause(error: BaseException) -> str:
    plain = isinstance(error, WakelineError)
    return str(error) if plain else traceback.format_exception_only(error)[-1].strip()


def _trace(error: BaseException) -> str:
    """Without the frames of the import machinery, which tell a plugin's author nothing."""
    trace, host = traceback.TracebackException.from_exception(error), str(Path(__file__).parent)
    trace.stack[:] = [
        f for f in trace.stack if "importlib" not in f.filename and not f.filename.startswith(host)
    ]
    return "".join(trace.format())


def discover(others: bool = True) -> Registry:
    """A new registry of the installed plugins. Without `others`, only Wakeline's own are run."""
    registry = Registry()
    for source in installed_sources():
        registry.register(source, others or Plugin(source).own)
    return registry


_discovered = cache(discover)
_in_use: list[Registry] = []


def installed() -> Registry:
    """The registry of calls that name none: every installed plugin, unless `using` says other."""
    return _in_use[-1] if _in_use else _discovered()


@contextmanager
def using(registry: Registry) -> Iterator[Registry]:
    """Make `registry` the one that `installed` gives, on every thread, within the block."""
    _in_use.append(registry)
    try:
        yield registry
    finally:
        _in_use.pop()
