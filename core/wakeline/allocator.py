"""Settings for Polars' memory allocator, which reads them when Polars is imported."""

import os
import sys

# It would hold freed memory a second longer, which adds a fifth to a large import.
_settings = "muzzy_decay_ms:0"

if sys.platform == "linux":
    import resource

    # It would keep the addresses of freed memory too, and so take twice its share of `ulimit -v`.
    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        _settings += ",retain:false"

os.environ.setdefault("_RJEM_MALLOC_CONF", _settings)
