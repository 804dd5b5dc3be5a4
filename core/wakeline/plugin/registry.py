"""Finding plugins. A broken one is listed with its error, and the others work."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import pluggy

from wakeline.errors import NoTracksError, WakelineError
from wakeline.plugin import contract
from wakeline.plugin.contract import CONTRACT, Algorithm, Exporter, Reader
from wakeline.plugin.parameters import describe


@dataclass(frozen=True)
class Plugin:
    name: str
    origin: str
    offers: tuple[Algorithm | Reader | Exporter, ...] = ()
    error: str | None = None


@dataclass
class Registry:
    plugins: list[Plugin] = field(default_factory=list)
    algorithms: dict[str, Algorithm] = field(default_factory=dict)
    readers: dict[str, Reader] = field(default_factory=dict)
    exporters: dict[str, Exporter] = field(default_factory=dict)

    def add(self, name: str, origin: str, load: Callable[[], object]) -> None:
        """Take all that a plugin offers or, if anything about it is wrong, none of it."""
        try:
            offers = self._ask(load())
        except (Exception, SystemExit) as error:
            self.plugins.append(Plugin(name, origin, error=f"{type(error).__name__}: {error}"))
            return
        for shelf, offer in offers:
            shelf[offer.id] = offer
        self.plugins.append(Plugin(name, origin, tuple(offer for _, offer in offers)))

    def _ask(self, plugin: object) -> list[tuple[dict[str, Any], Any]]:
        # A manager for each plugin, since one failing hook loses every plugin's answer.
        manager = pluggy.PluginManager("wakeline")
        manager.add_hookspecs(contract)
        manager.register(plugin)
        manager.check_pending()
        hooks: list[tuple[pluggy.HookCaller, type, dict[str, Any]]] = [
            (manager.hook.wakeline_algorithms, Algorithm, self.algorithms),
            (manager.hook.wakeline_readers, Reader, self.readers),
            (manager.hook.wakeline_exporters, Exporter, self.exporters),
        ]
        offers = []
        for call, kind, shelf in hooks:
            for offer in (offer for answer in call() for offer in answer):
                if not isinstance(offer, kind):
                    raise TypeError(f"{call.name} must return a list of {kind.__name__}")
                offers.append((shelf, offer))
                _check(offer, shelf)
        if not offers:
            raise TypeError("it offers nothing: mark its functions with @wakeline.plugin.hook")
        return offers

    def algorithm(self, id: str) -> Algorithm:
        if id in self.algorithms:
            return self.algorithms[id]
        for plugin in self.plugins:
            if plugin.name == id and plugin.error:
                raise WakelineError(f"The plugin '{id}' failed to load: {plugin.error}")
        raise WakelineError(
            f"There is no algorithm '{id}'. Choose from: {', '.join(self.algorithms)}."
        )

    def claimant(self, name: str) -> Reader | None:
        """The reader that claims the longest ending of a file's name."""
        claims = {s: reader for reader in self.readers.values() for s in reader.suffixes}
        fitting = [suffix for suffix in claims if name.lower().endswith(suffix)]
        return claims[max(fitting, key=len)] if fitting else None

    def reader_for(self, name: str, start: bytes) -> Reader:
        """Names mislead: a `.txt` may be an NMEA log, and a `.csv` a workbook. The start tells."""
        claimant, text = self.claimant(name), self.claimant(".csv")
        if claimant and claimant is not text and re.match(claimant.signature, start):
            return claimant
        for reader in self.readers.values():
            if reader.signature and re.match(reader.signature, start):
                return reader
        if fallback := claimant or (None if Path(name).suffix else text):
            return fallback
        suffixes = ", ".join(s for reader in self.readers.values() for s in reader.suffixes)
        raise NoTracksError(f"it is of no known kind. Save it as CSV, or as one of {suffixes}.")


def _check(offer: Any, shelf: dict[str, Any]) -> None:
    if offer.contract != CONTRACT:
        raise ValueError(f"it needs plugin contract {offer.contract}, and this is {CONTRACT}")
    if not re.fullmatch(r"[a-z][a-z0-9-]*", offer.id):
        raise ValueError(f"the id '{offer.id}' must be lower-case letters, digits and hyphens")
    if offer.id in shelf:
        raise ValueError(f"another plugin has the id '{offer.id}'")
    if isinstance(offer, Algorithm):
        describe(offer.parameters)
    if isinstance(offer, Reader):
        re.compile(offer.signature)


@cache
def installed() -> Registry:
    """The plugins of every installed package, with Wakeline's own first."""
    registry = Registry()
    points = [(point.dist, point) for point in entry_points(group="wakeline")]
    found = [
        (f"{dist.name} {dist.version}" if dist else "unknown", point) for dist, point in points
    ]
    for origin, point in sorted(found, key=lambda f: (not f[0].startswith("wakeline "), f[1].name)):
        registry.add(point.name, origin, point.load)
    return registry
