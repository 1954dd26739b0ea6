import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagger import Corpus
from tagger.data.arrays import row_of
from tagger.data.sentences import Sentences
from tagger.decoding.search import Search
from tagger.models.external.packs import pack_offsets
from tagger.models.transformer.pipeline import PackingPipeline
from tagger.models.transformer.transitions import counted_transitions

SIZE = 5


@given(st.lists(st.lists(st.sampled_from("ab"), max_size=7), min_size=1, max_size=40), st.integers(1, 40))
def test_a_pack_is_short_and_follows_from_its_surroundings(rows, document_length):
    sentences = Sentences.of(rows, np.arange(len(rows)) // document_length)
    packs = pack_offsets(sentences, SIZE)
    assert set(sentences.document_offsets()) <= set(packs)
    assert ((np.diff(sentences.offsets[packs]) <= SIZE) | (np.diff(packs) == 1)).all()
    pipeline = PackingPipeline(tag_set=None, scorer=None, tokenisation=None, pack_tokens=SIZE)
    for row, pack in enumerate(row_of(packs)):
        around = pipeline.surroundings(sentences.offsets, sentences.documents, slice(row, row + 1), Search())
        near = around.start + pack_offsets(sentences.take(around), SIZE)
        assert [near[near <= row][-1], near[near > row][0]] == packs[pack : pack + 2].tolist()


def test_transitions_are_counted_among_prefixes_and_skip_unlabelled_tokens():
    weights = counted_transitions(Corpus.of([list("abcde")], [["B-X", "I-X", None, "B-Y", "O"]]))
    from_begin = 0.5 * np.log(np.array([1.5, 0.5, 1.5]) / 3.5) - [0.08 * 4 / 3, 0, 0]
    assert np.allclose([weights[1, [0, 1, 2]], weights[3, [0, 3, 4]]], from_begin, atol=1e-3)


@pytest.mark.parametrize(("types", "penalty"), [("XXXXXXXX", 0.8), ("XYXYXYXY", 0.8), ("STUVWXYZ", 1.6)])
def test_o_is_penalised_more_among_many_types(types, penalty):
    corpus = Corpus.of([list("abcdefghij")] * 8, [[f"B-{each}"] + ["O"] * 9 for each in types])
    assert counted_transitions(corpus)[0, 0] == pytest.approx(0.5 * np.log(72.5 / 81.5) - penalty, abs=1e-3)
