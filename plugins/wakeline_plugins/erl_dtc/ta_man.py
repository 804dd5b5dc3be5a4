"""Section 4.4: TA-MAN, a BiLSTM over each window and two levels of attention over the windows."""

import torch
from torch import Tensor, nn

from wakeline.analysis import Ints, expand_ranges, offsets_of
from wakeline_plugins.erl_dtc.parameters import Design
from wakeline_plugins.erl_dtc.time_encoding import TimeEncoding
from wakeline_plugins.erl_dtc.windows import CHANNELS, Windows

GROUP = 3
_SIZE_STEP, _CPU_WINDOWS = 64, 1024


class TaMan(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        self.lstm = nn.LSTM(
            CHANNELS, design.lstm_width, design.lstm_layers, batch_first=True, bidirectional=True
        )
        self.widen = nn.Linear(2 * design.lstm_width, design.width)
        self.time = TimeEncoding(design.width)
        self.queries = nn.ModuleList()
        if design.aggregation:
            self.queries.append(nn.Linear(design.width, 1, bias=False))  # equation 15
            matrix = nn.Linear(design.width, design.width, bias=False)  # equation 17
            self.queries.append(nn.Sequential(matrix, nn.Linear(design.width, 1, bias=False)))

    def forward(self, fixes: Tensor, windows: Windows) -> tuple[Tensor, Ints, Tensor]:
        """The macro features end to end, how many each series has, and each window's attention.

        A window that has an even share of its groups has an attention of 1.
        """
        features = self.widen(self._read(fixes))
        features = features + self.time(windows.index, windows.elapsed_days)  # equation 14

        counts, attention = windows.counts, features.new_ones(len(features))
        ancestor = torch.arange(len(features), device=features.device)
        for query in self.queries:
            groups = -(-counts // GROUP)
            slots = slots_of(counts, groups * GROUP, features.device)
            grouped, real = padded(features, slots, int(groups.sum()), GROUP)
            scores = query(grouped)[..., 0] / features.shape[1] ** 0.5
            weights = scores.masked_fill(~real, -torch.inf).softmax(dim=1)
            features = (weights[..., None] * grouped).sum(dim=1)  # equations 16 and 18
            relative = weights.detach() * real.sum(dim=1, keepdim=True)
            attention = attention * relative.flatten()[slots[ancestor]]
            counts, ancestor = groups, slots[ancestor] // GROUP
        return features, counts, attention

    def _read(self, fixes: Tensor) -> Tensor:
        """Equations 12 and 13: each window's last states, forwards and backwards."""
        # The CPU's LSTM keeps a kernel for every size that it meets, which soon takes a gigabyte.
        # And a workspace too large for malloc to reuse is paged in anew at every step.
        rounded = nn.functional.pad(fixes, (0, 0, 0, 0, 0, -len(fixes) % _SIZE_STEP))
        pieces = torch.split(rounded, _CPU_WINDOWS if fixes.is_cpu else len(rounded))
        last = torch.cat([self.lstm(piece)[1][0] for piece in pieces], dim=1)
        return torch.cat((last[-2], last[-1]), dim=1)[: len(fixes)]


def slots_of(counts: Ints, room: Ints, device: torch.device) -> Tensor:
    """Where each element goes when its sequence is given so much room."""
    return torch.from_numpy(expand_ranges(offsets_of(room)[:-1], counts)).to(device)


def padded(features: Tensor, slots: Tensor, rows: int, columns: int) -> tuple[Tensor, Tensor]:
    """The features in their slots of a grid of zeros, and which slots they fill."""
    grid = features.new_zeros(rows * columns, features.shape[1]).index_copy(0, slots, features)
    real = slots.new_zeros(rows * columns, dtype=torch.bool).index_fill(0, slots, True)
    return grid.view(rows, columns, -1), real.view(rows, columns)
