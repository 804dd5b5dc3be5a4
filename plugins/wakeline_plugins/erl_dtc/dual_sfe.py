"""Section 4.5: DualSFE, whose attention over the positions is steered by the motion."""

import torch
from torch import Tensor, nn

from wakeline_plugins.erl_dtc.parameters import Design

DROPOUT = 0.1


class DualAttention(nn.Module):
    """DFSAM. With one branch ablated, it is ordinary multi-head attention."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        width, dual = design.width, design.position and design.motion
        self.heads = design.heads
        self.own = nn.Linear(width, 3 * width, bias=False)  # equation 19
        # Equation 20 defines the motion's values, but equation 24 leaves them unused.
        parts = 3 if design.motion_values else 2
        self.motion = nn.Linear(width, parts * width, bias=False) if dual else None
        self.gamma = nn.Parameter(torch.ones(()))
        self.out = nn.Linear(width, width, bias=False)

    def forward(self, features: Tensor, motion: Tensor, real: Tensor) -> Tensor:
        weights, values = self._attend(self.own(features), features.shape[2], real)
        if self.motion is not None:
            steering, more = self._attend(self.motion(motion), features.shape[2], real)
            weights = weights + self.gamma * steering  # equation 23
            values += more
        fused = weights @ sum(values)  # equation 24
        joined: Tensor = self.out(fused.transpose(1, 2).flatten(2))  # equation 25
        return joined

    def _attend(self, projected: Tensor, width: int, real: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Equations 21 and 22, and the values if there are any."""
        size = width // self.heads
        by_head = projected.view(*real.shape, -1, self.heads, size)
        query, key, *values = by_head.permute(2, 0, 3, 1, 4)
        scores = query @ key.transpose(2, 3) / size**0.5
        return scores.masked_fill(~real[:, None, None], -torch.inf).softmax(dim=3), values


class Layer(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        width = design.width
        self.attention = DualAttention(design)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, features: Tensor, motion: Tensor, real: Tensor) -> Tensor:
        """Equations 26 and 27."""
        features = self.norms[0](self.dropout(self.attention(features, motion, real)) + features)
        fed: Tensor = self.norms[1](self.dropout(self.feed_forward(features)) + features)
        return fed


class DualSfe(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Layer(design) for _ in range(design.layers))

    def forward(self, features: Tensor, motion: Tensor, real: Tensor) -> Tensor:
        """The mean of the last layer over each series' real features."""
        for layer in self.layers:
            features = layer(features, motion, real)
        return (features * real[..., None]).sum(dim=1) / real.sum(dim=1, keepdim=True)
