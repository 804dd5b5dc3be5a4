"""The charts under the tracks. They belong to this computer, and never to a project.

So a project from a stranger can neither name a file to open nor reach the network.
"""

from pathlib import Path
from tempfile import gettempdir

from PySide6.QtCore import QObject, QSettings

from wakeline import WakelineError
from wakeline.render.tiles import MbTiles, OnlineTiles
from wakeline_app.desktop.model.state import WindowState
from wakeline_app.desktop.model.styles import Layer
from wakeline_app.desktop.settings import recalled, remember
from wakeline_app.desktop.work.jobs import Job, JobQueue

_FILES = "charts/files"


class BaseMaps(QObject):
    def __init__(
        self, state: WindowState, settings: QSettings | None, home: Path | None, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._state, self._settings = state, settings
        self._cache = (home or Path(gettempdir())) / "tiles"
        self.jobs = JobQueue(self)
        for path in recalled(settings, _FILES):
            self.add_file(Path(path), asked=False)

    def add_file(self, path: Path, asked: bool = True) -> None:
        def work(job: Job) -> Layer:
            chart = MbTiles(path)
            return Layer(f"chart {path}", chart.title, True, 1.0, chart=chart)

        def done(layer: Layer) -> None:
            self._add(layer)
            remember(self._settings, _FILES, path, True)
            view, bounds = self._state.view, layer.chart.bounds if layer.chart else None
            if asked and view and bounds and not view.meets(bounds):
                self._state.show_view(bounds)

        def failed(error: BaseException) -> None:
            if asked or not isinstance(error, WakelineError):  # its drive may come back
                self._state.failed.emit(error)

        self.jobs.submit(Job(work, done, failed))

    def add_service(self, title: str, address: str, credit: str) -> None:
        """It lasts until the window closes, so that no later start goes online unasked."""
        chart = OnlineTiles(title, address, credit, self._cache)
        self._add(Layer(f"chart {title}", f"{title} (online)", True, 1.0, chart=chart))

    def remove(self, name: str) -> None:
        self._state.charts.set(tuple(c for c in self._state.charts.value if c.name != name))
        remember(self._settings, _FILES, name.removeprefix("chart "), False)

    def _add(self, layer: Layer) -> None:
        others = (chart for chart in self._state.charts.value if chart.name != layer.name)
        self._state.restyle(visible={**self._state.styles.value.visible, layer.name: True})
        self._state.charts.set((*others, layer))
