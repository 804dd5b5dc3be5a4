"""Importing torch without freezing the window.

Python holds the GIL while it loads an extension, and torch's takes a quarter of a second. Nearly
all of that is a library that needs no Python, so it is loaded just before, by a call that lets go.
"""

import ctypes
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType


class _Ahead:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> None:
        if sys.platform == "linux" and name == "torch._C" and path:
            library = os.fsencode(Path(path[0], "lib", "libtorch_cpu.so"))
            ctypes.CDLL(None).dlopen(library, sys.getdlopenflags())


def load_torch_gently() -> None:
    sys.meta_path.insert(0, _Ahead())
