"""Section 4.6.1: contrastive pre-training, and the loop that joint training shares."""

import time
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from wakeline import Fleet, WakelineError
from wakeline.analysis import Floats, Ints
from wakeline.plugin import Context
from wakeline_plugins.erl_dtc import losses
from wakeline_plugins.erl_dtc.augmentation import augment, crop
from wakeline_plugins.erl_dtc.device import check_memory, device_name
from wakeline_plugins.erl_dtc.encoder import Encoder
from wakeline_plugins.erl_dtc.neighbours import alike
from wakeline_plugins.erl_dtc.network import Network
from wakeline_plugins.erl_dtc.parameters import Design, Training
from wakeline_plugins.erl_dtc.reading import draw, load
from wakeline_plugins.erl_dtc.series import MAX_FIXES, Series
from wakeline_plugins.erl_dtc.spans import Spans
from wakeline_plugins.erl_dtc.spatial_anchors import SpatialAnchors
from wakeline_plugins.erl_dtc.statistics import Scaler, blocks_of

Objective = Callable[[Tensor, Tensor, Ints], Tensor]
"""The loss, from the contrastive loss, a batch's embeddings, and its series' numbers."""

_CRAMPED = "The device ran short of memory, so the training went on in smaller batches."
_FEWEST_SPANS = 4
_FEWEST_STEPS = 4  # of an epoch, or a small file would be left untrained


class Trainer:
    """A new encoder, and the series that it learns from."""

    def __init__(self, series: Series, params: Training, epochs: int, context: Context) -> None:
        self.series, self.params, self.context = series, params, context
        self.rng = np.random.default_rng(context.seed)
        self.batch = min(params.batch, len(series))
        self.history: list[tuple[str, int, float]] = []
        """The stage, the epoch and its mean loss."""
        self._epochs_left = epochs

        design = Design(**params.model_dump(include=set(Design.model_fields)))
        waters = SpatialAnchors.of(series, self.rng)
        self.pulse()
        blocks = blocks_of(series, waters, design)
        scaler = Scaler.of(blocks)
        self.statistics = scaler(blocks)
        network = Network(design, self.statistics.shape[1]).to(context.device)
        self.encoder = Encoder(design, waters, scaler, network, context.device)
        self.pulse()
        self._optimiser = torch.optim.Adam(network.parameters(), params.learning_rate, fused=True)
        self._began = time.perf_counter()

    @cached_property
    def neighbours(self) -> Ints:
        return alike(self.statistics)

    def pulse(self) -> None:
        """Give a cancel its chance."""
        self.context.progress(0)

    def embeddings(self) -> Floats:
        return self.encoder.embed(self.series, self.statistics, self.pulse)[0]

    def crop_embeddings(self) -> Floats:
        """Of stretches as long as those of training. Of long series they cost far less."""
        crops = self._crop(np.arange(len(self.series)))
        return self.encoder.embed(crops, self.statistics, self.pulse)[0]

    def train(self, stage: str, epochs: int, objective_of: Callable[[int], Objective]) -> None:
        """Run a stage until its epochs are spent, or its own loss has stopped falling."""
        best, best_epoch, after = np.inf, 0, self._epochs_left - epochs
        for epoch in range(epochs):
            objective, spent = objective_of(epoch), []
            for done, loss in self._epoch(objective):
                spent.append(loss)
                text = f"{stage} on {device_name(self.context.device)}, {self._time_left(done)}"
                self.context.progress((epoch + done) / epochs, text)
            self._epochs_left -= 1
            mean = float(torch.stack(spent).mean())
            if not np.isfinite(mean):
                raise WakelineError("The training diverged. Lower the learning rate.")
            self.history.append((stage, len(self.history) + 1, mean))
            self.context.plot(f"{stage} loss", len(self.history), mean)
            if mean < best:
                best, best_epoch = mean, epoch
            if epoch - best_epoch >= self.params.patience:
                break
        self._epochs_left = after

    def _epoch(self, objective: Objective) -> Iterator[tuple[float, Tensor]]:
        """After each step, the share of the epoch that is done, and the loss."""
        self.encoder.network.train()
        total = len(self.series)
        rounds = -(-_FEWEST_STEPS * self.batch // total)
        for round_ in range(rounds):
            order, done = self.rng.permutation(total), 0
            while done < total:
                # Batches of even size leave no last one of a single series.
                count = max((total - done) // max(round((total - done) / self.batch), 1), 2)
                try:
                    loss = self._step(order[done : done + count], objective)
                except RuntimeError as error:
                    check_memory(error, can_shrink=self.batch > 2)
                    self.batch = max(self.batch // 2, 2)
                    if _CRAMPED not in self.context.warnings:
                        self.context.warn(_CRAMPED)
                    continue
                done += count
                yield (round_ + min(done / total, 1)) / rounds, loss

    def _step(self, chosen: Ints, objective: Objective) -> Tensor:
        self._optimiser.zero_grad()
        anchors, positives = self.encoder.forward(*self._pairs(chosen))[0].chunk(2)
        contrast = losses.contrastive(anchors, positives, self.params.temperature)
        loss = objective(contrast, anchors, chosen)
        loss.backward()  # type: ignore[no-untyped-call]
        self._optimiser.step()
        return loss.detach()

    def _pairs(self, chosen: Ints) -> tuple[Series, Floats]:
        """The chosen series and then their augmented partners, with their statistics."""
        partners = chosen
        if self.params.positives == "neighbours":
            picks = self.rng.integers(self.neighbours.shape[1], size=len(chosen))
            partners = self.neighbours[chosen, picks]
        anchors, positives = self._crop(chosen), augment(self._crop(partners), self.rng)
        # Two copies of one series would be matched by equal statistics alone.
        theirs = (
            self.encoder.statistics(positives) if partners is chosen else self.statistics[partners]
        )
        return Series.concat([anchors, positives]), np.vstack((self.statistics[chosen], theirs))

    def _crop(self, chosen: Ints) -> Series:
        return crop(self.series, chosen, self.params.crop_fixes or MAX_FIXES, self.rng)

    def _time_left(self, done: float) -> str:
        pace = (time.perf_counter() - self._began) / (len(self.history) + done)
        seconds = pace * (self._epochs_left - done)
        return f"about {seconds / 60:.0f} min left" if seconds > 90 else f"{seconds:.0f} s left"


def pre_trained(
    fleet: Fleet, spans: Spans, params: Training, later_epochs: int, end: float, context: Context
) -> Trainer:
    """A new encoder after pre-training on a sample, which fills the progress up to `end`."""
    params.check()
    chosen = draw(spans, np.flatnonzero(spans.judged), context.seed)
    if len(chosen) < _FEWEST_SPANS:
        raise WakelineError(
            f"It takes {_FEWEST_SPANS} {spans.noun}s of {params.least_fixes} fixes or more to "
            f"train, and the data has {len(chosen)}. Add data, or apply a saved model."
        )
    with context.stage("Preparing the trips", 0, 0.05):
        series = load(fleet, spans, chosen, params, context)
        trainer = Trainer(series, params, params.epochs + later_epochs, context)
    with context.stage("Pre-training", 0.05, end):
        trainer.train("Pre-training", params.epochs, lambda _: lambda contrast, *_: contrast)
    return trainer
