"""This module lets a loaded model be trained again with what it keeps of its gazetteers and vectors."""

from typing import Any, Self


class StoredSource(str):
    """In a loaded model's settings, this names a source that it was trained with, and holds what it keeps of that.

    The file itself may be on another machine, and this lets the model be trained again all the same.
    """

    content: Any

    @staticmethod
    def of(name: str, content: Any) -> "StoredSource":
        source = StoredSource(name)
        source.content = content
        return source

    def __deepcopy__(self, memo: Any) -> Self:
        return self
