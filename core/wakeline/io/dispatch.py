"""Running the right reader on a file, which gives one part, or one for each sheet or layer."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import chain
from typing import Any

from wakeline.errors import NoTracksError, WakelineError
from wakeline.io.archives import DAMAGE
from wakeline.io.inputs import Input
from wakeline.io.options import Answers, ReadOptions, checked
from wakeline.plugin.contract import Batch, Reader, Sheet, resolve
from wakeline.plugin.registry import Registry
from wakeline.tracks.filters import Filter


@dataclass(frozen=True, eq=False)
class FileSection:
    """It can be read until the next is asked for."""

    file: Input
    content: Sheet | Iterable[Batch]
    options: ReadOptions
    key: str = ""
    """A table's header as first seen, by which answers about it are found again."""

    @property
    def sheet(self) -> str:
        return self.content.name if isinstance(self.content, Sheet) else ""

    @property
    def place(self) -> str:
        return self.file.place + (f" [{self.sheet}]" if self.sheet else "")


@dataclass(frozen=True, kw_only=True)
class _Carried(Reader):
    function: Callable[..., Any]


def for_workers(registry: Registry) -> Registry:
    """Its readers alone. One that was loaded by path takes its code along."""
    loaded = [offer for plugin in registry.plugins if plugin.source.path for offer in plugin.offers]
    return Registry(
        readers={
            id: _Carried(**vars(reader), function=resolve(reader.read))
            if reader in loaded
            else reader
            for id, reader in registry.readers.items()
        }
    )


def sections_of(
    file: Input, options: ReadOptions, answers: Answers, keep: Filter, registry: Registry
) -> Iterator[FileSection]:
    if not (start := file.start()):
        raise NoTracksError("the file is empty.")
    reader = registry.reader_for(file.name, start)
    with nullcontext(file) if reader.streams else file.on_disk() as path:
        items = _read(reader, path, options, keep)
        if (first := next(items, None)) is None:
            raise NoTracksError("it has no rows.")
        if isinstance(first, Batch):
            yield FileSection(file, chain([first], items), options)
            return
        for sheet in chain([first], items):
            key = "\t".join(name.strip().casefold() for name in sheet.header)
            own = checked(dict(options) | dict(answers.get(key, {})))
            if own.encoding != options.encoding:
                sheet = next(s for s in _read(reader, path, own, keep) if s.name == sheet.name)
            yield FileSection(file, sheet, own, key)


def _read(reader: Reader, *arguments: object) -> Iterator[Any]:
    """Whatever goes wrong in a plugin's reader comes back as a `WakelineError`."""
    try:
        read = reader.function if isinstance(reader, _Carried) else resolve(reader.read)
        for item in read(*arguments):
            if not isinstance(item, Batch | Sheet):
                raise TypeError(f"it gave {type(item).__name__} in place of a Batch or a Sheet")
            yield item
    except (WakelineError, OSError, MemoryError, *DAMAGE):
        raise
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise WakelineError(f"the reader '{reader.id}' failed: {cause}") from error
