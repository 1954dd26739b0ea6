import io

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import tagger
from tagger.data.arrow import without_views
from tagger.data.sentences import Sentences

WORDS = pa.array(["Mira", None, "a word too long to lie in its view", "Porto"], pa.string_view())
NULLS = pa.array([False, False, True, False])
VIEWS = {
    "string": WORDS,
    "binary": WORDS.cast(pa.binary_view()),
    "list of strings": pa.ListArray.from_arrays([0, 1, 3, 3, 4], WORDS, mask=NULLS),
    "fixed list": pa.FixedSizeListArray.from_arrays(WORDS, 1, mask=NULLS),
    "list view": pa.ListViewArray.from_arrays([2, 0, 0, 1], [1, 2, 1, 3], WORDS, mask=NULLS),
    "large list view": pa.LargeListViewArray.from_arrays([3, 0, 0, 1], [1, 2, 0, 2], pa.array([1, 2, 3, 4])),
    "dictionary": pa.DictionaryArray.from_arrays([3, 0, None, 3], WORDS.cast("string").fill_null("").cast(WORDS.type)),
    "map": pa.array([[("a", "b")], None, [], [("c", None)]], pa.map_(pa.string_view(), pa.string_view())),
    "json": pa.array(["{}", None, "[1]", "2"], pa.json_(pa.string_view())),
    "runs": pc.run_end_encode(pa.array(["a", "a", None, "b"])),
}
VIEWS["struct"] = pa.StructArray.from_arrays([VIEWS["list view"], pa.array(range(4))], ["x", "y"], mask=NULLS)


def list_views(rows):
    return pa.array(rows, pa.list_view(pa.string_view()))


def write_arrow(table, path):
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table)


@pytest.mark.parametrize("rows", [slice(0, 4), slice(1, 4), slice(2, 2)])
@pytest.mark.parametrize("name", VIEWS)
def test_values_stay_and_can_be_taken_and_written(name, rows):
    array = VIEWS[name][rows]
    plain = without_views(array)
    plain.validate(full=True)
    assert plain.take(pa.array(range(len(array)), pa.int64())).to_pylist() == array.to_pylist()
    pq.write_table(without_views(pa.table({"x": array})), io.BytesIO())
    assert without_views(pa.chunked_array([], array.type)).type == plain.type


def test_sentences_may_be_list_views_in_any_order():
    views = pa.ListViewArray.from_arrays([2, 0], [1, 3], pa.array(["a", "b", "c"], pa.string_view()))
    assert Sentences.of(views) == [["c"], ["a", "b", "c"]]
    assert Sentences.of(pa.chunked_array([views, views[1:]])) == [["c"], ["a", "b", "c"], ["a", "b", "c"]]


def test_texts_may_be_a_dictionary_of_views():
    texts = pa.DictionaryArray.from_arrays([0, None, 0], pa.array(["Write to mira@example.org."], pa.string_view()))
    assert [len(document.entities) for document in tagger.load("pii").tag(texts)] == [1, 0, 1]


def test_a_corpus_may_hold_views(tmp_path):
    tokens, tags = [["Mira", "flew"], ["Porto"]], [["B-PER", "O"], ["B-LOC"]]
    write_arrow(pa.table({"tokens": list_views(tokens), "tags": list_views(tags)}), tmp_path / "a.arrow")
    corpus = tagger.read(tmp_path / "a.arrow")
    assert (corpus.sentences, corpus.tags) == (tokens, tags)


@pytest.mark.parametrize("output", ["out.parquet", "out.jsonl", "out.csv"])
def test_views_in_other_columns_come_through_tagging(cli, tmp_path, output):
    texts = pa.array(["Write to mira@example.org."] * 4, pa.string_view())
    write_arrow(pa.table({"text": texts, **VIEWS}), tmp_path / "in.arrow")
    assert cli("tag", "pii", tmp_path / "in.arrow", "-o", tmp_path / output).status == 0
    if output.endswith("parquet"):
        written = pq.read_table(tmp_path / output)
        assert all(written[name].to_pylist() == array.to_pylist() for name, array in VIEWS.items())
    else:
        assert "a word too long to lie in its view" in (tmp_path / output).read_text()


def test_texts_may_be_a_pandas_series_of_views():
    pandas = pytest.importorskip("pandas")
    views = pa.array(["Write to mira@example.org.", None], pa.string_view())
    texts = pandas.Series(views, dtype=pandas.ArrowDtype(views.type))
    assert [len(document.entities) for document in tagger.load("pii").tag(texts)] == [1, 0]
