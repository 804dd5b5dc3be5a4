"""Tiles from a web service, within the OpenStreetMap Foundation's tile policy."""

import re
import time
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from email.utils import mktime_tz, parsedate_tz
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from wakeline.geo.mercator import View
from wakeline.progress import Progress
from wakeline.render.tiles.cache import MAX_BYTES, Kept, TileCache
from wakeline.render.tiles.source import Tile, decoded

if TYPE_CHECKING:
    import requests

ONLINE = (
    (
        "OpenStreetMap",
        "https://tile.openstreetmap.org/{z}/{x}/{y}.png",
        "© OpenStreetMap contributors",
    ),
    (
        "OpenSeaMap",
        "https://tiles.openseamap.org/seamark/{z}/{x}/{y}.png",
        "© OpenSeaMap contributors",
    ),
)
"""Each service's title, address and credit."""

_CONNECTIONS = 2
_TIMEOUT_S = (4, 8)
_WEEK_S = 7 * 86_400
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 15, 900
_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class OnlineTiles:
    """Nothing is asked of the network before the first `fetch`."""

    def __init__(
        self,
        title: str,
        url_template: str,
        credit: str,
        cache_folder: Path,
        cache_bytes: int = MAX_BYTES,
    ) -> None:
        self.title, self.credit, self.zooms = title, credit, range(19)
        self.bounds: View | None = None
        self.trouble = ""
        """Why tiles are missing, in a few words for a status bar; empty while all is well."""
        self._template = url_template
        self._cache = TileCache(Path(cache_folder), cache_bytes)
        self._pool = ThreadPoolExecutor(_CONNECTIONS, "tiles")
        self._pause_s, self._resumes = 0.0, 0.0

    def fetch(self, tiles: Collection[Tile], progress: Progress) -> dict[Tile, bytes]:
        progress(0, self.title)
        kept = {tile: self._cache.get(self._url(tile)) for tile in tiles}
        found = {tile: old.content for tile, old in kept.items() if old}
        coming = {
            tile: self._pool.submit(self._download, self._session, self._url(tile))
            for tile, old in kept.items()
            if not _fresh(old)
        }
        try:
            while late := wait(coming.values(), timeout=0.05).not_done:
                progress(1 - len(late) / len(coming), self.title)
        finally:
            for download in coming.values():  # the view has moved on
                download.cancel()
        return found | {t: new.content for t, future in coming.items() if (new := future.result())}

    def at_hand(self, tiles: Collection[Tile]) -> dict[Tile, bytes]:
        return {tile: kept.content for tile in tiles if (kept := self._cache.get(self._url(tile)))}

    def _url(self, tile: Tile) -> str:
        return self._template.format(z=tile.zoom, x=tile.column, y=tile.row)

    @cached_property
    def _session(self) -> "requests.Session":
        import requests

        session = requests.Session()
        session.headers["User-Agent"] = f"Wakeline/{version('wakeline')} (desktop GIS for vessels)"
        return session

    def _download(self, session: "requests.Session", url: str) -> Kept | None:
        old = self._cache.get(url)  # a cancelled view's download may have ended meanwhile
        if _fresh(old) or time.time() < self._resumes:
            return old
        try:
            answer = session.get(url, headers=old.validators if old else {}, timeout=_TIMEOUT_S)
        except OSError:
            self._pause("cannot be reached")
            return old
        status, headers = answer.status_code, answer.headers
        validators = {ask: headers[name] for name, ask in _VALIDATORS.items() if name in headers}
        if status == 304 and old:
            new = Kept(old.content, _expiry(headers), old.validators | validators)
        elif status in (204, 404):
            new = Kept(b"", _expiry(headers), {})
        elif status == 200 and decoded(answer.content):  # a marina's login page is no tile
            new = Kept(answer.content, _expiry(headers), validators)
        else:
            asked_s = _seconds_until(headers.get("Retry-After", ""))
            refused = status in (401, 403, 418, 429)
            cause = "refuses to send tiles" if refused else "sends no tiles"
            self._pause(cause, asked_s or _LONGEST_PAUSE_S * refused)
            return old
        if time.time() >= self._resumes:
            self.trouble, self._pause_s = "", 0
        if "no-store" not in headers.get("Cache-Control", ""):
            self._cache.put(url, new)
        return new

    def _pause(self, cause: str, least_s: float = 0) -> None:
        if time.time() >= self._resumes:  # two connections that fail together count once
            self._pause_s = min(2 * self._pause_s or _FIRST_PAUSE_S, _LONGEST_PAUSE_S)
        self._resumes = max(self._resumes, time.time() + max(self._pause_s, least_s))
        self.trouble = f"{self.title} {cause}; only saved tiles are shown."


def _fresh(kept: Kept | None) -> bool:
    return kept is not None and time.time() < kept.expires


def _expiry(headers: Mapping[str, str]) -> float:
    control = headers.get("Cache-Control", "")
    if "no-cache" in control:
        return 0
    if age := re.search(r"\bmax-age=(\d+)", control):
        return time.time() + int(age[1]) - _seconds_until(headers.get("Age", ""))
    return time.time() + (_seconds_until(headers["Expires"]) if "Expires" in headers else _WEEK_S)


def _seconds_until(text: str) -> float:
    """A header's number of seconds, or the time left until its date."""
    if text.isdecimal():
        return int(text)
    date = parsedate_tz(text)
    return max(mktime_tz(date) - time.time(), 0) if date else 0
