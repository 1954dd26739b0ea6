"""This module renames a model's types or tags, as in `en-ner+PER=PERSON+MISC=O`."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from tagger.corpus.corpus import format_names
from tagger.data.arrays import Array
from tagger.data.sentences import Sentences
from tagger.data.stored import Stored
from tagger.data.tag_set import TagSet
from tagger.decoding.scorer import Scorer
from tagger.features.rules.matching import Rules
from tagger.lattice import Lattice, Transitions
from tagger.models.rules_model import RulesModel
from tagger.models.tagger import Tagger
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike


def split_new_names(model: PathLike) -> tuple[PathLike, dict[str, str]]:
    """Return a model's name without the `+OLD=NEW` parts at its end, and those parts. A file's own name stays whole."""
    new_names: dict[str, str] = {}
    while "+" in str(model) and not Path(model).exists():
        rest, _, last = str(model).rpartition("+")
        old, _, new = last.partition("=")
        if not (old and new):
            break
        new_names.setdefault(old, new)
        model = rest
    return model, new_names


def renamed(model: Tagger, new_names: dict[str, str]) -> Tagger:
    """Return the model with these types, or tags, renamed. Types that share a name merge, and one named O goes."""
    known = model.tag_set.types if model.finds_spans else model.labels
    for old in sorted(new_names.keys() - set(known)):
        raise InputError(f"there is no {old!r} to rename; the model has {format_names(known, 100)}")
    if isinstance(model, RulesModel):
        rules = [rule._replace(label=new_names.get(rule.label, rule.label)) for rule in model.rules.rules]
        return RulesModel(rules=Rules([rule for rule in rules if rule.label != "O"]))
    return RenamedModel(original=model, new_names=new_names)


@dataclass(eq=False, kw_only=True)
class RenamedModel(Tagger):
    """The original's states get new labels, so the best path stays, and merged labels sum their probabilities."""

    original: Tagger
    new_names: dict[str, str]

    kind: ClassVar[str] = "renamed"

    def __post_init__(self) -> None:
        trained = self.original.trained
        names = [*map(self._new_tag, trained.tag_set.names)]
        tag_set = TagSet((), trained.tag_set.has_spans).including(names)
        new_labels = np.array([tag_set.names.index(name) for name in names], np.int32)
        scorer = _RelabelledScorer(trained.scorer, _relabelled(trained.scorer.transitions, new_labels))
        figures = tuple(self.new_names.get(name, name) for name in trained.figures)
        self.trained_ = replace(trained, tag_set=tag_set, scorer=scorer, figures=figures)

    def _new_tag(self, tag: str) -> str:
        if not self.original.finds_spans:
            return self.new_names.get(tag, tag)
        name = self.new_names.get(tag[2:], tag[2:])
        return "O" if name == "O" else tag[:2] + name

    def _check_n_best(self, n_best: int) -> None:
        if n_best and len(self.tag_set) < len(self.original.tag_set):  # Several paths would spell one tag sequence.
            raise InputError("the best tag sequences cannot be ranked once +OLD=NEW has merged or dropped a label")
        super()._check_n_best(n_best)

    def describe(self) -> dict[str, Any]:
        return self.original.describe() | {"labels": self.labels}

    def digest(self) -> str:
        return hashlib.sha256(repr([self.original.digest(), sorted(self.new_names.items())]).encode()).hexdigest()

    def to_stored(self) -> Stored:
        raise InputError("a model cannot be saved under +OLD=NEW; save the original, and rename it when you load it")

    def __getstate__(self) -> tuple[Tagger, dict[str, str]]:
        return self.original, self.new_names

    def __setstate__(self, state: tuple[Tagger, dict[str, str]]) -> None:
        self.original, self.new_names = state
        self.__post_init__()


def _relabelled(transitions: Transitions, new_labels: Array) -> Transitions:
    """Return the transitions with each state's label replaced by its entry in `new_labels`, (old labels,)."""
    start, matrix, end = transitions.log
    result = Transitions(start, matrix[:, : transitions.size], end, new_labels[transitions.labels])
    result.band = transitions.band
    # Mentions in a document still vote by their old types, so that renaming one type changes no other.
    result.coarse_tags = transitions.coarse_tags
    result.is_inside = transitions.is_inside
    return result


class _RelabelledScorer:
    def __init__(self, scorer: Scorer, transitions: Transitions) -> None:
        self._scorer = scorer
        self.transitions = transitions
        self.batch_tokens = scorer.batch_tokens

    def lattice(self, sentences: Sentences, opened: Array | None = None, outside: Array | None = None) -> Lattice:
        return self._scorer.lattice(sentences, opened, outside)

    def for_many_batches(self) -> "_RelabelledScorer":
        return _RelabelledScorer(self._scorer.for_many_batches(), self.transitions)
