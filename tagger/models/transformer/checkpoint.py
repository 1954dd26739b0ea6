"""The state of an unfinished run, kept in the user's cache so that the same command resumes it."""

import secrets
import shutil
from contextlib import suppress
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from tagger.runtime.long_jobs import private_folder
from tagger.runtime.notices import log

_FILE = "state.safetensors"


class Checkpoint:
    """A checkpoint that is damaged or cannot be written counts as absent."""

    def __init__(self, key: str) -> None:
        """`key` is a hash of everything that the run depends on."""
        self._folder: Path | None = None
        try:
            self._folder = private_folder("checkpoints", key)
        except OSError as error:
            log.warning("A stopped run cannot be resumed (%s); set NUMBA_CACHE_DIR to a folder of yours.", error)

    def read(self) -> dict[str, torch.Tensor]:
        with suppress(OSError, SafetensorError):
            return load_file(self._folder / _FILE) if self._folder else {}
        return {}

    def write(self, tensors: dict[str, torch.Tensor]) -> bool:
        """Replace the checkpoint, and return whether that worked."""
        if self._folder is None:
            return False
        partial = self._folder / f"{secrets.token_hex(6)}.partial"
        try:
            save_file(tensors, partial)
            partial.replace(self._folder / _FILE)
        except (OSError, SafetensorError) as error:
            log.warning("The state of training could not be kept (%s).", error)
            return False
        finally:
            partial.unlink(missing_ok=True)
        return True

    def remove(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
