"""Flat storage behaves as the lists that it stands for."""

import gc
import pickle
from itertools import chain

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagger.data.arrays import batches, offsets_of
from tagger.data.keys import KeyTable, distinct
from tagger.data.sentences import Sentences
from tagger.data.spans import Spans
from tagger.data.strings import Strings
from tagger.data.tags import Tags

word = st.text(max_size=30) | st.text("a\0", max_size=18)
words = st.lists(word, max_size=12)
rows = st.lists(words, max_size=6)
keys = st.lists(st.integers(-3, 3) | st.integers(-(2**63), 2**63 - 1))


@given(words, words)
def test_strings_keep_their_text(first, second):
    strings = Strings.from_list(first)
    assert strings.to_list() == [strings[i] for i in range(len(strings))] == first
    assert Strings.from_arrow(strings.to_arrow()[1:]).to_list() == first[1:]
    joined = Strings.concat([strings.take(slice(None, None, -2)), Strings.from_list(second)])
    assert pickle.loads(pickle.dumps(joined)).to_list() == first[::-2] + second


@given(words)
def test_a_key_depends_on_the_text_alone(texts):
    strings = Strings.from_list(texts)
    assert strings.keys().tolist() == [Strings.from_list([text]).keys()[0] for text in texts]
    different, numbers = strings.distinct()
    assert different.to_list() == list(dict.fromkeys(texts))
    assert different.take(numbers).to_list() == texts


@given(keys, keys)
def test_a_key_table_is_a_dict(held, sought):
    place, array = {key: i for i, key in enumerate(dict.fromkeys(held))}, np.array(held, np.int64)
    numbers, firsts = distinct(array)
    assert numbers.tolist() == [place[key] for key in held]
    found = KeyTable.of(array[firsts]).find_all(np.array(held + sought, np.int64))
    assert found.tolist() == [place.get(key, -1) for key in held + sought]


@pytest.mark.parametrize("switch", [gc.disable, gc.enable])
def test_making_lists_leaves_the_collector_as_it_was(switch):
    switch()
    try:
        assert Sentences.of([["a"], []]).to_lists() == [["a"], []]
        with pytest.raises(IndexError):
            Tags(["O"], np.array([7], np.int32), np.array([0, 1])).to_lists()
        assert gc.isenabled() == (switch is gc.enable)
    finally:
        gc.enable()


@given(rows, st.slices(6))
def test_sentences_are_a_list_of_lists(lists, part):
    sentences = Sentences.of(lists)
    assert list(sentences) == [sentences[i] for i in range(-len(lists), 0)] == lists
    assert Sentences.concat([sentences[part], sentences]).to_lists() == lists[part] + lists


@given(rows, st.integers(0, 6), st.sampled_from([pa.string(), pa.large_string()]))
def test_sentences_from_sliced_and_chunked_arrow(lists, cut, item):
    array = pa.array(lists, pa.list_(item))
    assert Sentences.of(array[cut:]).to_lists() == lists[cut:]
    assert Sentences.of(pa.chunked_array([array[:cut], array[cut:]])).to_lists() == lists


@given(st.lists(st.lists(st.sampled_from(["A", "B", "C", None]))))
def test_tags_keep_their_names_however_numbered(lists):
    def tags(names):
        ids = np.array([names.index(tag) if tag else -1 for tag in chain(*lists)], np.int32)
        return Tags(names, ids, offsets_of([len(row) for row in lists]))

    both = Tags.concat([tags(["A", "B", "C"]), tags(["C", "D", "B", "A"])])
    assert both.to_lists() == both.to_arrow().to_pylist() == lists * 2
    assert both.numbered_as(["B"]) == [[tag if tag == "B" else None for tag in row] for row in lists * 2]


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 3), st.integers(0, 1))))
def test_spans_to_tags_and_back(entities):
    gaps, lengths, kinds = np.array(entities, int).reshape(-1, 3).T
    ends = np.cumsum(gaps + lengths)
    spans = Spans(["LOC", "PER"], ends - lengths, ends, kinds)
    found = Spans.of(spans.to_tags(np.array([0, ends.max(initial=0)])))
    assert list(map(list, found)) == list(map(list, spans))


@given(st.lists(st.integers(0, 30)), st.integers(1, 50))
def test_batches_cover_each_row_once_and_are_small(lengths, size):
    parts = batches(offsets_of(lengths), size)
    assert [row for part in parts for row in range(part.start, part.stop)] == list(range(len(lengths)))
    assert max(sum(lengths[part]) for part in parts) <= size + max(lengths, default=0)
