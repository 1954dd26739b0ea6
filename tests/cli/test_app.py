"""How the process ends when its surroundings fail it."""

import gc
import logging
import os
import signal
import subprocess
import sys
import time

import pytest

import tagger

TAGGER = [sys.executable, "-m", "tagger"]


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["inspect", "audit"])
def test_a_closed_pipe_ends_quietly(root, closed_pipe, command):
    arguments = [*TAGGER, command, root / "corpora/news/train.conll", "--json"]
    run = subprocess.run(arguments, stdout=closed_pipe, stderr=subprocess.PIPE)
    assert run.returncode == 0 and b"Error" not in run.stderr


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["tag", "--help"]])
def test_help_into_a_closed_pipe_ends_quietly(closed_pipe, arguments):
    run = subprocess.run([*TAGGER, *arguments], stdout=closed_pipe, stderr=subprocess.PIPE)
    assert (run.returncode, run.stderr) == (0, b"")


def test_running_out_of_memory_is_one_line(cli, monkeypatch):
    monkeypatch.setattr(tagger, "read", lambda *arguments, **options: bytes(1 << 60), raising=False)
    run = cli("audit", "a.conll")
    assert (run.status, run.err.count("\n")) == (1, 1) and "not enough memory" in run.err


def test_main_leaves_the_process_as_it_was(cli):
    def state():
        log = logging.getLogger("tagger")
        return signal.getsignal(signal.SIGTERM), gc.get_threshold(), log.level, log.handlers[:], sys.stdout.errors

    before = state()
    assert cli("audit", "missing.conll").status == 1
    assert state() == before and before[0] == signal.SIG_DFL


@pytest.mark.slow
def test_work_goes_on_when_nobody_reads_the_notices(root, closed_pipe, tmp_path):
    arguments = [*TAGGER, "train", root / "corpora/news", "-o", tmp_path / "a.model"]
    assert subprocess.run(arguments, stdout=closed_pipe, stderr=closed_pipe).returncode == 0
    assert tagger.load(tmp_path / "a.model").finds_spans


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_nothing(root, tmp_path, number):
    tagger.HMM().fit(root / "corpora/news").save(tmp_path / "a.model")
    arguments = [*TAGGER, "tag", "a.model", "-o", "a.jsonl"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(arguments, cwd=tmp_path, **pipes) as process:
        while process.poll() is None and not any(tmp_path.glob(".*.partial")):
            time.sleep(0.05)
        process.send_signal(number)
        assert process.wait(60) == 128 + number
        assert [line for line in process.stderr if not line.startswith(b"Compiling")] == []
    assert [path.name for path in tmp_path.iterdir()] == ["a.model"]


def test_a_file_name_does_not_command_the_terminal(cli):
    assert cli("inspect", "\x1b[2J.conll").err.startswith("Error: \\x1b[2J.conll: ")


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_waits_for_the_end_of_an_import(tmp_path, number):
    library = f"import os, time\nos.kill(os.getpid(), {int(number)})\ntime.sleep(0.1)\nprint('imported')"
    (tmp_path / "library.py").write_text(library)
    program = "import tagger, time\nfrom tagger.cli.app import main\n"
    program += "tagger.read = lambda *arguments, **options: (__import__('library'), time.sleep(60))\n"
    program += "main(['audit', 'a.conll'])"
    run = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert (run.returncode, run.stdout, run.stderr) == (128 + number, b"imported\n", b"")


@pytest.mark.slow
def test_typer_is_imported_only_once_interruptions_are_handled():
    program = "import sys, tagger.cli.app; sys.exit('typer' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
