"""Settings for the memory allocators. Polars' reads its own when Polars is imported."""

import os
import sys

_M_ARENA_MAX = -8

# Polars' would hold freed memory a second longer, which adds a fifth to a large import.
_settings = "muzzy_decay_ms:0"

if sys.platform == "linux":
    import resource

    # It would keep the addresses of freed memory too, and so take twice its share of `ulimit -v`.
    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        import ctypes

        _settings += ",retain:false"
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)  # glibc reserves 64 MB for each thread's arena

os.environ.setdefault("_RJEM_MALLOC_CONF", _settings)
