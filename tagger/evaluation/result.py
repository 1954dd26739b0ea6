"""An `Evaluation` holds all that is known about one system's answers on one corpus."""

from typing import Any

import numpy as np

from tagger.corpus.matching import CaseOutcome, Comparison
from tagger.data.tag_set import TagSet
from tagger.evaluation import statistics
from tagger.evaluation.gold import MUCH_OVERLAP
from tagger.evaluation.metrics import Scores, counted_scores, seqeval_scores
from tagger.evaluation.mistakes import Mistake, QuotedText, case_confidences, quote_mistakes
from tagger.runtime.errors import InputError

ERRORS = [outcome.name for outcome in CaseOutcome if outcome]
_PLAIN_VALUES = (
    *("file", "accuracy", "precision", "recall", "f1", "interval", "p_value", "verdict", "calibration_error", "strict"),
    *("default_f1", "strict_f1", "invalid_tags", "token_f1", "sentence_f1", "sentences", "tokens", "errors"),
    *("types", "model_only_types", "corpus_only_types", "shared_types", "shared_f1", "trained_share"),
)


class Evaluation:
    """Scores are fractions from 0 to 1. What does not apply, such as `f1` for parts of speech, is None."""

    # These hold for entities, and for any tags from raw text.
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    # These are the types that were asked for.
    types: list[str] | None = None
    # `evaluate` sets these where the model's types and the corpus's differ.
    model_only_types: list[str] | None = None
    corpus_only_types: list[str] | None = None
    shared_types: list[str] | None = None
    shared_f1: float | None = None
    # `evaluate` sets this for a model that records its sentences.
    trained_share: float | None = None
    # These hold for raw text only.
    token_f1: float | None = None
    sentence_f1: float | None = None
    # `score` sets these. The last two hold from the second system on, against the first.
    file: str | None = None
    default_f1: float | None = None
    strict_f1: float | None = None
    invalid_tags: int | None = None
    p_value: float | None = None
    verdict: str | None = None

    def __init__(
        self, comparison: Comparison, text: QuotedText, accuracy: float, *, strict: bool = False, raw: bool = False
    ) -> None:
        self._comparison = comparison
        self._text = text
        corpus = text.corpus
        self.sources = corpus.sources
        self.sentences = len(corpus)
        self.tokens = len(corpus.sentences.tokens)
        self.of_entities = corpus.tag_set.has_spans
        self.accuracy = accuracy
        self.strict = strict

        self.overall, self.by_type = (seqeval_scores if self.of_entities else counted_scores)(comparison)
        if self.of_entities or raw:
            self.precision, self.recall, self.f1 = self.overall[:3]
        self.sentence_counts = comparison.by_sentence()
        self.interval = statistics.bootstrap_interval(self.sentence_counts)
        """This is the 95% interval of `headline`."""

        outcomes = np.bincount(comparison.outcomes, minlength=len(CaseOutcome)).tolist()
        self.errors = {kind: outcomes[CaseOutcome[kind]] for kind in ERRORS}
        self.confusion = comparison.confusion()

        self.seen: Scores | None = None
        """These scores are for the entities that training had, or for the known words."""
        self.unseen: Scores | None = None
        if comparison.gold.seen is not None and comparison.predicted.seen is not None:
            seen = comparison.predicted.seen.copy()
            seen[comparison.right] = comparison.gold.seen[comparison.found]  # In raw text their tokens may differ.
            self.unseen, self.seen = (Scores.of(*row) for row in comparison.counts(comparison.gold.seen, seen, 2))

        confidences = comparison.predicted.confidences
        self.reliability = [] if confidences is None else statistics.reliability(confidences, comparison.right)
        self.calibration_error = None if confidences is None else statistics.calibration_error(self.reliability)

    def note_types(self, model: TagSet, chosen: list[str] | None) -> None:
        """Record how the model's types differ from the corpus's, among the chosen ones."""
        self.types = chosen
        of_model = set(model.types)
        of_corpus = set(self._text.corpus.tag_set.types)
        if chosen is not None:
            of_model &= set(chosen)
            of_corpus &= set(chosen)
        if of_model == of_corpus:
            return
        self.model_only_types = sorted(of_model - of_corpus)
        self.corpus_only_types = sorted(of_corpus - of_model)
        self.shared_types = sorted(of_model & of_corpus)
        if self.shared_types:
            is_shared = np.isin(self._comparison.types, self.shared_types)
            self.shared_f1 = Scores.of(*self._comparison.by_type()[is_shared].sum(axis=0)).f1

    @property
    def overlaps_training(self) -> bool:
        """Return whether the model was trained on so many of the sentences that the scores flatter it."""
        return (self.trained_share or 0) >= MUCH_OVERLAP

    @property
    def headline(self) -> tuple[str, float]:
        """Return the name and value of the figure that the interval and the paired test are about."""
        if self.f1 is None:
            return "accuracy", self.accuracy
        return "strict " * self.strict + ("F1" if self.token_f1 is None else "end-to-end F1"), self.f1

    def mistakes(self, limit: int | None = 10, kind: str | None = None) -> list[Mistake]:
        """Return up to `limit` mistakes, of one `kind` or of all: the most confident first, then in corpus order."""
        if kind is not None and kind not in ERRORS:
            raise InputError(f"there is no kind of mistake {kind!r}; choose from {', '.join(ERRORS)}")
        outcomes = self._comparison.outcomes
        confidences = case_confidences(self._comparison)
        cases = np.flatnonzero(outcomes if kind is None else outcomes == CaseOutcome[kind])
        cases = cases[np.argsort(-confidences[cases], kind="stable")[:limit]]
        return quote_mistakes(self._comparison, self._text, cases, confidences)

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        values = {name: getattr(self, name) for name in _PLAIN_VALUES}
        values["by_type"] = {name: scores._asdict() for name, scores in self.by_type.items()}
        if self.seen and self.unseen:
            values |= {"seen": self.seen._asdict(), "unseen": self.unseen._asdict()}
            if not self.of_entities:
                values |= {"known_accuracy": self.seen.recall, "unknown_accuracy": self.unseen.recall}
        values["confusion"] = [cell._asdict() | {"count": count} for cell, count in self.confusion.items()]
        values["reliability"] = [each._asdict() for each in self.reliability] or None
        values["mistakes"] = [mistake.to_dict() for mistake in self.mistakes()]
        return {name: value for name, value in values.items() if value is not None}

    def __repr__(self) -> str:
        name, value = self.headline
        figures = [
            f"{name} {value:.2%}" + (" (95% interval {:.2%} to {:.2%})".format(*self.interval) if self.interval else "")
        ]
        if self.f1 is not None:
            figures += [f"precision {self.precision:.2%}", f"recall {self.recall:.2%}", f"accuracy {self.accuracy:.2%}"]
        if self.shared_f1 is not None:
            figures.append(f"F1 on the shared types {self.shared_f1:.2%}")
        return f"<Evaluation{f' of {self.file}' if self.file else ''}: {', '.join(figures)}>"
