"""Asking a plugin for its algorithms, readers and exporters, and checking them."""

import re
from collections.abc import Sequence

import pluggy

from wakeline.plugin import contract
from wakeline.plugin.contract import CONTRACT, Algorithm, Exporter, Reader
from wakeline.plugin.parameters import Parameters, describe

Contribution = Algorithm | Reader | Exporter


def contributions_of(plugin: object, taken: Sequence[Contribution]) -> tuple[Contribution, ...]:
    """Raises if anything is wrong, such as an id that is `taken`."""
    # A manager for each plugin, since one failing hook loses every plugin's answer.
    manager = pluggy.PluginManager("wakeline")
    manager.add_hookspecs(contract)
    manager.register(plugin)
    manager.check_pending()
    hooks: list[tuple[pluggy.HookCaller, type[Contribution]]] = [
        (manager.hook.wakeline_algorithms, Algorithm),
        (manager.hook.wakeline_readers, Reader),
        (manager.hook.wakeline_exporters, Exporter),
    ]
    offers: list[Contribution] = []
    for call, kind in hooks:
        for offer in (offer for answer in call() for offer in answer):
            if not isinstance(offer, kind):
                raise TypeError(f"{call.name} must return a list of {kind.__name__}")
            _check(offer)
            if any(isinstance(other, kind) and other.id == offer.id for other in (*taken, *offers)):
                raise ValueError(f"another plugin has the id '{offer.id}'")
            offers.append(offer)
    if not offers:
        raise TypeError("it offers nothing: mark its functions with @wakeline.plugin.hook")
    return tuple(offers)


def _check(offer: Contribution) -> None:
    if offer.contract != CONTRACT:
        raise ValueError(f"it needs plugin contract {offer.contract}, and this is {CONTRACT}")
    if not re.fullmatch(r"[a-z][a-z0-9-]*", offer.id):
        raise ValueError(f"the id '{offer.id}' must be lower-case letters, digits and hyphens")
    if isinstance(offer, Algorithm):
        function, texts, names = offer.run, [offer.description], offer.needs
        if not issubclass(offer.parameters, Parameters):
            raise TypeError(f"the parameters of '{offer.id}' must be a subclass of Parameters")
        describe(offer.parameters)
    elif isinstance(offer, Reader):
        function, texts, names = offer.read, [], offer.suffixes
        re.match(offer.signature, b"")
    else:
        function, texts, names = offer.write, [offer.description], offer.needs
        hash(offer)  # exports look it up, so it may hold no list
    if isinstance(names, str) or not all(isinstance(t, str) for t in (offer.title, *texts, *names)):
        raise TypeError(f"'{offer.id}' needs text for its title, and a tuple of text for its lists")
    if not isinstance(function, str):
        raise TypeError(f"'{offer.id}' must name its function as text: \"module:function\"")
