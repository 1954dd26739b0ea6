"""How long and how fast to fine-tune, given the sizes of the corpus and of the encoder."""

from typing import NamedTuple

import numpy as np

LAYER_DECAY = 0.28
"""From the top layer to the bottom, the learning rate falls to this share (Howard and Ruder 2018)."""
HEAD_RATE_FACTOR = 12.5
PACK_TOKENS = 128

_WARM_UP = 0.1
_BASE_SIZE = 768 * 12  # BERT-base has this width times depth.
_USUAL_SUBWORDS = 8000  # A few hundred sentences have so many.
_ENOUGH_EPOCHS, _MOST_SUBWORDS = 5, 800_000
"""A whole corpus still gains from so many epochs. It gets fewer only if they would come to more subwords than this."""


class Recipe(NamedTuple):
    epochs: int
    batch_subwords: int
    learning_rate: float

    @staticmethod
    def of(subwords: int, width: int, depth: int, epochs: int | None, learning_rate: float | None) -> "Recipe":
        """Return the recipe for a corpus of so many subwords. Small encoders need higher rates than large ones."""
        corpus_size, smallness = subwords / _USUAL_SUBWORDS, _BASE_SIZE / (width * max(depth, 1))
        usual_epochs = max(9.5 / corpus_size**0.5, min(_ENOUGH_EPOCHS, _MOST_SUBWORDS / subwords))
        return Recipe(
            epochs=epochs or int(np.clip(round(usual_epochs), 2, 100)),
            batch_subwords=int(min(420 * corpus_size**0.1, 32 + subwords / 12)),
            learning_rate=learning_rate or 8e-5 * min(smallness, smallness**0.5),
        )

    def rate(self, done: float) -> float:
        """Return the learning rate when this share of training is done. It rises at first, and then falls to 0."""
        return self.learning_rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
