import logging
import os
import signal
import socket
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import cloudpickle
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tagger
from scripts.loopback import Cluster
from tagger.integrations import cluster as bridge
from tagger.integrations.cluster import cluster_map
from tagger.jobs.folders import run_files
from tagger.jobs.tagging import Job
from tagger.runtime.files import atomic_write

pytestmark = pytest.mark.slow

cloudpickle.register_pickle_by_value(sys.modules[__name__])  # the workers cannot import this file


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(started):
    started.fill(2)
    return started


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch, text):
    """Relative paths, in a folder that is not the workers'."""
    monkeypatch.chdir(tmp_path)
    Path("in/deeper").mkdir(parents=True)
    for number in range(10):
        Path(f"in/{number}.txt").write_text(text[number * 100 :], encoding="utf-8")
    pq.write_table(pa.table({"text": text.splitlines()}), "in/deeper/shard.parquet")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def die(*arguments):
    signal.raise_signal(signal.SIGKILL)


def killing(run, last_act=die):
    """`run`, but the second task to start does `last_act` instead."""
    marks = [Path("first").absolute(), Path("second").absolute()]

    def task(function, *arguments):
        for mark, act in zip(marks, [function, last_act], strict=True):
            with suppress(FileExistsError):
                mark.touch(exist_ok=False)
                return act(*arguments)
        return function(*arguments)

    return lambda function, *iterables: run(partial(task, function), *iterables)


def survivors(cluster):
    return sum(worker.poll() is None for worker in cluster.workers)


def test_the_command_writes_and_says_what_it_does_locally(cli, cluster, ner_path):
    Path("in/binary.txt").write_bytes(b"\0")
    Path("in/columns.txt").write_text("Mira\tB-PER\nflew\tO\nhome\tO\n.\tO\n")
    command = "tag", ner_path, "in", "missing.txt", "--format", "jsonl", "--output-dir"
    runs = cli(*command, "local"), cli(*command, "shared", "--scheduler", cluster.address)
    assert len(contents("local")) == 2 * 12
    assert contents("shared") == contents("local")
    for run in runs:
        assert run.status == 1
        for said in ("Warning: in/binary.txt, line 1", "Warning: missing.txt: No such", "in/columns.txt: read as col"):
            assert said in run.err
    assert "skipped 12" in cli(*command, "local", "--scheduler", cluster.address).err


def test_tagging_outlives_a_worker_that_is_killed_while_writing(cluster, ner):
    def write_half(source, output):
        output.parent.mkdir(exist_ok=True)
        with atomic_write(output) as file:
            file.write(b"half")
            die()

    run_files(Job(ner, "jsonl"), ["in"], Path("local"))
    with cluster_map(cluster.address) as run:
        run_files(Job(ner, "jsonl"), ["in"], Path("shared"), killing(run, write_half))
    assert survivors(cluster) == 1
    assert contents("shared") == contents("local")


@pytest.mark.parametrize("order", [1, 2])
def test_training_gives_the_local_model(cli, cluster, root, order, monkeypatch):
    monkeypatch.setattr("tagger.models.hmm.model.SHARD_TOKENS", 1000)
    command = "train", root / "corpora/news/train.conll", "--order", order, "-o"
    assert cli(*command, "local.model").status == 0
    assert cli(*command, "shared.model", "--scheduler", cluster.address).status == 0
    local, shared = (tagger.load(path).tag(Path("in/0.txt").read_text("utf-8")) for path in Path().glob("*.model"))
    assert shared.tags == local.tags
    assert shared.prediction.confidences == pytest.approx(local.prediction.confidences, abs=1e-5)


