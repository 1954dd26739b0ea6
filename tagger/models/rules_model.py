"""Rules alone, as a model."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from tagger.data.arrays import Array
from tagger.data.sentences import Sentences
from tagger.data.tag_set import TagSet
from tagger.decoding.scorer import ChainScorer
from tagger.decoding.states import StateSpace
from tagger.features.rules.matching import Rules
from tagger.models.tagger import Tagger
from tagger.models.trained import Trained
from tagger.runtime.files import PathLike
from tagger.text import Tokenisation


class _NoEntities:
    def scores(self, sentences: Sentences) -> Array:
        return np.zeros((len(sentences.tokens), 1), np.float32)


@dataclass(eq=False, kw_only=True)
class RulesModel(Tagger):
    """This model has only rules, so O means just that none matched. It cuts raw text into words as English is cut."""

    rules: Rules

    kind: ClassVar[str] = "rules"

    def __post_init__(self) -> None:
        tag_set = TagSet.of_types([])
        scorer = ChainScorer(StateSpace(tag_set), _NoEntities())
        self.trained_ = Trained(tag_set=tag_set, scorer=scorer, tokenisation=Tokenisation())

    @property
    def tag_set(self) -> TagSet:
        return self.rules.tag_set

    @property
    def tokenisation_(self) -> Tokenisation:
        return replace(self.trained.tokenisation, matcher=self.rules)

    def all_rules(self, given: Any) -> Rules:
        if given is None:
            return self.rules
        given = Rules.of(given)
        return given if given.rules[: len(self.rules.rules)] == self.rules.rules else Rules(self.rules, given)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"labels": self.labels}

    def digest(self) -> str:
        return self.rules.digest

    def save(self, path: PathLike) -> None:
        self.rules.save(path)

    def _plain_settings(self) -> dict[str, Any]:
        counts = {label: np.zeros(2, int) for label in self.tag_set.types}
        for rule in self.rules.rules:
            counts[rule.label] += len(rule.terms), len(rule.patterns)
        return {label: f"{terms:,} term(s), {patterns:,} pattern(s)" for label, (terms, patterns) in counts.items()}

    def __getstate__(self) -> Rules:
        return self.rules

    def __setstate__(self, rules: Rules) -> None:
        self.rules = rules
        self.__post_init__()
