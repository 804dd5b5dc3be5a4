"""Long text as blocks of whole lines, and working on one block while the next is prepared."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, repeat
from typing import IO, TypeVar

from wakeline.errors import NoTracksError

BLOCK_CHARS = 16_000_000
LONGEST_LINE = 100_000

T = TypeVar("T")


def pieces_of(text: IO[str]) -> Iterator[str]:
    """The first are small, since no thread has anything to do until one has been parsed."""
    sizes = chain((BLOCK_CHARS // 4, BLOCK_CHARS // 2), repeat(BLOCK_CHARS))
    while piece := text.read(next(sizes)):
        yield piece + text.readline(LONGEST_LINE)


def whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    """The same text, cut after line ends. A last line that has none is a block of its own."""
    rest = ""
    for piece in pieces:
        block, end = rest + piece, 0
        while (found := block.rfind("\n", end, end + LONGEST_LINE + 1)) >= 0:
            end = found + 1
        rest = block[end:]
        if len(rest) > LONGEST_LINE:
            raise NoTracksError(
                f"it has a line of over {LONGEST_LINE:,} characters, so is no table or log."
            )
        if end:
            yield block[:end]
    if rest:
        yield rest


def ahead(items: Iterator[T]) -> Iterator[T]:
    """The same items, each made on another thread while the one before it is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
