"""Section 4.3: a window's place in its series, and its time since the start."""

import torch
from torch import Tensor, nn


class TimeEncoding(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.relative = nn.Linear(1, width)

    def forward(self, index: Tensor, elapsed_days: Tensor) -> Tensor:
        """Equations 10 and 11."""
        encoding: Tensor = absolute(index, self.width) + self.relative(elapsed_days[:, None])
        return encoding


def absolute(index: Tensor, width: int) -> Tensor:
    """Equation 9."""
    angle = index[:, None] / 10_000 ** (torch.arange(0, width, 2, device=index.device) / width)
    return torch.stack((angle.sin(), angle.cos()), dim=2).flatten(1)[:, :width]
