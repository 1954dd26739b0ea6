"""This module adds the grammar of dates, times and amounts to a user's rules, for the models that ask for it."""

from functools import lru_cache

import numpy as np

from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.features.rules.matching import Rules
from tagger.features.rules.reading import Rule
from tagger.values.grammar import find_figures


class Figures(Rules):
    """The grammar's matches are those of rules without patterns, and yield to any match of the user's own rules."""

    def __init__(self, labels: tuple[str, ...], own: Rules | None) -> None:
        """`labels` are the model's names for the grammar's `FIGURE_TYPES`, with "O" for one that it has dropped."""
        self._labels = labels
        self._own = own
        first = len(own.rules) if own else 0
        kept = [label for label in labels if label != "O"]
        self._rule_numbers = {kind: first + kept.index(label) for kind, label in enumerate(labels) if label in kept}
        own_labels = [rule.label for rule in own.rules] if own else []
        self._compile([Rule(label, [], [], None) for label in own_labels + kept])
        self._has_patterns = True
        self.digest = f"{labels} {own and own.digest}"

    @staticmethod
    def added_to(own: Rules | None, labels: tuple[str, ...]) -> Rules | None:
        """Return the user's rules with the grammar, or as they are if the model has no `labels` for its types."""
        return _figures(labels, own) if labels.count("O") < len(labels) else own

    def __reduce__(self) -> tuple[object, ...]:
        return Figures, (self._labels, self._own)

    def candidates(self, texts: Strings, tokens: Strings | None = None) -> Array:
        assert tokens is not None
        numbers = self._rule_numbers
        matches = [(start, end, numbers[kind]) for start, end, kind in find_figures(texts, tokens) if kind in numbers]
        found = np.array(matches, np.int64).reshape(-1, 3).T
        if self._own is None:
            return found
        own = self._own.candidates(texts, tokens)
        overlaps = np.searchsorted(np.sort(own[0]), found[1]) - np.searchsorted(np.sort(own[1]), found[0], "right")
        return np.hstack([own, found[:, overlaps == 0]])


_figures = lru_cache(4)(Figures)
