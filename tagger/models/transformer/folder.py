"""A fine-tuned transformer's folder: Hugging Face's own files, and one of ours with all that is not the network."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tagger.data.stored import Stored
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike
from tagger.runtime.long_jobs import deferring_interrupts

OUR_FILE = "seqtagger.npz"


def is_transformer(folder: PathLike) -> bool:
    return (Path(folder) / OUR_FILE).is_file()


def check_folder(output: PathLike) -> None:
    """Refuse a place to save in, unless it is new, empty, or holds only the files of an earlier transformer."""
    path = Path(output)
    if not path.absolute().parent.is_dir():
        raise InputError(f"there is no folder {path.parent}", output)
    if not path.exists():
        return
    if not path.is_dir():
        raise InputError("this is a file, and a transformer is saved as a folder; choose another name", output)
    if path.samefile(Path.cwd()):
        raise InputError("this is the working folder; name a new one", output)
    replaceable = set()
    with suppress(Exception):  # However the list is damaged, no file is then known to be ours.
        replaceable = set(Stored.read(path / OUR_FILE).header["files"])
    for name in sorted({each.name for each in path.iterdir()} - replaceable):
        raise InputError(f"this folder holds {name}, which saving would remove; choose another name", output)


@contextmanager
def atomic_folder(output: PathLike) -> Iterator[Path]:
    """Yield an empty folder that takes the name `output` only once the block has ended without an error."""
    check_folder(output)
    path = Path(output).resolve()
    partial, earlier = (path.with_name(f".{secrets.token_hex(6)}.{suffix}") for suffix in ("partial", "earlier"))
    partial.mkdir()
    try:
        yield partial
        with deferring_interrupts():
            if path.exists():
                shutil.copymode(path, partial)
                path.rename(earlier)
            partial.rename(path)
    finally:
        if earlier.exists() and not path.exists():
            earlier.rename(path)
        shutil.rmtree(partial, ignore_errors=True)
        shutil.rmtree(earlier, ignore_errors=True)
