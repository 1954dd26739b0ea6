import json

from hypothesis import given
from hypothesis import strategies as st

from tagger.data import render
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings

ROWS = st.lists(st.lists(st.text(st.characters(codec="utf-8") | st.sampled_from('"\\\n\0'))))


@given(ROWS)
def test_json_lists_read_back(rows):
    sentences = Sentences.of(rows)
    lines = render.json_lists(render.json_strings(sentences.tokens), sentences.offsets).to_list()
    assert lines == [json.dumps(row, ensure_ascii=False) for row in rows]


@given(ROWS)
def test_rows_join_as_str_join_does(rows):
    sentences = Sentences.of(rows)
    numbered = render.join(render.positions(sentences.offsets), "→", sentences.tokens)
    expected = ["·".join(f"{i}→{word}" for i, word in enumerate(row, 1)) for row in rows]
    assert render.join_rows(numbered, sentences.offsets, "·").to_list() == expected


def test_characters_are_replaced():
    strings = Strings.from_list(["a<b", "", "é&"])
    assert render.replace_ascii(strings, {"<": "&lt;", "&": ""}).to_list() == ["a&lt;b", "", "é"]
