"""Long text as blocks of whole lines, and working on one block while the next is prepared."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from typing import IO, AnyStr, TypeVar

from wakeline.errors import NoTracksError
from wakeline.threads import thread_pool

BLOCK_BYTES = 16_000_000
LONGEST_LINE = 100_000

T = TypeVar("T")


def pieces_of(stream: IO[AnyStr], ending: bytes = b"") -> Iterator[bytes]:
    """UTF-8 with plain line ends, and `ending` after a last line that has none."""
    # The first are small, since no thread has anything to do until one has been parsed.
    sizes = chain((BLOCK_BYTES // 4, BLOCK_BYTES // 2), repeat(BLOCK_BYTES))
    while start := stream.read(_to_line_end(stream, next(sizes))):
        rest = start[:0] if start[-1:] in ("\n", b"\n") else stream.readline(LONGEST_LINE)
        piece = (start + rest).encode() if isinstance(start, str) else start + rest
        if b"\r" in piece:
            piece = piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield piece + ending * (len(rest) < LONGEST_LINE and not piece.endswith(b"\n"))


def _to_line_end(stream: IO[AnyStr], size: int) -> int:
    """A plain file can be looked ahead in, which saves copying a piece to add its last bytes."""
    if isinstance(stream, io.BufferedReader):
        place = stream.tell()
        stream.seek(place + size)
        size += len(stream.readline(LONGEST_LINE))
        stream.seek(place)
    return size


def whole_lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The same text, cut after line ends. A last line that has none is a block of its own."""
    rest = b""
    for piece in pieces:
        block, end = rest + piece, 0
        while (found := block.rfind(b"\n", end, end + LONGEST_LINE + 1)) >= 0:
            end = found + 1
        rest = block[end:]
        if len(rest) > LONGEST_LINE:
            raise NoTracksError(
                f"it has a line of over {LONGEST_LINE:,} bytes, so is no table or log."
            )
        if end:
            yield block[:end]
    if rest:
        yield rest


def prefetch(items: Iterator[T]) -> Iterator[T]:
    """The same items, each made on another thread while the one before it is in use."""
    pool = thread_pool()
    try:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
    finally:
        # After an error, the garbage collector ends this on any thread. Waiting there can deadlock.
        pool.shutdown(wait=False)
