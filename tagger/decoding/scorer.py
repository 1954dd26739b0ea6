"""To the rest of the package, a model is a scorer: it turns sentences into a lattice."""

from typing import Protocol

import numpy as np

from tagger.data.arrays import Array
from tagger.data.sentences import Sentences
from tagger.data.tag_set import OUTSIDE
from tagger.decoding.states import StateSpace
from tagger.lattice import Lattice, Transitions
from tagger.runtime.errors import InputError


class Scorer(Protocol):
    transitions: Transitions
    batch_tokens: int

    def lattice(self, sentences: Sentences, opened: Array | None = None, outside: Array | None = None) -> Lattice:
        """Return the sentences' lattice. The tokens in `opened` have every tag, and those in `outside` only O."""
        ...

    def for_many_batches(self) -> "Scorer":
        """Return a scorer with the same results, which may keep work from batch to batch during one call."""
        ...


class TokenScorer(Protocol):
    def scores(self, sentences: Sentences) -> Array:
        """Return the emission scores in log space, as a new float32 array of (tokens, states)."""
        ...


class ChainScorer:
    """A linear chain scores a path as the sum of its emissions and its transitions (Lafferty et al. 2001)."""

    def __init__(
        self, states: StateSpace, source: TokenScorer, transition_weights: Array | None = None, margin: float = np.inf
    ) -> None:
        """`transition_weights` is (states + 1, states + 1), the last being the boundary. By default all are 0.

        A state that scores more than `margin` below a token's best is not a candidate there, unless it is O.
        """
        self.states, self.source, self.margin = states, source, margin
        if transition_weights is None:
            transition_weights = np.zeros((len(states) + 1, len(states) + 1), np.float32)
        self.transition_weights = transition_weights
        self.transitions = states.transitions(self.transition_weights)
        self.batch_tokens = max(256, min(1 << 14, (1 << 18) // len(states)))

    def for_many_batches(self) -> "ChainScorer":
        return self

    def lattice(self, sentences: Sentences, opened: Array | None = None, outside: Array | None = None) -> Lattice:
        scores = self._checked_scores(sentences)
        if outside is not None and len(outside):
            scores[outside, np.count_nonzero(self.states.label_of == OUTSIDE) :] = -np.inf  # O's states come first.
        if self.margin == np.inf:
            return Lattice.dense(scores, sentences.offsets)
        margins = np.empty(len(scores), np.float32)
        margins.fill(self.margin)
        if opened is not None:
            margins[opened] = np.inf
        return Lattice.pruned(scores, sentences.offsets, margins, keep_first=self.states.tag_set.has_spans)

    def _checked_scores(self, sentences: Sentences) -> Array:
        """Return the source's scores in the shape and layout that the kernels assume, since they check nothing."""
        scores = np.ascontiguousarray(self.source.scores(sentences), np.float32)
        expected = len(sentences.tokens), self.transitions.size
        if scores.shape != expected:
            raise InputError(f"the model gave scores of shape {scores.shape}, but its tokens and tags need {expected}")
        return scores if scores.flags.writeable else scores.copy()
