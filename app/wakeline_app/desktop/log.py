"""The log file, which also gets the stack of a crash."""

import faulthandler
import logging
import sys
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

LOG = "wakeline.log"

_MAX_BYTES = 1_000_000


def keep_log(home: Path) -> None:
    with suppress(OSError):  # a folder that cannot be written to is no reason not to start
        home.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(home / LOG, "a", _MAX_BYTES, 1, "utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        logging.getLogger().addHandler(handler)
        logging.getLogger("wakeline_app").setLevel(logging.INFO)
        logging.getLogger(__name__).info("Started, on %s with Python %s", sys.platform, sys.version)
        faulthandler.enable(handler.stream or sys.stderr)
