"""This module numbers the labels that a corpus or a model uses."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

OUTSIDE = 0
"""This is the label of O in a set of span tags."""


@dataclass(frozen=True)
class TagSet:
    """A *label* is a tag's place in `names`, and a *type id* is an entity type's place in `types`.

    Span tags are IOB2, in the order O, then B and I of each type. The static methods take numbers or arrays of them.
    """

    names: tuple[str, ...]
    has_spans: bool

    @staticmethod
    def of_types(types: Iterable[str]) -> "TagSet":
        return TagSet(("O", *(f"{prefix}-{name}" for name in types for prefix in "BI")), has_spans=True)

    @staticmethod
    def of_iob2(names: Iterable[str]) -> "TagSet":
        """Return the whole set, with its types sorted, of which these IOB2 tags are a part."""
        return TagSet.of_types(sorted({name[2:] for name in names if name != "O"}))

    @staticmethod
    def of_token_tags(names: Iterable[str]) -> "TagSet":
        """Return a set of tags that each stand for one token, as parts of speech do."""
        return TagSet(tuple(sorted(set(names))), has_spans=False)

    def including(self, names: Iterable[str]) -> "TagSet":
        """Return the set with more tags of the same sort, in the standard order."""
        return _standard((*self.names, *names), self.has_spans)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def types(self) -> list[str]:
        """Return the entity types. Tags that are not spans have none."""
        return [name[2:] for name in self.names[1::2]] if self.has_spans else []

    @property
    def metric(self) -> str:
        """Return the name of the score by which such tags are judged."""
        return "F1" if self.has_spans else "accuracy"

    @staticmethod
    def begin(type_id: Any) -> Any:
        return 2 * type_id + 1

    @staticmethod
    def inside(type_id: Any) -> Any:
        return 2 * type_id + 2

    @staticmethod
    def type_of(label: Any) -> Any:
        """Return the label's type id, or -1 for O and for an unlabelled token."""
        return (label - 1) // 2

    @staticmethod
    def is_begin(label: Any) -> Any:
        return (label > OUTSIDE) & (label % 2 == 1)

    @staticmethod
    def is_inside(label: Any) -> Any:
        return (label > OUTSIDE) & (label % 2 == 0)


@lru_cache(64)
def _standard(names: tuple[str, ...], has_spans: bool) -> TagSet:
    return TagSet.of_iob2(names) if has_spans else TagSet.of_token_tags(names)
