import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import tagger

TEXTS = ["😀 Mira\u00ad  Novak flew to Porto. She left.", None, "", "He flew to Porto"]


@pytest.mark.parametrize(
    "texts",
    [
        TEXTS,
        [np.nan if text is None else text for text in TEXTS],
        pd.Series(TEXTS),
        pd.Series(TEXTS, dtype="category"),
        pd.Series(TEXTS, dtype="string").tolist(),
        pa.array(TEXTS).dictionary_encode(),
        pa.chunked_array([TEXTS[:1], TEXTS[1:]]),
    ],
)
def test_each_text_gets_what_it_gets_alone(ner, texts):
    for document, text in zip(ner.tag(texts, marginals=True, n_best=2), TEXTS, strict=True):
        alone = ner.tag(text or "", marginals=True, n_best=2)
        for each in (document, pickle.loads(pickle.dumps(document))):
            assert (each.to_dict(), each.tokens, each.tags) == (alone.to_dict(), alone.tokens, alone.tags)
        assert document._repr_html_() == alone._repr_html_()
        assert document.prediction.alternatives.tags == alone.prediction.alternatives.tags
        np.testing.assert_allclose(document.prediction.marginals, alone.prediction.marginals)


def test_a_batch_is_a_sequence_and_a_table(ner):
    documents = ner.tag(pd.Series(TEXTS, index=pd.Index(list("abcd"), name="id")))
    assert (len(documents), documents[-1].tokens[0], len(documents[1:])) == (4, "He", 3)
    rest = {"number": None, "currency": None}
    expected = [{"row": row, **e.to_dict(), **rest} for row, each in enumerate(documents) for e in each.entities]
    assert documents.to_arrow().to_pylist() == expected
    frame = documents.to_pandas()
    assert (frame.index.name, frame.loc["d", "name"], frame.loc["a", "name"].iloc[-2]) == ("id", "Porto", "Mira Novak")
    assert json.loads(json.dumps(documents[0].to_dict())) == documents[0].to_dict()
    for nothing in ([], pd.Series([np.nan]), pa.nulls(2)):
        assert ner.tag(nothing).to_pandas().columns.tolist() == frame.columns.tolist()


def test_tags_that_are_not_spans_have_a_row_for_each_token():
    documents = tagger.HMM().fit([["Mira", "flew"]], [["PROPN", "VERB"]]).tag(["flew", "Mira flew"])
    assert documents.to_arrow()["label"].to_pylist() == ["VERB", "PROPN", "VERB"]
    assert (documents[1].entities, documents[1].sentences[0].tags) == ([], ["PROPN", "VERB"])


@pytest.mark.parametrize("texts", [None, b"a", {"a": 1}, [["a"]], ["a", 5], pa.array([1]), pd.DataFrame({"a": ["b"]})])
def test_what_is_no_text_is_refused(ner, texts):
    with pytest.raises(tagger.InputError, match="str"):
        ner.tag(texts)


def test_only_to_pandas_imports_pandas(ner, tmp_path):
    ner.save(tmp_path / "model")
    code = (
        "import sys, tagger; tagger.load(sys.argv[1]).tag(['To Porto']).to_arrow(); sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path / "model"]).returncode == 0


def test_a_text_that_the_model_left_unlabelled_has_no_tags():
    model = tagger.load(lambda texts: [None if "?" in text else [(0, 4, "PER")] for text in texts], describe=["PER"])
    assert [document.tags for document in model.tag(["Mira left", "Who?"])] == [["B-PER", "O"], [None, None]]
    assert model.tag("Who?").tags == [None, None]
