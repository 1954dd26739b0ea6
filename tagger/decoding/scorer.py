"""What a model is to the rest of the package: something that scores a lattice."""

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
        """Every tag is a candidate at the tokens in `opened`, and only O is possible at those in `outside`."""
        ...

    def for_many_batches(self) -> "Scorer":
        """For the length of one call: a scorer with the same results, which may keep work from batch to batch."""
        ...


class TokenScorer(Protocol):
    def scores(self, sentences: Sentences) -> Array:
        """float32 (tokens, roles), in log space."""
        ...


class ChainScorer:
    """A linear chain: score(path) = sum_t(scores[t, role_t] + steps[role_(t-1), role_t]) (Lafferty et al. 2001)."""

    def __init__(
        self, roles: StateSpace, source: TokenScorer, steps: Array | None = None, margin: float = np.inf
    ) -> None:
        """`steps` is (roles + 1, roles + 1), the last being a sentence's edge; by default all valid steps score 0.

        A role that scores more than `margin` below a token's best is no candidate there, unless it is O.
        """
        self.states, self.source, self.margin = roles, source, margin
        self.steps = np.zeros((len(roles) + 1,) * 2, np.float32) if steps is None else steps
        self.transitions = roles.transitions(self.steps)
        self.batch_tokens = max(256, min(1 << 14, (1 << 18) // len(roles)))

    def for_many_batches(self) -> "ChainScorer":
        return self

    def lattice(self, sentences: Sentences, opened: Array | None = None, outside: Array | None = None) -> Lattice:
        scores = self._checked_scores(sentences)
        if outside is not None and len(outside):
            scores[outside, np.count_nonzero(self.states.label_of == OUTSIDE) :] = -np.inf  # O's roles come first
        if self.margin == np.inf:
            return Lattice.dense(scores, sentences.offsets)
        margins = np.full(len(scores), self.margin, np.float32)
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
