"""Section 4.6.2: joint training, which updates the clusters and the network in turn."""

import numpy as np
import torch
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize
from torch import Tensor

from wakeline.analysis import Floats, Ints
from wakeline_plugins.erl_dtc import losses
from wakeline_plugins.erl_dtc.centres import assign, centres_of, k_means
from wakeline_plugins.erl_dtc.neighbours import diffuse, nearest
from wakeline_plugins.erl_dtc.parameters import ClusterParameters
from wakeline_plugins.erl_dtc.training import Objective, Trainer

_NEIGHBOURS = 5
_AXES = 24


def guide(trainer: Trainer, embeddings: Floats, k: int, params: ClusterParameters) -> Floats:
    """What the first clusters are found in: for the paper, the embeddings themselves."""
    if not params.diffusion:
        return embeddings
    # The contrastive loss spreads the embeddings evenly; the statistics keep which differences
    # are the large ones.
    both = np.hstack((embeddings / 2, normalize(trainer.statistics)))
    axes = PCA(min(_AXES, *both.shape), random_state=0).fit_transform(both)
    return diffuse(axes, trainer.neighbours, k)


def train_jointly(
    trainer: Trainer, embeddings: Floats, k: int, params: ClusterParameters
) -> tuple[Floats, Floats]:
    """From the pre-trained embeddings, the embeddings and the centres after the last epoch."""
    guiding = guide(trainer, embeddings, k, params)
    clusters = k_means(guiding, k, trainer.context.seed)[0]

    def objective_of(epoch: int) -> Objective:
        nonlocal embeddings, guiding, clusters
        if epoch:  # held clusters need only their centres, which crops give as well
            embeddings = trainer.crop_embeddings() if params.diffusion else trainer.embeddings()
        # Diffusion's clusters are held, or k-means' liking for equal sizes would undo them.
        if not params.diffusion:
            guiding, clusters = embeddings, assign(embeddings, centres_of(embeddings, clusters))
        clusters = np.unique(clusters, return_inverse=True)[1]
        return _objective(embeddings, guiding, clusters, params, trainer.encoder.device)

    trainer.train("Joint training", params.joint_epochs, objective_of)
    embeddings = trainer.embeddings()
    return embeddings, centres_of(embeddings, clusters)


def _objective(
    embeddings: Floats, guiding: Floats, clusters: Ints, params: ClusterParameters, device: str
) -> Objective:
    """Equations 32 and 39, with the clusters, centres and neighbours of this epoch."""

    def tensor(array: Floats | Ints) -> Tensor:
        return torch.from_numpy(array).to(device)

    bank, own = tensor(embeddings), tensor(clusters)
    means = tensor(centres_of(embeddings, clusters))
    near = tensor(nearest(embeddings, _NEIGHBOURS))
    assignment = losses.soft_assignment(tensor(guiding), tensor(centres_of(guiding, clusters)))
    target = losses.sharpened(assignment)
    weights = (params.kmeans_loss, params.soft_loss, params.inter_loss, params.neighbour_loss)
    shares = bank.new_tensor(weights) / (sum(weights) or 1)

    def objective(contrast: Tensor, batch: Tensor, chosen: Ints) -> Tensor:
        rows = tensor(chosen)
        # A centre is the mean of all its members, and moves with those in the batch. That is how
        # the inter-cluster loss, which sees only centres, reaches the network.
        members = torch.nn.functional.one_hot(own[rows], len(means)).T.float()
        shift = members @ (batch - batch.detach()) / members.sum(dim=1, keepdim=True).clamp(min=1)
        terms = (
            losses.k_means(batch, means, own[rows]),
            losses.soft(batch, means, target[rows]),
            losses.inter_cluster(means + shift),
            losses.neighbourhood(batch, bank[near[rows]], own[near[rows]] == own[rows, None]),
        )
        return params.balance * contrast + (1 - params.balance) * shares @ torch.stack(terms)

    return objective
