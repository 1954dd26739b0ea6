import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

import tagger
from tagger.jobs.tagging import Job
from tagger.models.options import TagOptions


@pytest.fixture(scope="module")
def model():
    from tagger.decoding.context import Context

    sentences = [["Mr", "Lee", "left"], ["to", "Rome", "today"], ["Bo", "won"], ["Oslo", "won"], ["It", "rained"]]
    tags = [["O", "B-PER", "O"], ["O", "B-LOC", "O"], ["B-PER", "O"], ["B-LOC", "O"], ["O", "O"]]
    model = tagger.HMM().fit(sentences * 3, tags * 3)
    model.trained_ = replace(model.trained, context=Context.of(tagger.Corpus.of(sentences, tags))._replace(reach=12))
    return model


TEXT = "".join(
    f"{name} won\n\n" + "It rained\n\n" * (gap % 8) + f"{cue}\n\n{name} won\n\n"
    for gap, name in enumerate(["Zed", "Kim", "Uma", "Pax", "Ira"] * 4)
    for cue in [f"Mr {name} left" if gap % 2 else f"to {name} today"]
)


def tagged(model, path, **options):
    Job(model, "jsonl", TagOptions(**options)).write([path], output := path.with_name("out"))
    return output.read_text()


def confidences(jsonl):
    return [entity["confidence"] for line in jsonl.splitlines() for entity in json.loads(line)["entities"]]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.txt", TEXT), ("a.md", TEXT), ("a.csv", f'text\n"{TEXT}"\nZed won\n"{TEXT}"\n')],
    ids=["text", "markup", "table"],
)
def test_the_output_is_the_same_wherever_the_stream_is_cut(model, tmp_path, monkeypatch, name, content):
    (path := tmp_path / name).write_text(content)
    whole = tagged(model, path)
    assert whole != tagged(model, path, context=False)
    expected = [entity.confidence for entity in model.tag(TEXT).entities]
    assert confidences(whole)[: len(expected)] == pytest.approx(expected, abs=1e-5)
    for size in (16, 50, 300):
        monkeypatch.setattr("tagger.jobs.tagging.PIECE_SIZE", size)
        assert confidences(tagged(model, path)) == confidences(whole)


def test_a_line_that_is_a_sentence_stands_alone(model, tmp_path):
    (path := tmp_path / "a.txt").write_text(TEXT)
    alone = [entity.confidence for line in TEXT.split("\n") for entity in model.tag(line).entities]
    assert confidences(tagged(model, path, lines="sentences")) == pytest.approx(alone, abs=1e-5)
    assert [entity.confidence for entity in model.tag(TEXT, lines="sentences").entities] == pytest.approx(alone)


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a terminal")
def test_a_terminal_is_answered_after_each_paragraph(model, tmp_path):
    model.save(tmp_path / "model")
    keyboard, terminal = os.openpty()
    command = [sys.executable, "-m", "tagger", "tag", tmp_path / "model"]
    with subprocess.Popen(command, stdin=terminal, stdout=subprocess.PIPE) as process:
        for _ in range(2):
            os.write(keyboard, b"It rained\n\n")
            assert process.stdout.readline() == b"It rained\n"
        os.write(keyboard, b"\x04")
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize(
    ("format", "content"),
    [
        ("conll", "Bo x O\nwon y O\n\nOslo z O\n"),
        ("conll", "token\tpos\nBo\tNNP\nwon\tVBD\n\nOslo\tNNP\n"),
        ("conllu", "1\tBo\t_\t_\t_\t_\t0\troot\t_\t_\n\n" * 2),
    ],
)
def test_copied_column_files_stay_documents_of_their_own(model, tmp_path, format, content):
    (path := tmp_path / f"a.{format}").write_text(content)
    Job(model, format).write([path, path], output := tmp_path / f"out.{format}")
    assert tagger.read(output).sentences.document_offsets().tolist() == [0, 2, 4]
