"""Whatever a source of scores gives, the kernels get the shape and layout that they assume."""

from types import SimpleNamespace

import numpy as np
import pytest

from tagger import InputError
from tagger.data.sentences import Sentences
from tagger.data.tag_set import TagSet
from tagger.decoding.scorer import ChainScorer
from tagger.decoding.states import StateSpace
from tagger.lattice import viterbi

SENTENCES = Sentences.of([["to", "New", "York"], ["now"]])
SCORES = np.eye(3)[[0, 1, 2, 0]]


def best_states(scores, margin):
    source = SimpleNamespace(scores=lambda sentences: scores)
    scorer = ChainScorer(StateSpace(TagSet.of_types(["LOC"])), source, margin=margin)
    lattice = scorer.lattice(SENTENCES, outside=np.array([3]))
    return lattice.states[viterbi(lattice, scorer.transitions).nodes].tolist()


@pytest.mark.parametrize("margin", [np.inf, 5.0])
@pytest.mark.parametrize("shape", [(3, 3), (5, 3), (0, 3), (4, 2), (4, 40), (3, 4), (12,), (1, 4, 3)])
def test_scores_of_another_shape_are_refused(shape, margin):
    with pytest.raises(InputError, match=r"tokens and tags need \(4, 3\)"):
        best_states(np.zeros(shape, np.float32), margin)


@pytest.mark.parametrize("margin", [np.inf, 5.0])
def test_scores_may_have_any_type_and_layout(margin):
    read_only = SCORES.astype(np.float32)
    read_only.flags.writeable = False
    for scores in SCORES, SCORES.astype(np.float16), np.asfortranarray(SCORES, np.float32), read_only:
        assert best_states(scores, margin) == [0, 1, 2, 0]
