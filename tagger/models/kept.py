"""This module lets a loaded model be trained again with what it keeps of its gazetteers and vectors."""

from typing import Any, Self


class Kept(str):
    """In a loaded model's settings, this names a source that it was trained with, and holds what it keeps of that.

    The file itself may be on another machine, and this lets the model be trained again all the same.
    """

    content: Any

    @staticmethod
    def of(name: str, content: Any) -> "Kept":
        kept = Kept(name)
        kept.content = content
        return kept

    def __deepcopy__(self, memo: Any) -> Self:
        return self
