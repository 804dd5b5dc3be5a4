"""The memory allocators. Polars' reads its settings when Polars is imported."""

import os
import sys

_M_ARENA_MAX = -8


def trim_memory() -> None:
    """Return freed memory to the system. glibc keeps what each thread's arrays once took."""
    _glibc("malloc_trim", 0)


def _glibc(function: str, *arguments: int) -> None:
    import ctypes

    if sys.platform == "linux" and (call := getattr(ctypes.CDLL(None), function, None)):
        call(*arguments)


def tune_allocators() -> None:
    """The application and its workers call this before they import Polars."""
    # Polars' allocator would hold freed memory a second longer: a fifth more in a large import.
    settings = "muzzy_decay_ms:0"
    if sys.platform == "linux":
        import resource

        # It would also keep the addresses of freed memory, which count against `ulimit -v`.
        if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
            settings += ",retain:false"
            _glibc("mallopt", _M_ARENA_MAX, 2)  # glibc reserves 64 MB for each thread's arena
    os.environ.setdefault("_RJEM_MALLOC_CONF", settings)
