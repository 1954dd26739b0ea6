"""Help and completion."""

import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
import typer

from tagger.cli.commands import COMMANDS, app


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_every_help_has_an_example(cli, command):
    run = cli(*command.split(), "--help")
    assert run.status == 0
    assert re.search(rf"Example:\s+tagger\s+{command}\b", re.sub("\x1b\\[[\\d;]*m", "", run.out))


def test_help_groups_the_commands_and_cuts_no_summary_off(cli):
    shown = " ".join(cli("--help").out.split())
    assert "Make a model: train " in shown
    for name, command in typer.main.get_command(app).commands.items():
        assert f"{name} {command.help.splitlines()[0]}" in shown


@pytest.mark.parametrize("command", COMMANDS)
def test_every_example_is_valid_usage(command):
    arguments = shlex.split(import_module(f"tagger.cli.{command}").EXAMPLE)
    assert arguments[:2] == ["tagger", command]
    typer.main.get_command(app).commands[command].make_context(command, arguments[2:])


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("ev", ["evaluate"]),
        ("tag m --sch", ["--scheduler"]),
        ("tag m --format con", ["conll", "conllu"]),
        ("tag n", []),
    ],
)
def test_bash_completes(line, offered):
    script = f"""
        tagger() {{ {shlex.quote(sys.executable)} -m tagger "$@"; }}
        eval "$(_TAGGER_COMPLETE=source_bash tagger)"
        COMP_WORDS=(tagger {line}); COMP_CWORD={len(line.split())}
        _tagger_completion {shlex.quote(str(Path(sys.executable).with_name("tagger")))}
        echo "${{COMPREPLY[@]}}"
    """
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True).stdout.split() == offered
