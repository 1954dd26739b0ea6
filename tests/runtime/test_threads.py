from itertools import count, islice

import pytest

from tagger.runtime.errors import InputError
from tagger.runtime.threads import parallel_map, thread_count


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setenv("TAGGER_THREADS", "2")


def test_an_endless_stream_is_mapped_in_order_and_only_a_little_ahead():
    numbers = count()
    assert list(islice(parallel_map(str, numbers), 50)) == list(map(str, range(50)))
    assert next(numbers) < 60


def test_a_map_inside_a_map_does_not_wait_for_itself():
    assert list(parallel_map(lambda n: sum(parallel_map(abs, range(n))), range(6))) == [0, 0, 1, 3, 6, 10]


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(parallel_map(lambda n: 1 / n, [2, 1, 0]))


@pytest.mark.parametrize("setting", ["0", "-1", "two"])
def test_a_bad_thread_count(setting, monkeypatch):
    monkeypatch.setenv("TAGGER_THREADS", setting)
    with pytest.raises(InputError, match="TAGGER_THREADS"):
        thread_count()
