"""An encoder: the network, with all that turns a series into its input."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from wakeline.analysis import Floats, Ints, expand_ranges
from wakeline_plugins.erl_dtc.device import check_memory, exclusive_use
from wakeline_plugins.erl_dtc.network import Network
from wakeline_plugins.erl_dtc.parameters import Design
from wakeline_plugins.erl_dtc.series import Series
from wakeline_plugins.erl_dtc.spatial_anchors import SpatialAnchors
from wakeline_plugins.erl_dtc.statistics import Scaler, blocks_of
from wakeline_plugins.erl_dtc.windows import windows_of

_CHUNK_WINDOWS = 2048


@dataclass(frozen=True, eq=False)
class Encoder:
    design: Design
    waters: SpatialAnchors
    scaler: Scaler
    network: Network
    device: str

    def statistics(self, series: Series) -> Floats:
        return self.scaler(blocks_of(series, self.waters, self.design))

    def forward(
        self, series: Series, statistics: Floats
    ) -> tuple[torch.Tensor, torch.Tensor, Ints]:
        """The embeddings, each window's attention, and each window's rows."""
        windows = windows_of(series, self.waters, self.design, self.device)
        embeddings, attention = self.network(windows, torch.from_numpy(statistics).to(self.device))
        return embeddings, attention, windows.rows

    def embed(
        self, series: Series, statistics: Floats, pulse: Callable[[], None] = lambda: None
    ) -> tuple[Floats, Floats]:
        """Each series' embedding, and each fix's attention. `pulse` is called between chunks."""
        self.network.eval()
        embeddings = np.empty((len(series), self.design.width), np.float32)
        attention = np.empty(len(series.order), np.float32)
        waiting = _chunks(series.counts // self.design.stride + 1)
        while waiting:
            pulse()
            chosen = waiting.pop()
            chunk = series.take(chosen)
            try:
                with exclusive_use(self.device), torch.no_grad():
                    found, weights, rows = self.forward(chunk, statistics[chosen])
                    found, weights = found.cpu(), weights.cpu()
            except RuntimeError as error:
                check_memory(error, can_shrink=len(chosen) > 1)
                waiting += np.array_split(chosen, 2)
                continue
            embeddings[chosen] = found.numpy()
            shares = np.repeat(weights.numpy(), rows.shape[1])
            at = expand_ranges(series.offsets[chosen], chunk.counts)
            attention[at] = np.bincount(rows.ravel(), shares) / np.bincount(rows.ravel())
        return embeddings, attention


def _chunks(windows: Ints) -> list[Ints]:
    """Series of like length together, so that little is padding."""
    order = np.argsort(-windows, kind="stable")
    chunks: list[Ints] = []
    while len(order):
        count = max(_CHUNK_WINDOWS // windows[order[0]], 1)
        chunks.append(order[:count])
        order = order[count:]
    return chunks
