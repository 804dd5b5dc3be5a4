"""The memory allocators. Polars' reads its settings when Polars is imported."""

import os
import sys

_M_ARENA_MAX = -8


def hand_back() -> None:
    """Return freed memory to the system. glibc keeps what each thread's arrays once took."""
    _glibc("malloc_trim", 0)


def _glibc(function: str, *arguments: int) -> None:
    import ctypes

    if sys.platform == "linux" and (call := getattr(ctypes.CDLL(None), function, None)):
        call(*arguments)


# Polars' would hold freed memory a second longer, which adds a fifth to a large import.
_settings = "muzzy_decay_ms:0"
if sys.platform == "linux":
    import resource

    # It would keep the addresses of freed memory too, and so take twice its share of `ulimit -v`.
    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        _settings += ",retain:false"
        _glibc("mallopt", _M_ARENA_MAX, 2)  # it reserves 64 MB for each thread's arena
os.environ.setdefault("_RJEM_MALLOC_CONF", _settings)
