"""What a loaded model keeps of its gazetteers and vectors."""

from typing import Any, Self


class Kept(str):
    """In a loaded model's settings, the name of something that it was trained with, and what the model keeps of it.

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
