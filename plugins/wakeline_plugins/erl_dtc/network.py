"""The whole network of figure 5, from windows and statistics to an embedding."""

import numpy as np
import torch
from torch import Tensor, nn

from wakeline_plugins.erl_dtc.dual_sfe import DualSfe
from wakeline_plugins.erl_dtc.parameters import Design
from wakeline_plugins.erl_dtc.ta_man import TaMan, padded, slots_of
from wakeline_plugins.erl_dtc.windows import Windows


class Network(nn.Module):
    def __init__(self, design: Design, statistics: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(TaMan(design) for _ in range(design.position + design.motion))
        self.fusion = DualSfe(design)
        self.statistics = nn.Linear(statistics, design.width)
        self.gate = nn.Linear(2 * design.width, design.width)

    def forward(self, windows: Windows, statistics: Tensor) -> tuple[Tensor, Tensor]:
        """Embeddings of length 1, as equation 5 compares directions; each window's attention."""
        grids, attention = [], []
        for branch, fixes in zip(self.branches, windows.branches, strict=True):
            features, counts, weights = branch(fixes, windows)
            longest = int(counts.max())
            slots = slots_of(counts, np.full_like(counts, longest), features.device)
            grid, real = padded(features, slots, len(counts), longest)
            grids.append(grid)
            attention.append(weights)
        learnt = self.fusion(grids[0], grids[-1], real)

        # A row of statistics is about 1 long, and the layer expects columns of about 1.
        counted = self.statistics(statistics * statistics.shape[1] ** 0.5)
        share = self.gate(torch.cat((learnt, counted), dim=1)).sigmoid()  # equations 28 and 29
        embedding = share * learnt + (1 - share) * counted  # equation 30
        return nn.functional.normalize(embedding), torch.stack(attention).mean(dim=0)
