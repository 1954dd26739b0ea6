"""This module defines the one error that users are meant to see."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the place, the cause and the remedy."""

    def __init__(self, message: str, source: str | PathLike[str] | None = None, line: int | None = None) -> None:
        place = "" if source is None else f"{source}: " if line is None else f"{source}, line {line}: "
        super().__init__(place + message)
        self.source = source
        self.line = line


def option(name: str, value: str | None = None) -> str:
    """Return a setting as a message names it: `tag_column=`, which the command respells as `--tag-column`."""
    return f"`{name}={'' if value is None else repr(value)}`"


@contextmanager
def option_known_as(name: str, other_name: str) -> Iterator[None]:
    """Let errors name the option that the user has, where the block passes its value on as `name`."""
    try:
        yield
    except InputError as error:
        error.args = (str(error).replace(f"`{name}=", f"`{other_name}="),)
        raise


def as_flags(message: str) -> str:
    """Return a message with its `option`s spelled as the command takes them."""

    def flag(match: re.Match[str]) -> str:
        return f"--{match[1].replace('_', '-')} {match[2] or ''}".rstrip()

    return re.sub(r"`([a-z_]+)=(?:'([^'`]*)')?`", flag, message)
