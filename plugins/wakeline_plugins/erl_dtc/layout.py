"""The embedding in two dimensions, by t-SNE as in figure 10."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass

import numpy as np
from sklearn.manifold import TSNE
from sklearn.neighbors import KNeighborsRegressor

from wakeline.analysis import Floats
from wakeline_plugins.erl_dtc.device import keep_to_one_core

_MAX_REFERENCES = 1000


@dataclass(frozen=True, eq=False)
class Layout:
    """Some embeddings and their places. Others go beside those, so the picture holds day to day."""

    references: Floats
    places: Floats

    @staticmethod
    def of(embeddings: Floats, seed: int, pulse: Callable[[], None]) -> "Layout":
        rng = np.random.default_rng(seed)
        references = rng.permutation(embeddings)[:_MAX_REFERENCES]
        tsne = TSNE(
            perplexity=min(30, len(references) / 3),
            max_iter=400,
            angle=0.8,
            init="random",
            random_state=rng.integers(2**31),
        )
        # t-SNE cannot be interrupted, so a cancel leaves it to end by itself within seconds.
        pool = ThreadPoolExecutor(1, initializer=keep_to_one_core)
        work = pool.submit(tsne.fit_transform, references)
        pool.shutdown(wait=False)
        while wait([work], timeout=0.1).not_done:
            pulse()
        return Layout(references, work.result())

    def place(self, embeddings: Floats) -> Floats:
        near = KNeighborsRegressor(min(3, len(self.references)), weights="distance")
        return np.asarray(near.fit(self.references, self.places).predict(embeddings))
