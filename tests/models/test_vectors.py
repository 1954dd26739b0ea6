"""Tiny tables of vectors, in which alone an animal differs from a tool."""

import gzip
import json
import shutil
import zipfile

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

import tagger
from tagger.data.strings import Strings
from tagger.features.spelling import spelling_keys
from tagger.features.vectors import sources
from tagger.features.vectors.sources import locate, reduced_table
from tagger.features.vectors.word_files import read_word_file
from tagger.runtime.errors import InputError
from tests.models.support import sample

RANDOM = np.random.default_rng(0)
WORDS = ["".join(RANDOM.choice(list("bcdfgklmnpé"), 6)) for _ in range(240)]
TABLE = (RANDOM.normal(0, 0.2, (240, 4)) + np.tile([[1, 0, 0, 0], [-1, 0, 0, 0]], (120, 1))).astype(np.float32)
SENTENCES, TAGS = [["a", word] for word in WORDS], [["O", "B-ANIMAL"], ["O", "B-TOOL"]] * 120


def text_file(folder, words, table):
    rows = [f"{word} {' '.join(map(str, row))} " for word, row in zip(words, table, strict=True)]
    (folder / "table.vec").write_text("\n".join([f"{len(words)} {table.shape[1]}", *rows, ""]), "utf-8")
    return folder / "table.vec"


def encoder(folder, style, opening, continuing, table):
    save_file({"model.embeddings.word_embeddings.weight": table}, folder / "model.safetensors")
    if style == "wordpiece":
        (folder / "vocab.txt").write_text("\n".join(opening + [f"##{piece}" for piece in continuing]), "utf-8")
        return folder
    if style == "sentencepiece":
        tokenizer = {"model": {"vocab": [[piece, -1] for piece in [f"▁{piece}" for piece in opening] + continuing]}}
    else:
        pieces = [f" {piece}" for piece in opening] + continuing
        vocabulary = {piece.encode().decode("latin-1").replace(" ", "Ġ"): i for i, piece in enumerate(pieces)}
        tokenizer = {"pre_tokenizer": {"type": "ByteLevel"}, "model": {"vocab": vocabulary}}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


def read_vectors(source):
    return locate(source)[1]()


def vectors_of(source, words):
    words = Strings.from_list(words)
    return read_vectors(source).vectors(words, spelling_keys(words))


STYLES = ["wordpiece", "sentencepiece", "bytes"]


@pytest.mark.parametrize("style", ["text", *STYLES])
@pytest.mark.parametrize("with_dev", [False, True])
def test_a_saved_model_tags_unseen_words_without_the_source(style, with_dev, tmp_path):
    (folder := tmp_path / "private").mkdir()
    source = text_file(folder, WORDS, TABLE) if style == "text" else encoder(folder, style, WORDS, [], TABLE)
    dev = (SENTENCES[120:160], TAGS[120:160]) if with_dev else None
    model = tagger.CRF(vectors=source).fit(SENTENCES[:120], TAGS[:120], dev=dev)
    shutil.rmtree(folder)
    model.save(tmp_path / "model")
    loaded = tagger.load(tmp_path / "model")
    assert loaded.score(SENTENCES[160:], TAGS[160:]) > 0.9
    assert loaded.log_scores(SENTENCES).tolist() == model.log_scores(SENTENCES).tolist()
    assert loaded.vectors == source.name


def test_without_vectors_the_same_words_cannot_be_told():
    assert tagger.CRF().fit(SENTENCES[:120], TAGS[:120]).score(SENTENCES[160:], TAGS[160:]) < 0.7


@pytest.mark.parametrize("style", STYLES)
def test_words_are_cut_by_longest_match(style, tmp_path):
    table = np.eye(6, dtype=np.float32)
    source = encoder(tmp_path, style, ["play", "Pla", "Café", "s"], ["ing", "s"], table)
    found = vectors_of(source, ["play", "playings", "Cafe\u0301", "CAFÉ", "s", "漢", ""])
    expected = [table[0], (table[0] + table[4] + table[5]) / 3**0.5, table[2], table[2], table[3], [0] * 6, [0] * 6]
    assert found == pytest.approx(np.array(expected))