def test_baum_welch_outlives_a_killed_worker(cluster, news, root, monkeypatch):
    monkeypatch.setattr("tagger.models.hmm.baum_welch.SHARD_TOKENS", 1000)
    few, unlabelled, dev = news.take(slice(40)), list(news.sentences), tagger.read(root / "corpora/news/dev.conll")
    local = tagger.HMM().fit(few, dev=dev, unlabeled=unlabelled)
    with cluster_map(cluster.address) as run:
        shared = tagger.HMM().fit(few, dev=dev, unlabeled=unlabelled, run=killing(run))  # counting is the first task
    assert survivors(cluster) == 1
    assert shared.predict(dev) == local.predict(dev)
    assert shared.log_scores(dev) == pytest.approx(local.log_scores(dev))
    assert shared.log_scores(dev) != pytest.approx(tagger.HMM().fit(few).log_scores(dev))


def test_the_function_reaches_each_worker_once_and_results_keep_their_order(cluster, monkeypatch):
    class Counted:
        def __reduce__(self):
            return Counted, (), True

        def __setstate__(self, state):
            with arrivals.open("a") as file:
                print(os.getpid(), file=file)

        def __call__(self, left, right):
            time.sleep(0.01)
            return left + right, os.getpid()

    arrivals = Path("arrivals").absolute()
    monkeypatch.setattr(bridge, "_GROUP_TASKS", 16)
    with cluster_map(cluster.address) as run:
        sums, processes = zip(*run(Counted(), range(60), iter(range(60))), strict=True)
        assert list(run(abs, [])) == []
    assert sums == tuple(range(0, 120, 2))
    assert sorted(map(int, arrivals.read_text().split())) == sorted(set(processes))
    assert set(processes) == {worker.pid for worker in cluster.workers}


def test_a_tasks_error_comes_home(cluster):
    with pytest.raises(tagger.InputError, match=r"^nowhere: no such file"), cluster_map(cluster.address) as run:
        list(run(tagger.load, ["nowhere"]))


def test_another_release_on_a_worker_is_refused(cluster, monkeypatch):
    here = os.getpid()
    monkeypatch.setattr(bridge, "version", lambda name: "2" if os.getpid() == here else "1")
    with pytest.raises(tagger.InputError, match="has seqtagger 1; install seqtagger 2"), cluster_map(cluster.address):
        pass


def test_a_scheduler_without_workers_or_one_that_is_lost_ends_the_run(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(logging.getLogger("distributed"), "propagate", True)
    monkeypatch.setattr(bridge, "_WORKER_SECONDS", 0)
    monkeypatch.setattr(bridge, "_ANSWER_SECONDS", 1)
    with Cluster(tmp_path) as cluster:
        with pytest.raises(tagger.InputError, match="no workers"), cluster_map(cluster.address) as run:
            list(run(abs, [1]))
        with pytest.raises(tagger.InputError, match="was lost"), cluster_map(cluster.address) as run:
            cluster.scheduler.kill()
            list(run(abs, [1]))
    assert "Traceback" not in caplog.text


def test_what_cannot_reach_a_cluster_gets_one_message(cli, ner_path, monkeypatch):
    def error(address):
        run = cli("tag", ner_path, "in", "-o", "out/", "--scheduler", address)
        assert (run.status, run.err.count("\n"), Path("out").exists()) == (1, 1, False)
        return run.err

    monkeypatch.setattr(bridge, "_ANSWER_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        assert "no Dask scheduler answers" in error(address)
        assert "not a host with a port" in error("")
        assert cli("tag", ner_path, "in", "-o", "one.jsonl", "--scheduler", address).status == 2
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "pip install distributed" in error(address)


def test_a_slow_handshake_gets_one_message(monkeypatch):
    from distributed import LocalCluster

    async def stall(comm, **request):
        await comm.read()  # until the client gives up

    monkeypatch.setattr(bridge, "_HANDSHAKE_SECONDS", 0.3)
    with LocalCluster(
        n_workers=0, host="127.0.0.1", protocol="tcp", processes=False, dashboard_address="127.0.0.1:0"
    ) as local:
        local.scheduler.handlers["register-client"] = stall
        with pytest.raises(tagger.InputError, match="did not take this client"), cluster_map(local.scheduler_address):
            pass
