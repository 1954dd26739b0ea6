"""Calls to the hub, which are retried while it is busy and whose failures are explained."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

import datasets
import huggingface_hub as hf
from huggingface_hub import errors

from tagger.runtime.errors import InputError

T = TypeVar("T")

PAUSES = (1, 3)  # seconds before each further try
_BUSY = (408, 429, 500, 502, 503, 504)
_NO_ANSWER = {"TransportError", "ConnectionError", "TimeoutError", "LocalEntryNotFoundError"}
"""These errors are matched by name, since the client's HTTP library differs between its versions."""


class Unreachable(InputError):
    """The hub gave no answer, or asked to be tried later."""


class Unloadable(InputError):
    """The hub answered, but the libraries could not use what it holds."""


class NoSuchRevision(InputError):
    """The repository lacks the branch or commit."""


def call_hub(call: Callable[[], T], source: str, offline: bool = False) -> T:
    """Return the result of a call to `datasets` or to the hub's client, or raise an error that names the cause."""
    pauses = list(PAUSES)
    while True:
        try:
            with _library_settings(offline):
                return call()
        except (InputError, MemoryError):
            raise
        except Exception as error:  # the libraries pass on whatever their parsers and their HTTP client raise
            if not pauses or _status(error) not in _BUSY:
                raise _explain(error, source) from None
        time.sleep(pauses.pop(0))


def download(repo: str, commit: str, file: str, offline: bool = False) -> Path:
    """Return a file's path in the hub's cache. One that is there already needs no connection."""
    call = partial(hf.hf_hub_download, repo, file, repo_type="dataset", revision=commit, local_files_only=offline)
    return Path(call_hub(call, f"hf:{repo}"))


@contextmanager
def _library_settings(offline: bool) -> Iterator[None]:
    """Silence `datasets`, and keep it from calling its download counter, which it does even for local files."""
    settings = {"HF_UPDATE_DOWNLOAD_COUNTS": False, "HF_HUB_OFFLINE": offline or datasets.config.HF_HUB_OFFLINE}
    with ExitStack() as undo:
        for name, value in settings.items():  # the variables of the same names are read only on import
            undo.callback(setattr, datasets.config, name, getattr(datasets.config, name))
            setattr(datasets.config, name, value)
        undo.callback(datasets.logging.set_verbosity, datasets.logging.get_verbosity())
        datasets.logging.set_verbosity(datasets.logging.CRITICAL)
        if not datasets.are_progress_bars_disabled():
            undo.callback(datasets.enable_progress_bars)
            datasets.disable_progress_bars()
        yield


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _status(error: Exception) -> int | None:
    responses = (getattr(cause, "response", None) for cause in _causes(error))
    return next((response.status_code for response in responses if response is not None), None)


def _explain(error: Exception, source: str) -> InputError:
    causes = list(_causes(error))
    status = _status(error)
    detail = str(causes[-1]).strip().partition("\n")[0][:200] or type(causes[-1]).__name__
    if any(isinstance(cause, errors.RevisionNotFoundError) for cause in causes):
        return NoSuchRevision(detail, source)
    if any(isinstance(cause, errors.GatedRepoError) for cause in causes):
        return InputError("this data set is gated; accept its terms on the hub, and set HF_TOKEN", source)
    if any(isinstance(cause, errors.RepositoryNotFoundError) for cause in causes):
        return InputError("the hub has no such data set, or it is private (then set a valid HF_TOKEN)", source)
    if status in (401, 403):
        return InputError(f"the hub refuses the access token (HTTP {status}); correct or unset HF_TOKEN", source)
    if status in _BUSY:
        state = "limits the rate of requests" if status == 429 else "is out of order"
        return Unreachable(f"the hub {state} (HTTP {status}); try again later", source)
    if any(kind.__name__ in _NO_ANSWER for cause in causes for kind in type(cause).__mro__):
        return Unreachable(f"this is not in the cache and cannot be fetched from the hub ({detail})", source)
    return Unloadable(f"the datasets library cannot load this ({detail})", source)
