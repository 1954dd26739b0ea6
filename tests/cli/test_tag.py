import gzip
import io
import json
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tagger
from tagger.choices import OutputFormat
from tagger.jobs import folders
from tagger.jobs.tagging import Job

TEXT = "😀 Mira Novak flew to Porto.\r\n\r\nShe met Anna Lee.\r\n"
CONLLU = "# text = Mira flew\n1\tMira\tmira\t_\t_\t_\t2\tnsubj\t_\t_\n2\tflew\tfly\t_\t_\t_\t0\troot\t_\t_\n\n"


@pytest.fixture(scope="module")
def ner(root, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "ner.model"
    tagger.HMM().fit(tagger.read(root / "corpora/news/train.conll")).save(path)
    return path


@pytest.fixture(scope="module")
def pos(ner):
    tagger.HMM().fit([["Mira", "flew"]], [["PROPN", "VERB"]]).save(ner.with_name("pos.model"))
    return ner.with_name("pos.model")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_bytes(TEXT.encode())


def rows(jsonl):
    return [json.loads(line) for line in jsonl.splitlines()]


def entities(jsonl):
    return [(e["start"], e["end"], e["text"], e["label"]) for row in rows(jsonl) for e in row["entities"]]


def command(*arguments, python=()):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([sys.executable, *python, "-m", "tagger", "tag", *arguments], **pipes)


def test_a_long_file_gets_the_entities_that_python_gets(cli, ner, root):
    text = (root / "corpora/news.txt").read_text(encoding="utf-8")
    text *= 600_000 // len(text)
    Path("long.txt").write_bytes(text.encode())
    assert cli("tag", ner, "long.txt", "-o", "out.jsonl").status == 0
    assert entities(Path("out.jsonl").read_text("utf-8")) == [e[:4] for e in tagger.load(ner).tag(text).entities]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_offsets_count_code_points_of_the_decoded_text(cli, ner, encoding, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode(encoding))))
    found = entities(cli("tag", ner, "--format", "jsonl").out)
    assert (21, 26, "Porto", "LOC") in found
    assert all(TEXT[start:end] == text for start, end, text, _ in found)


def test_folders_and_gzip(cli, pos):
    Path("in/deep").mkdir(parents=True)
    Path("in/b.txt").write_text("Mira flew")
    for hidden in ".hidden", "~$letter.docx", "Thumbs.db", "desktop.ini":
        Path("in", hidden).write_bytes(b"\0")
    Path("in/deep/c.txt.gz").write_bytes(gzip.compress(b"flew"))
    expected = f"==> {Path('in/b.txt')} <==\nMira/PROPN flew/VERB\n==> {Path('in/deep/c.txt.gz')} <==\nflew/VERB\n"
    assert cli("tag", pos, "in").out == expected
    cli("tag", pos, "in", "-o", "out.jsonl.gz")
    assert [row["tags"] for row in rows(gzip.decompress(Path("out.jsonl.gz").read_bytes()))] == [
        ["PROPN", "VERB"],
        ["VERB"],
    ]


@pytest.mark.parametrize("name", ["in.conllu", "in.txt"])
def test_conllu_keeps_its_other_columns(cli, pos, name):
    Path(name).write_text(CONLLU * 2)
    tagged = CONLLU.replace("mira\t_", "mira\tPROPN").replace("fly\t_", "fly\tVERB")
    assert cli("tag", pos, name, "--format", "conllu").out == tagged * 2
    assert [row["tokens"] for row in rows(cli("tag", pos, name, "--format", "jsonl").out)] == [["Mira", "flew"]] * 2


def test_a_list_of_tokens_gets_a_column_of_tags(cli, pos):
    Path("in.txt").write_text("Mira\nflew\n\nflew\n")
    assert (
        cli("tag", pos, "in.txt", "--tokenised", "--format", "conll").out == "Mira\tPROPN\nflew\tVERB\n\nflew\tVERB\n"
    )


def test_parquet_rows_are_texts_of_their_own(cli, ner):
    texts, tokens = [TEXT, None, "", "He flew to Porto"], [["to", "Porto"], None, [], ["in", "Porto"]]
    pq.write_table(pa.table({"id": list("abcd"), "text": texts, "tokens": tokens}), "a.parquet")
    found = rows(cli("tag", ner, "a.parquet", "--format", "jsonl").out)
    assert [row["row"] for row in found] == [0, 0, 3]
    assert all(texts[row["row"]][e["start"] : e["end"]] == e["text"] for row in found for e in row["entities"])
    found = rows(cli("tag", ner, "a.parquet", "--format", "jsonl", "--column", "tokens").out)
    assert [(row["row"], row["start"], row["tokens"]) for row in found] == [(0, 0, tokens[0]), (3, 0, tokens[3])]
    assert "id, text, tokens" in cli("tag", ner, "a.parquet", "--column", "body").err


