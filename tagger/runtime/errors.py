"""The one error that users are meant to see."""

from os import PathLike


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the place, the cause and the remedy."""

    def __init__(self, message: str, source: str | PathLike[str] | None = None, line: int | None = None) -> None:
        place = "" if source is None else f"{source}: " if line is None else f"{source}, line {line}: "
        super().__init__(place + message)
        self.source, self.line = source, line
