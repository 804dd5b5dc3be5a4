"""What the plugin dialog says of a plugin."""

from collections import Counter

from wakeline.formatting import counted
from wakeline.plugin import Algorithm, Exporter, Reader
from wakeline.plugin.registry import Plugin

WARNING = (
    "A plugin is a program, and runs with your rights: it can read, change and send any file "
    "that you can. Load it only if you trust whoever wrote it.\n\n"
    "It will be loaded each time Wakeline starts, until you switch it off or remove it."
)

_KINDS = {Algorithm: "Analysis", Reader: "Opens", Exporter: "Exports"}


def origin_of(plugin: Plugin) -> str:
    if path := plugin.source.path:
        return f"{'File' if path.suffix == '.py' else 'Folder'} {path.name}"
    return "Wakeline" if plugin.own else f"Package {plugin.source.package}"


def state_of(plugin: Plugin) -> str:
    if plugin.error:
        return f"Failed to load: {plugin.error.splitlines()[0]}"
    titles = [offer.title for offer in plugin.offers if isinstance(offer, Algorithm)]
    counts = Counter(type(offer) for offer in plugin.offers)
    formats = ((counts[Reader], "import format"), (counts[Exporter], "export format"))
    return ", ".join([*titles, *(counted(n, noun) for n, noun in formats if n)]) or "Switched off"


def details_of(plugin: Plugin) -> str:
    lines = [
        f"{plugin.name} {plugin.version}",
        f"From: {plugin.source.path or origin_of(plugin)}",
        "",
    ]
    if plugin.error:
        lines += ["It failed to load. Its author will want these details:", "", plugin.details]
    elif not plugin.on:
        lines.append("It is switched off.")
    for offer in plugin.offers:
        about = " ".join(offer.suffixes) if isinstance(offer, Reader) else offer.description
        kind = next(word for kind, word in _KINDS.items() if isinstance(offer, kind))
        lines.append(f"{kind}: {offer.title}" + (f". {about}" if about else ""))
    return "\n".join(lines)
