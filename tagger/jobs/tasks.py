"""The tasks of many sources run as one stream, in which a source that fails loses only its own results."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any, NoReturn

from tagger.jobs.sources import Failures
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike
from tagger.runtime.spool import held

Task = Callable[[], Any]


def run_tasks(
    sources: Sequence[PathLike],
    tasks_of: Callable[[PathLike], Iterable[Task]],
    failures: Failures,
    run: Callable[..., Iterable[Any]],
    hold: bool,
) -> Iterator[Any]:
    """Yield the result of each source's tasks, in order. `run` works as `map` does, and may read ahead.

    With `hold`, a source's results wait until it has ended, so that none are yielded if it fails.
    """
    for number, outcomes in groupby(run(_attempt, _numbered_tasks(sources, tasks_of)), itemgetter(0)):
        with failures.skipping(sources[number]):
            results = (_raise(result) if isinstance(result, Exception) else result for _, result in outcomes)
            yield from held(results) if hold else results


def _numbered_tasks(
    sources: Sequence[PathLike], tasks_of: Callable[[PathLike], Iterable[Task]]
) -> Iterator[tuple[int, Task]]:
    """Yield each task with its source's number. An error in reading becomes that source's last task."""
    for number, source in enumerate(sources):
        try:
            yield from ((number, task) for task in tasks_of(source))
        except (InputError, OSError) as error:
            yield number, partial(_raise, error)


def _attempt(numbered: tuple[int, Task]) -> tuple[int, Any]:
    """Return an error as a result, since raising it would end the pool's work on the later sources."""
    number, task = numbered
    try:
        return number, task()
    except (InputError, OSError) as error:
        return number, error


def _raise(error: Exception) -> NoReturn:
    raise error