@pytest.mark.parametrize(
    "content",
    [
        b"3 2\ncat 1 2\n# 3 4\nNew York 5 6\n",
        b"cat 1 2\n# 3 4\nNew York 5 6\ncat 7 8",
        b"\xef\xbb\xbf3 2\r\ncat 1 2 \r\n\r\n# 3 4 \r\nNew York 5 6 \r\n",
        b"cat\t1\t2\n#\t3.0\t4e0\nNew York\t5\t6\n",
        b"\n3 2\ncat  1  2\n#   3 4\nNew York 5   6\n",
        b"3 2\nNew York 5 6\ncat 1 2\n# 3 4\n",
        "cat 1 2\n# 3 4\nNew York 5 6\n".encode("utf-16"),
    ],
)
@pytest.mark.parametrize("name", ["table.txt", "table.txt.gz"])
def test_text_files_as_they_are_saved(content, name, tmp_path):
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    found = vectors_of(tmp_path / name, ["cat", "CAT", "#", "New York", "cats"])
    assert found.tolist() == [[1, 2], [1, 2], [3, 4], [5, 6], [0, 0]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no vectors"),
        (b"cat 1 2\ndog 1\n", "line 2: expected a word and 2 numbers"),
        (b"2 3\ncat 1 2\ndog 1 2 3\n", "line 2: expected a word and 3 numbers"),
        (b"cat 1 2\n\ndog 1 nan\n", "line 3"),
        (b"cat 1 2\ndog 1,5 2\n", "line 2"),
        (b"cat\ndog\n", "line 1"),
        (b"1 2\ncat \x00\x00\x00\x3f\x00\x00\x00\x40", "binary"),
    ],
)
def test_a_bad_text_file_is_an_error(content, message, tmp_path):
    (tmp_path / "table.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_vectors(tmp_path / "table.txt")


def test_a_bad_folder_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_vectors(tmp_path / "missing.vec")
    with pytest.raises(InputError, match="neither"):
        read_vectors(tmp_path)
    (tmp_path / "vocab.txt").write_text("cat")
    with pytest.raises(InputError, match="pickled weights are not read"):
        read_vectors(tmp_path)
    (tmp_path / "model.safetensors").write_text("damaged")
    with pytest.raises(InputError, match="cannot be read"):
        read_vectors(tmp_path)


@pytest.mark.parametrize("count", [1, 5])
def test_vectors_that_cover_no_word_do_no_harm(count, tmp_path):
    model = tagger.CRF(vectors=text_file(tmp_path, WORDS[:count], TABLE[:count])).fit(*sample(60))
    assert model.score(*sample(40, seed=1)) > 0.7
    assert np.isfinite(model.log_scores(SENTENCES)).all()


def test_an_opening_and_a_continuing_piece_never_share_a_key(tmp_path):
    source = encoder(tmp_path, "wordpiece", ["the", "p", "q"], ["whe", "s"], np.eye(5, dtype=np.float32))
    assert (vectors_of(source, ["the", "p", "qwhe", "qs"]) > 0).tolist() == [
        [1, 0, 0, 0, 0],
        [0, 1, 0, 0, 0],
        [0, 0, 1, 1, 0],
        [0, 0, 1, 0, 1],
    ]


@pytest.mark.parametrize(
    ("tokenizer", "word", "pieces"),
    [
        (
            {
                "normalizer": {
                    "type": "BertNormalizer",
                    "clean_text": True,
                    "handle_chinese_chars": True,
                    "lowercase": True,
                    "strip_accents": None,
                },
                "model": {"vocab": {"jos": 0, "jose": 1, "##e": 2}},
            },
            "José",
            [1],
        ),
        ({"normalizer": {"type": "NFKC"}, "model": {"vocab": [["▁fi", 0], ["n", 0], ["▁A", 0]]}}, "ﬁn", [0, 1]),
        ({"model": {"vocab": {"lo": 0, "w": 1, "w</w>": 2}, "end_of_word_suffix": "</w>"}}, "low", [0, 2]),
        ({"pre_tokenizer": {"type": "ByteLevel"}, "model": {"vocab": {"Ġa": 0, "Å": 1, "¾": 2}}}, "až", [0, 1, 2]),
    ],
)
def test_a_word_is_spelled_as_the_vocabulary_spells(tokenizer, word, pieces, tmp_path):
    save_file({"wte.weight": np.eye(3).astype(ml_dtypes.bfloat16)}, tmp_path / "model.safetensors")
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    assert np.flatnonzero(vectors_of(tmp_path, [word])).tolist() == pieces


@pytest.mark.parametrize("line_end", [b"", b"\n"])
def test_word2vecs_binary_format(line_end, tmp_path):
    rows = [word.encode() + b" " + row.tobytes() + line_end for word, row in zip(WORDS, TABLE, strict=True)]
    (tmp_path / "table.bin").write_bytes(b"240 4\n" + b"".join(rows))
    assert np.array_equal(vectors_of(tmp_path / "table.bin", WORDS), TABLE)
    (tmp_path / "table.bin").write_bytes(b"240 4\n" + b"".join(rows)[:-3])
    with pytest.raises(InputError, match="vector 240 of 240 is cut short"):
        read_vectors(tmp_path / "table.bin")


def test_of_a_zip_the_widest_table_is_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("glove.1d.txt", "cat 1\n")
        archive.writestr("glove.2d.txt", "cat 1 2\n")
    assert vectors_of(tmp_path / "glove.zip", ["cat"]).tolist() == [[1, 2]]


@pytest.mark.parametrize("mode", ["default", "floret"])
def test_a_spacy_table_gives_the_vectors_that_spacy_does(mode, tmp_path):
    import spacy
    from spacy.vectors import Vectors

    nlp, words = (
        spacy.blank("en"),
        [*WORDS[:50], "a", "Tromsø", "한강", "sixteen-bytes-", "antidisestablishmentarianism"],
    )
    if mode == "floret":
        nlp.vocab.vectors = Vectors(
            strings=nlp.vocab.strings, data=TABLE, mode=mode, minn=2, maxn=4, hash_count=3, hash_seed=7
        )
    for word, row in zip(words if mode == "default" else [], TABLE, strict=False):
        nlp.vocab.set_vector(word, row)
    nlp.to_disk(tmp_path)
    ours, theirs = vectors_of(f"spacy:{tmp_path}", words), np.array([nlp.vocab.get_vector(word) for word in words])
    assert ours / np.linalg.norm(ours, axis=1)[:, None] == pytest.approx(
        theirs / np.linalg.norm(theirs, axis=1)[:, None], abs=1e-4
    )


@pytest.mark.parametrize("make", [tagger.CRF, tagger.NeuralCRF])
def test_each_of_several_sources_counts(make, tmp_path):
    files = []
    for half in 0, 1:
        (folder := tmp_path / str(half)).mkdir()
        chosen = [i for i in range(240) if i // 2 % 2 == half]
        files.append(text_file(folder, [WORDS[i] for i in chosen], TABLE[chosen]))
    model = make(vectors=files).fit(SENTENCES[:160], TAGS[:160])
    assert model.score(SENTENCES[160:], TAGS[160:]) > 0.9


def test_a_reduced_table_is_kept_until_its_source_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_LEAST_CACHED_BYTES", 0)
    monkeypatch.setattr(sources, "cache_root", lambda: tmp_path)
    reads = []
    monkeypatch.setattr(sources, "read_word_file", lambda path: reads.append(path) or read_word_file(path))
    source = text_file(tmp_path, WORDS, TABLE)
    first, second = reduced_table(source), reduced_table(source)
    assert len(reads) == 1
    assert np.array_equal(first.rows.values, second.rows.values)
    next(tmp_path.glob("vectors-*")).write_bytes(b"damaged")
    assert np.array_equal(reduced_table(source).rows.values, first.rows.values)
    assert len(reduced_table(text_file(tmp_path, WORDS[:9], TABLE[:9])).rows.values) == 9
