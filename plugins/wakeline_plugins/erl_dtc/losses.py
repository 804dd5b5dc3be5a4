"""Section 4.6: the contrastive loss and the four clustering losses.

The paper's sums over trips are means here, so that the batch size does not shift the balance.
"""

import torch
from torch import Tensor, nn

NU = 1.0


def contrastive(anchors: Tensor, positives: Tensor, temperature: float) -> Tensor:
    """Equation 31, as InfoNCE: each of a pair must pick the other from the whole batch."""
    both = torch.cat((anchors, positives))
    scores = (both @ both.T / temperature).fill_diagonal_(-torch.inf)
    partner = torch.arange(len(both), device=both.device).roll(len(anchors))
    return nn.functional.cross_entropy(scores, partner)


def k_means(embeddings: Tensor, centres: Tensor, clusters: Tensor) -> Tensor:
    """Equation 33."""
    return (embeddings - centres[clusters]).square().sum(dim=1).mean()


def soft_assignment(embeddings: Tensor, centres: Tensor) -> Tensor:
    """Equation 34."""
    kernel: Tensor = (1 + _squared(embeddings, centres) / NU) ** (-(NU + 1) / 2)
    return kernel / kernel.sum(dim=1, keepdim=True)


def sharpened(assignment: Tensor) -> Tensor:
    """Equation 35."""
    weight = assignment.square() / assignment.sum(dim=0)
    return weight / weight.sum(dim=1, keepdim=True)


def soft(embeddings: Tensor, centres: Tensor, target: Tensor) -> Tensor:
    """Equation 36."""
    guess = soft_assignment(embeddings, centres).log()
    return nn.functional.kl_div(guess, target, reduction="batchmean")


def inter_cluster(centres: Tensor) -> Tensor:
    """Equation 37, for each centre."""
    return ((-_squared(centres, centres)).exp().sum(dim=1) - 1).mean()


def neighbourhood(embeddings: Tensor, neighbours: Tensor, together: Tensor) -> Tensor:
    """Equation 38. `neighbours` holds each embedding's nearest, and `together` is b."""
    return ((embeddings[:, None] - neighbours).square().sum(dim=2) * together).mean()


def _squared(points: Tensor, centres: Tensor) -> Tensor:
    return (points[:, None] - centres).square().sum(dim=2)
