import importlib
import shutil
import subprocess
import sys

import numba
import pytest

from tagger.runtime import cache

SETTINGS = """
from typing import NamedTuple
import numpy as np
from tagger.runtime.jit import inline
IMPORTED = 1
DOTTED = 10
TABLE = np.array([100])
class Pair(NamedTuple):
    first: int; second: int
@inline
def callee():
    return 1000
"""
LOOPS = """
from tagger.runtime.jit import kernel
from toy import settings
from toy.settings import IMPORTED, TABLE, callee
@kernel
def total(pair):
    return IMPORTED + settings.DOTTED + TABLE[0] + callee() + pair.first
"""
RUN = "from toy import loops, settings as s; print(loops.total(s.Pair(0, 1)), len(loops.total.stats.cache_hits))"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Import a tiny kernel afresh and call it. Gives its result, and whether its code came from the cache."""
    (tmp_path / "toy").mkdir()
    (tmp_path / "cache").mkdir()
    (tmp_path / "toy/settings.py").write_text(SETTINGS)
    (tmp_path / "toy/loops.py").write_text(LOOPS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(cache, "cache_root", lambda: tmp_path / "cache")

    def run():
        for name in ("toy", "toy.settings", "toy.loops"):
            sys.modules.pop(name, None)
        loops = importlib.import_module("toy.loops")
        return loops.total(loops.settings.Pair(0, 1)), bool(loops.total.stats.cache_hits)

    return run


def test_damaged_code_is_compiled_again(run, tmp_path):
    assert run() == (1111, False)
    (entry,) = (tmp_path / "cache").iterdir()
    sound = entry.read_bytes()
    for damaged in (b"", sound[:1000], bytes(len(sound)), sound[:1024] + b"\xff" * 512 + sound[1536:]):
        entry.write_bytes(damaged)
        assert [run(), run()] == [(1111, False), (1111, True)]


def test_a_read_only_cache_is_read(run, tmp_path, monkeypatch):
    run()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "cache_root", lambda: None)
    assert run() == (1111, True)


def test_a_value_whose_class_has_gone_is_computed_again(run):
    for saved in b"ctagger.gone\nRules\n.", b"ctagger\nGone\n.":
        cache.write_cached("value", saved)
        assert [cache.cached("value", lambda: 1), cache.cached("value", lambda: 2)] == [1, 1]


def test_a_cache_that_cannot_be_made_is_not_used(run, tmp_path):
    shutil.rmtree(tmp_path / "cache")
    assert [run(), run()] == [(1111, False)] * 2


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("IMPORTED = 1", "IMPORTED = 2", (1112, False)),
        ("DOTTED = 10", "DOTTED = 20", (1121, False)),
        ("[100]", "[200]", (1211, False)),
        ("return 1000", "return 2000", (2111, False)),
        ("first: int; second: int", "second: int; first: int", (1112, False)),
        ("IMPORTED = 1", "UNUSED = 5\nIMPORTED = 1", (1111, True)),
    ],
)
def test_only_a_change_in_what_a_kernel_uses_compiles_it_again(run, tmp_path, old, new, expected):
    run()
    (tmp_path / "toy/settings.py").write_text(SETTINGS.replace(old, new))
    assert run() == expected


def test_the_optimisation_level_has_its_own_code(run, monkeypatch):
    run()
    monkeypatch.setattr(numba.config, "OPT", type(numba.config.OPT)(int(not numba.config.OPT)))
    assert run() == (1111, False)


@pytest.mark.slow
def test_processes_share_code_for_the_same_processor_and_survive_a_full_disk(run, tmp_path, monkeypatch):
    def in_child(code):
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()

    pytest.importorskip("resource")
    run()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    assert in_child(RUN) == ["1111", "1"]
    monkeypatch.setenv("NUMBA_CPU_NAME", "" if numba.config.CPU_NAME == "generic" else "generic")
    assert in_child(f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)); {RUN}") == ["1111", "0"]
    assert len(list((tmp_path / "cache").iterdir())) == 1
