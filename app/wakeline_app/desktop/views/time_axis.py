"""An axis of times in the zone that the user has chosen."""

from datetime import datetime, timedelta
from typing import Any

import pyqtgraph as pg

from wakeline.tracks.model import time_at
from wakeline_app.desktop.model.state import WindowState

_YEARS_S = (-6e10, 2.5e11)  # those that `datetime` can spell


class TimeAxis(pg.DateAxisItem):  # type: ignore[misc]
    def __init__(self, state: WindowState) -> None:
        super().__init__(utcOffset=0)
        self._state = state
        self.elapsed = False
        """Whether the values count from a start, rather than from 1970."""
        state.zone.changed.connect(self._redraw)

    def _redraw(self) -> None:
        self.picture = None
        self.update()

    def _local(self, seconds: float) -> datetime:
        return time_at(min(max(seconds, _YEARS_S[0]), _YEARS_S[1]), self._state.zone.value)

    def tickValues(self, low: float, high: float, size: float) -> Any:
        offset = None if self.elapsed else self._local(low).utcoffset()
        self.utcOffset = -(offset or timedelta()).total_seconds()  # pyqtgraph counts westwards
        return super().tickValues(low, high, size)

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        clock = "%H:%M" if spacing >= 60 else "%H:%M:%S"
        if self.elapsed:
            spans = (str(timedelta(seconds=round(value))) for value in values)
            texts = [text[:-3] if spacing >= 60 else text for text in spans]
            return [
                f"+{text}" if value >= 0 else "" for value, text in zip(values, texts, strict=True)
            ]
        times = map(self._local, values)
        date = "%b %Y" if spacing > 20 * 86_400 else "%d %b"
        return [
            f"{time:{date if spacing >= 86_400 or _midnight(time) else clock}}" for time in times
        ]


def _midnight(time: datetime) -> bool:
    return not (time.hour or time.minute or time.second)
