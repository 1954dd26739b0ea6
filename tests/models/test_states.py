"""Each valid tag sequence has exactly one path through the inner states, and an invalid one has none."""

from collections import Counter
from itertools import product

import numpy as np
import pytest

from tagger.data.tag_set import TagSet
from tagger.data.tags import UNLABELLED, Tags
from tagger.decoding.states import Encoding, StateSpace
from tests.models.support import PROBES, is_valid, state_paths

TAG_SET = TagSet.of_types(["LOC", "PER"])
LABELS = list(TAG_SET.names)


@pytest.mark.parametrize("encoding", Encoding)
@pytest.mark.parametrize("length", [1, 2, 3, 4])
def test_states_spell_each_valid_sequence_once(encoding, length):
    states = StateSpace(TAG_SET, encoding)
    paths = np.array(list(product(range(len(states)), repeat=length)))
    edged = np.pad(paths, [(0, 0), (1, 1)], constant_values=len(states))
    paths = paths[states.allowed_transitions[edged[:, :-1], edged[:, 1:]].all(axis=1)]
    ids = states.label_of[paths].astype(np.int32)
    tags = Tags(LABELS, ids.ravel(), np.arange(len(paths) + 1) * length)
    assert sorted(map(tuple, tags)) == sorted(filter(is_valid, product(LABELS, repeat=length)))
    assert states.of(tags).tolist() == paths.ravel().tolist()


@pytest.mark.parametrize("encoding", Encoding)
def test_states_have_distinct_names_and_unlabelled_tokens_have_no_state(encoding):
    states = StateSpace(TAG_SET, encoding)
    assert len(set(states.names)) == len(states)
    found = states.of(Tags(LABELS, np.array([1, UNLABELLED, 0], np.int32), np.array([0, 3])))
    assert (found == UNLABELLED).tolist() == [False, True, False]


def test_a_models_states_spell_each_valid_sequence_once(model):
    scorer = model.trained.scorer
    for tokens in filter(None, PROBES):
        paths = state_paths(scorer, tokens, opened=np.arange(len(tokens)))
        spelled = Counter(tuple(model.labels[scorer.transitions.labels[state]] for state in path) for path, _ in paths)
        assert spelled == Counter(filter(is_valid, product(model.labels, repeat=len(tokens))))
