"""Lists that are remembered from one start to the next."""

import json
from collections.abc import Iterable

from PySide6.QtCore import QSettings

RECENT = "recent"


def recalled(settings: QSettings | None, name: str) -> list[str]:
    try:
        return list(map(str, json.loads(str(settings.value(name))))) if settings else []
    except (ValueError, TypeError):
        return []


def keep_list(settings: QSettings | None, name: str, items: Iterable[object]) -> None:
    if settings:
        settings.setValue(name, json.dumps(list(map(str, items))))
        settings.sync()


def remember(settings: QSettings | None, name: str, item: object, listed: bool) -> None:
    others = [other for other in recalled(settings, name) if other != str(item)]
    keep_list(settings, name, others + [item] * listed)
