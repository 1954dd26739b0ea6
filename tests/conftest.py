import os
import signal
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

import tagger
from tagger.cli.app import main
from tests.fixed_types import check_fixed_kernels
from tests.stand_in_hub import hub  # noqa: F401

check_fixed_kernels()
signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job starts with Ctrl-C ignored.

# No deadline, since an example may be the one that compiles a kernel.
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
os.environ["PYTHONPATH"] = str(Path(__file__).parent.parent)  # so that child processes run this checkout too


def pytest_runtest_setup(item):
    if item.get_closest_marker("torch"):
        pytest.importorskip("transformers")


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parent.parent


@pytest.fixture(scope="session")
def news(root):
    return tagger.read(root / "corpora/news/train.conll")


@pytest.fixture(scope="session")
def ner(news):
    return tagger.HMM().fit(news)


@pytest.fixture(scope="session")
def english():
    return tagger.load("en-ner")


@pytest.fixture
def cli(capfd):
    """Run the command in this process: `cli("inspect", path).out`."""

    def run(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Run(stop.value.code or 0, *capfd.readouterr())

    return run