@pytest.mark.parametrize("name", ["empty.txt", "empty.conll"])
@pytest.mark.parametrize("format", ["text", "jsonl", "conll", "conllu"])
def test_empty_input_gives_empty_output(cli, ner, name, format):
    Path(name).touch()
    assert cli("tag", ner, name, "--format", format)[:2] == (0, "")


@pytest.mark.parametrize(
    "arguments",
    [["--format", "csv", "--marginals"], ["-o", "a.html", "--n-best", "2"], ["-o", "a", "--output-dir", "b"]],
)
def test_nothing_asked_for_is_dropped(cli, ner, pos, arguments):
    assert cli("tag", ner, "a.txt", *arguments).status == 2
    assert cli("tag", pos, "a.txt", "--format", "csv").status == 2


@pytest.mark.parametrize(("content", "message"), [(b"\x89PNG\0", "encoding"), (b"ok\n\0", "binary"), (None, "No such")])
@pytest.mark.parametrize("names", [["bad"], ["bad", "missing"]])
def test_the_old_output_stays_if_no_input_can_be_read(cli, ner, content, message, names):
    if content:
        Path("bad").write_bytes(content)
    Path("out.csv").write_text("old")
    run = cli("tag", ner, *names, "-o", "out.csv")
    assert (run.status, Path("out.csv").read_text()) == (1, "old")
    assert message in run.err
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("format", OutputFormat)
def test_a_file_that_fails_halfway_loses_only_its_own_results(cli, ner, format, monkeypatch):
    monkeypatch.setattr("tagger.jobs.tagging.PIECE_SIZE", 256)
    Path("bad.txt").write_bytes(b"Ivo Petrov left Oslo.\n\n" * 400 + b"\xff")
    Path("b.txt").write_text("Anna Lee flew to Porto.")
    cli("tag", ner, "a.txt", "b.txt", "-o", "good", "--format", format)
    run = cli("tag", ner, "missing", "a.txt", "bad.txt", "b.txt", "-o", "out", "--format", format)
    assert run.status == 1 and "bad.txt, line 801" in run.err and "2 of 4 file(s)" in run.err
    document_number = rb'"doc_id": \d+|(?<=txt"),\d+,' if format in ("jsonl", "counts") else b"$"
    found, expected = (re.sub(document_number, b"", Path(name).read_bytes()) for name in ("out", "good"))
    assert found == expected


def test_standard_output_goes_on_after_a_bad_file(cli, ner):
    run = cli("tag", ner, "missing", "a.txt")
    assert (run.status, "Porto" in run.out, "missing: No such file" in run.err) == (1, True, True)


def test_ignored_terms_are_no_entities(cli):
    Path("a.md").write_text("**Mira** Novak met Anna Lee in Porto.")
    Path("ignore.txt").write_text("mira novak\nAnna\n")
    tagged = cli("tag", "en-ner", "a.md", "--ignore", "ignore.txt", "--format", "jsonl").out
    assert [text for _, _, text, _ in entities(tagged)] == ["Anna Lee", "Porto"]
    assert cli("tag", "en-ner", "a.md", "--ignore", "ignore.txt", "-o", "ignore.txt").status == 1
    cli("tag", "en-ner", "a.md", "--ignore", "ignore.txt", "-o", "out/")
    Path("ignore.txt").write_text("Porto")
    cli("tag", "en-ner", "a.md", "--ignore", "ignore.txt", "-o", "out/")
    assert "[Mira Novak" in Path("out/a.txt").read_text()
    Path("ignore.txt").write_text("")
    assert cli("tag", "en-ner", "a.md", "--ignore", "ignore.txt") == cli("tag", "en-ner", "a.md")


def test_an_input_is_never_replaced(cli, ner):
    for arguments in (["a.txt", "-o", "./a.txt"], ["a.txt", "-o", ner], ["a.txt", "-o", "."], [".", "-o", "a.txt"]):
        assert cli("tag", ner, *arguments).status == 1
    assert Path("a.txt").read_bytes() == TEXT.encode()


def test_a_rerun_does_only_what_is_missing_or_changed(cli, ner, pos):
    Path("in").mkdir()
    for name, content in {"a.txt": b"Mira flew.", "b.txt": b"\0", "c.txt": b"To Porto.", "d.parquet": b"no"}.items():
        Path("in", name).write_bytes(content)

    def rewritten(model=ner, *options, status=0):
        for path in Path("in/out").glob("*.jsonl"):
            os.utime(path, (1, 1))
        run = cli("tag", model, "in", "-o", "in/out/", "--format", "jsonl", *options)
        assert run.status == status
        assert not status or ("b.txt" in run.err and "d.parquet" in run.err)
        return "".join(sorted(path.stem for path in Path("in/out").glob("*.jsonl") if path.stat().st_mtime != 1))

    assert rewritten(status=1) == "ac"
    Path("in/b.txt").write_text("Mended.")
    Path("in/d.parquet").unlink()
    assert rewritten() == "b"
    assert rewritten() == ""
    Path("in/a.txt").write_text("Anna flew.")
    os.truncate("in/out/c.jsonl", 20)
    assert rewritten() == "ac"
    assert rewritten(ner, "--marginals") == "abc"
    assert rewritten(pos, "--marginals") == "abc"


