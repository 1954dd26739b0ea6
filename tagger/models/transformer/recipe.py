"""How long and how fast to fine-tune, given the sizes of the corpus and of the encoder."""

from typing import NamedTuple

import numpy as np

FROZEN_SHARE = 1 / 3
"""The embeddings, and this share of the layers above them, stay as they are."""

_BASE_SIZE = 768 * 12  # BERT-base has this width times depth.
_FEWEST_STEPS = 200
_USUAL_SUBWORDS = 8000  # A few hundred sentences have so many.


class Recipe(NamedTuple):
    epochs: int
    batch_subwords: int
    learning_rate: float
    head_rate_factor: float = 10.0
    warm_up: float = 0.1
    """The rate rises during this share of training, and then falls to 0."""
    replaced_mentions: float = 0.15
    """In each epoch, this share of the entities is replaced by others of their types (Dai and Adel 2020)."""
    masked_subwords: float = 0.05
    later_subword_weight: float = 0.3
    """A word's later subwords learn to continue it, so that `transformers.pipeline` joins them up."""

    @staticmethod
    def of(subwords: int, width: int, depth: int, epochs: int | None, learning_rate: float | None) -> "Recipe":
        """Return the recipe for a corpus of so many subwords. Small encoders need higher rates than large ones."""
        corpus_size, smallness = subwords / _USUAL_SUBWORDS, _BASE_SIZE / (width * max(depth, 1))
        batch_subwords = int(np.clip(256 * corpus_size**0.3, 32, 2048))
        suited_epochs = max(7.5 * corpus_size**-0.35, _FEWEST_STEPS * batch_subwords / subwords)
        return Recipe(
            epochs=epochs or int(np.clip(round(suited_epochs), 2, 100)),
            batch_subwords=batch_subwords,
            learning_rate=learning_rate or 1e-4 * min(smallness, smallness**0.5),
        )

    def rate_share(self, done: float) -> float:
        """Return the share of the peak rate that holds when this share of training is done."""
        return min(done / self.warm_up, (1 - done) / (1 - self.warm_up))
