"""Every command sees a file through the same registry."""

import bz2
import gzip
import io
import json
import lzma
import sys
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tagger
from tagger import choices
from tagger.corpus.origin import Origin
from tagger.data.sentences import Sentences
from tagger.formats.base.columns import Column
from tagger.formats.base.format import Format, Writer
from tagger.formats.base.token_table import TokenTable
from tagger.formats.passages import read_passages
from tagger.formats.registry import writers
from tagger.formats.unlabelled import read_unlabelled
from tagger.jobs.tagging import Job
from tagger.runtime import files
from tagger.text import Tokenisation

SENTENCES = [["Mira", "left", "Porto"], ["Ivo", "stayed"]]
TEXTS = [" ".join(words) for words in SENTENCES]


def parquet(**columns):
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def arrow(**columns):
    table = pa.table(columns)
    with pa.ipc.new_stream(file := io.BytesIO(), table.schema) as stream:
        stream.write(table)
    return file.getvalue()


def jsonl(key, values):
    return "".join(json.dumps({"id": "a", key: value}) + "\n" for value in values).encode()


@pytest.mark.parametrize(
    ("name", "content", "documents"),
    [
        ("a.txt", b"Mira left Porto\n\nIvo stayed", 1),
        ("a.txt.bz2", bz2.compress(b"Mira left Porto\n\nIvo stayed"), 1),
        ("a.conll.xz", lzma.compress(b"Mira\nleft\nPorto\n\nIvo\nstayed"), 1),
        ("a.txt", b"Mira B-PER\nleft O\nPorto O\n\n-DOCSTART- O\n\nIvo O\nstayed O\n", 2),
        ("a.jsonl", jsonl("text", TEXTS), 2),
        ("no-suffix", jsonl("text", TEXTS), 2),
        ("a.json", json.dumps([{"text": text} for text in TEXTS], indent=1).encode(), 2),
        ("a.jsonl", jsonl("tokens", SENTENCES), 1),
        ("a.parquet", parquet(text=TEXTS), 2),
        ("a.parquet.gz", gzip.compress(parquet(tokens=SENTENCES, doc_id=[4, 2])), 2),
        ("a.arrow", arrow(tokens=SENTENCES), 1),
        ("a.csv", b'1,"Mira left Porto"\n2,Ivo stayed\n', 2),
        ("a.csv", b"id;text\r\n1;Mira left Porto\r\n2;Ivo stayed", 2),
        ("a.tsv", b"Mira left Porto\tgood\nIvo stayed\tbad\n", 2),
        ("a.csv", b"sentence_id,word\n1,Mira\n1,left\n1,Porto\n2,Ivo\n2,stayed\n", 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_tagging_and_learning_see_the_same_sentences(ner, tmp_path, name, content, documents):
    (tmp_path / name).write_bytes(content)
    unlabelled = read_unlabelled(tmp_path / name, ner.tokenisation_)
    assert (unlabelled, len(unlabelled.document_offsets()) - 1) == (SENTENCES, documents)
    Job(ner, "jsonl").write([tmp_path / name], tmp_path / "out")
    assert [json.loads(line)["tokens"] for line in (tmp_path / "out").read_text().splitlines()] == SENTENCES


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", jsonl("text", TEXTS * 40)),
        ("a.csv", b"id,text\r\n" + b'1,"Mira left Porto"\r\n2,Ivo stayed\r\n' * 40),
    ],
    ids=["jsonl", "csv"],
)
def test_rows_are_the_same_wherever_the_stream_is_cut(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    passages = list(read_passages(tmp_path / name, Tokenisation(), piece_size=53))
    assert [words for passage in passages for words in passage.sentences] == SENTENCES * 40
    assert np.concatenate([passage.rows for passage in passages]).tolist() == list(range(80))


def test_a_new_format_is_one_module_and_one_line(ner, tmp_path, monkeypatch):
    def read_corpus(source):
        lines = source.utf8.decode().splitlines()
        words, tags = (Sentences.of([line.split(" => ")[side].split() for line in lines]) for side in (0, 1))
        columns = [Column(name, each.tokens.take, len(each.tokens)) for name, each in (("word", words), ("tag", tags))]
        numbers = np.repeat(np.arange(len(lines)) + 1, np.diff(words.offsets))
        return TokenTable(Origin(source.name, "toy"), columns, words.offsets, numbers, columns[0], columns[1:])

    def render(tagged):
        pairs = zip(tagged.passage.sentences, tagged.prediction.tags, strict=True)
        return "".join(f"{' '.join(words)} => {' '.join(tags)}\n" for words, tags in pairs).encode()

    module = SimpleNamespace(FORMAT=Format((".toy",), read_corpus=read_corpus, writer=Writer(render)))
    monkeypatch.setitem(sys.modules, "tagger.formats.toy", module)
    listed = {"toy": choices.FormatModule("toy", is_output=True)} | choices.FORMAT_MODULES
    monkeypatch.setattr("tagger.formats.registry.FORMAT_MODULES", listed)

    (tmp_path / "a.toy").write_text("Mira left Porto => B-PER O O\nIvo stayed => O O\n")
    assert tagger.read(tmp_path / "a.toy").tags == [["B-PER", "O", "O"], ["O", "O"]]
    assert read_unlabelled(tmp_path / "a.toy", Tokenisation()) == SENTENCES
    Job(ner, "toy").write([tmp_path / "a.toy"], tmp_path / "b.toy.xz")
    assert tagger.read(tmp_path / "b.toy.xz").tags == ner.predict(SENTENCES)


def test_the_command_offers_the_formats_that_have_a_writer():
    assert set(choices.OutputFormat) == set(writers())


def nested(depth):
    return pa.array([json.loads("[" * depth + '"a"' + "]" * depth)])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.parquet",
            parquet(tokens=pa.ListArray.from_arrays([0, 1], pa.array([b"caf\xe9"]).view(pa.string()))),
            "UTF",
        ),
        ("a.parquet", parquet(tokens=nested(40)), "limit of 32 levels"),
        ("a.arrow", arrow(tokens=nested(40)), "limit of 32 levels"),
        ("a.jsonl", b'{"tokens": ' + b"[" * 100_000 + b"]" * 100_000 + b"}", "line 1: .* nested too deeply"),
        ("a.conll.bz2", b"plain text", "damaged compressed"),
        ("a.conll.xz", lzma.compress(b"Ivo O\n")[:-9], "damaged compressed"),
        ("a.conll.gz", gzip.compress(b"a\tO\n\n" * 500_000), "unpacks to more than"),
        ("a.zip", b"PK", "unpack this archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_error_from_every_reader(tmp_path, monkeypatch, name, content, message):
    monkeypatch.setattr(files, "MOST_UNPACKED_BYTES", 1 << 20)
    (tmp_path / name).write_bytes(content)
    for read in (tagger.read, lambda path: list(read_passages(path, Tokenisation()))):
        with pytest.raises(tagger.InputError, match=message):
            read(tmp_path / name)


def test_lists_of_lists_are_no_sentences():
    with pytest.raises(tagger.InputError, match="list<string>"):
        Sentences.of(nested(2))