def test_inputs_with_one_name_get_different_outputs():
    job = Job(tagger.load("pii"), "csv")
    plan = folders.plan_outputs(["x/a.txt", "y/a.txt", "y/a.md", "y/b.txt.gz"], Path("out"), job.output_name)
    expected = ["out/x/a.txt.csv", "out/y/a.txt.csv", "out/y/a.md.csv", "out/b.csv"]
    assert [path.as_posix() for path in plan.values()] == expected


def test_the_work_for_a_file_pickles(ner):
    job = Job(tagger.load(ner), "csv")
    work = folders.run_file, job, folders.signature(job), Path("a.txt"), Path("out/a.csv")
    function, *arguments = pickle.loads(pickle.dumps(work))
    assert folders.signature(arguments[0]) == folders.signature(job)
    assert function(*arguments) == folders.FileOutcome()
    assert Path("out/a.csv").read_bytes().startswith(b"\xef\xbb\xbffile,")


@pytest.mark.slow
def test_a_pipe_is_answered_line_by_line_and_may_be_closed(pos):
    with command(pos, "--lines", "sentences") as process:
        for _ in range(2):
            process.stdin.write(b"Mira flew\n")
            process.stdin.flush()
            assert process.stdout.readline() == b"Mira/PROPN flew/VERB\n"
        process.stdout.close()
        process.stdin.write(b"Mira flew\n")
        process.stdin.close()
        assert (process.wait(), b"Error" in process.stderr.read()) == (0, False)


@pytest.mark.slow
def test_everyday_text_needs_no_heavy_import(cli, ner):
    text = "Dr. Mira Novak (of Acme Corp.) didn't fly to Porto's well-known \"fair\" on May 3, 2021."
    Path("a.txt").write_text(text)
    cli("tag", ner, "a.txt")
    _, imports = command(ner, "a.txt", python=["-X", "importtime"]).communicate()
    loaded = {line.split("|")[-1].strip() for line in imports.decode().splitlines()}
    assert "numba" in loaded and not loaded & {"spacy", "pyarrow", "datasets"}


def test_a_folder_of_outputs_keeps_what_was_not_made_from_that_input(cli, ner):
    Path("feb").mkdir()
    Path("feb/a.txt").write_text("Ivo left Oslo.")
    assert cli("tag", ner, "a.txt", "-o", "out/").status == 0
    output = Path("out/a.txt")
    made = output.read_bytes()
    run = cli("tag", ner, "feb", "-o", "out/")
    assert (run.status, "--overwrite" in run.err, output.read_bytes()) == (1, True, made)
    output.write_text("corrected by hand")
    assert (cli("tag", ner, "a.txt", "-o", "out/").status, output.read_text()) == (1, "corrected by hand")
    assert (cli("tag", ner, "a.txt", "-o", "out/", "--overwrite").status, output.read_bytes()) == (0, made)
    Path("out/.finished/a.txt").unlink()  # as when a run is killed just before it keeps its record
    assert cli("tag", ner, "a.txt", "-o", "out/").status == 0


@pytest.mark.parametrize("name", ["out.xlsx", "out.spacy", "out.XML.gz"])
def test_a_suffix_that_promises_another_format_is_refused(cli, ner, name):
    run = cli("tag", ner, "a.txt", "-o", name)
    assert (run.status, "are not written" in run.err, Path(name).exists()) == (1, True, False)


def test_csv_bounds_the_context_of_an_entity(cli, ner):
    Path("long.conll").write_text("Mira\nflew\nto\nPorto\nand\n" * 400 + "\nx\n")
    found = cli("tag", ner, "long.conll", "--format", "csv").out.splitlines()[1:]
    assert len(found) >= 400 and max(map(len, found)) < 1100
    assert ',"…' in found[200] and found[200].endswith('…","Mira",""')


def test_our_column_beside_iob1_is_scored_in_its_own_scheme(cli, ner):
    Path("gold.conll").write_text("word tag\nHe O\nflew O\nto O\nPorto I-LOC\n. O\n")
    cli("tag", ner, "gold.conll", "-o", "out.conll")
    assert tagger.read("out.conll").layers == ["tag", "predicted"]
    ours = tagger.read("out.conll", tag_column="predicted")
    assert ours.strict(tagger.read("gold.conll").scheme) == ([["O", "O", "O", "B-LOC", "O"]], 0)
