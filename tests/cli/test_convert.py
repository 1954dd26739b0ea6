import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tagger
from tagger.formats.convert import save_corpus

TOKENS = st.sampled_from(
    ["Ivo", "é", "#", "#a", "# b", '"', " ", "a b", "1", "_", "O", "word", "a/b", ",", "\u2028", ""]
)
TAG_SETS = [["O", "O", "B-X", "I-X", "B-y-z", None], ["NOUN", "VERB", None], ["NN", "#", "tag"]]


def corpora(tags):
    return st.lists(st.lists(st.tuples(TOKENS, st.sampled_from(tags)), min_size=1, max_size=5), min_size=1, max_size=4)


@pytest.mark.parametrize("scheme", ["iob2", "iob1", "bioes", "bilou", "bmes"])
@pytest.mark.parametrize("suffix", [".conll", ".conllu", ".jsonl", ".conll.gz"])
def test_round_trip(cli, root, tmp_path, scheme, suffix):
    source, output = root / "tests/formats/cases/iob1-docstart.txt", tmp_path / f"out{suffix}"
    assert cli("convert", source, output, "--scheme", scheme)[:2] == (0, "")
    before, after = tagger.read(source), tagger.read(output)
    assert (after.sentences, after.tags, after.scheme) == (before.sentences, before.tags, scheme)


@pytest.mark.parametrize("suffix", [".conll", ".conllu", ".jsonl"])
@given(rows=st.sampled_from(TAG_SETS).flatmap(corpora))
def test_odd_tokens_and_partial_labels_round_trip(tmp_path, suffix, rows):
    rows[0][0] = (rows[0][0][0], rows[0][0][1] or "O")
    before = tagger.Corpus.of(*([[pair[i] for pair in row] for row in rows] for i in (0, 1)))
    try:
        save_corpus(before, tmp_path / f"out{suffix}")
    except tagger.InputError:
        assert suffix == ".conll"
        # In a file without blank lines between sentences, empty tokens stand for those.
        assert any(token.startswith("#") or (not token and len(rows) == 1) for row in rows for token, _ in row)
    else:
        after = tagger.read(tmp_path / f"out{suffix}")
        assert (after.sentences, after.tags) == (before.sentences, before.tags)


def test_jsonl_has_tokens_and_iob2(cli, tmp_path):
    (tmp_path / "in").write_text("Ivo S-PER\nleft O\n")
    cli("convert", tmp_path / "in", tmp_path / "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_text()) == {"tokens": ["Ivo", "left"], "tags": ["B-PER", "O"]}


@pytest.mark.parametrize(
    ("output", "flags", "message"),
    [
        ("out.conll", [], "line 1: from the token 'a\\tb' on"),
        ("out.csv", [], "are not written"),
        ("in.jsonl", [], "would replace an input"),
        ("out.jsonl", ["--scheme", "bioes"], "not spans"),
    ],
)
def test_what_cannot_be_written_is_refused(cli, tmp_path, output, flags, message):
    (tmp_path / "in.jsonl").write_text(json.dumps({"tokens": ["c", "a\tb"], "tags": ["NOUN", "VERB"]}))
    run = cli("convert", tmp_path / "in.jsonl", tmp_path / output, *flags)
    assert (run.status, message in run.err) == (1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


def test_a_language_is_only_for_text_that_must_be_cut(cli, tmp_path):
    (tmp_path / "tokens.conll").write_text("Ivo B-PER\nging O\n")
    (tmp_path / "spans.jsonl").write_text('{"text": "Ivo ging.", "label": [[0, 3, "PER"]]}')
    run = cli("convert", tmp_path / "tokens.conll", tmp_path / "out.conll", "--lang", "de")
    assert (run.status, "--lang" in run.err, (tmp_path / "out.conll").exists()) == (2, True, False)
    assert cli("convert", tmp_path / "spans.jsonl", tmp_path / "out.conll", "--lang", "de").status == 0
