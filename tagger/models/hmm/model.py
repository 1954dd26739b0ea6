from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Self, cast

import numpy as np

from tagger.choices import Smoothing
from tagger.corpus import Corpus
from tagger.data.arrays import batches
from tagger.data.sentences import Sentences
from tagger.data.stored import Stored, require
from tagger.data.strings import Strings
from tagger.data.tag_set import TagSet
from tagger.data.tags import Tags
from tagger.decoding.states import Encoding, StateSpace
from tagger.formats.unlabelled import read_unlabelled
from tagger.models.estimator import Estimator
from tagger.models.hmm import tables
from tagger.models.hmm.baum_welch import SHARD_TOKENS, BaumWelch, Map
from tagger.models.hmm.constants import SmoothingConstants
from tagger.models.hmm.counts import ANY_WORD, Counts, SparseCounts, total
from tagger.models.hmm.online import Online
from tagger.models.hmm.scorer import CountScorer
from tagger.models.inputs import CorpusLike, DevLike, SentencesLike, TagsLike
from tagger.models.training.held_out import HeldOut, choose_held_out
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike
from tagger.runtime.threads import parallel_map


@dataclass(eq=False, kw_only=True)
class HMM(Estimator):
    """This is a hidden Markov model, trained by counting."""

    smoothing: str = "interpolated"
    """The other choice is "add-k", the textbook model: it has tags as states, and one score for all unknown words."""
    k: float = 0.1
    order: int = 1
    own_words: int = 300
    """So many of the commonest words get states of their own."""

    kind: ClassVar[str] = "hmm"

    def fit(
        self,
        X: CorpusLike | SentencesLike,
        y: TagsLike | None = None,
        *,
        dev: DevLike | None = None,
        unlabeled: PathLike | SentencesLike | None = None,
        encoding: str | None = None,
        run: Map | None = None,
    ) -> Self:
        """Train on a corpus `X`, or on sentences `X` and their tags `y`.

        `unlabeled` is more text to learn from by Baum-Welch: sentences, or a file in `encoding`. `dev` chooses among
        the iterations and calibrates the confidences. `run` is a `map` that shares out shards, as a cluster's does.
        """
        self._check_settings()
        data = self._data(X, y, dev)
        corpus, constants = data.corpus, SmoothingConstants.for_tags(data.corpus.tag_set)
        counts = self._count(corpus, run)
        if unlabeled is not None:
            text = read_unlabelled(unlabeled, data.tokenisation, encoding)
            counts = BaumWelch(text, self._k, constants, run or parallel_map).improve(counts, corpus, data.dev)
        scorer, held_out = CountScorer(counts, self._k, constants), None
        if data.dev:
            held_out = HeldOut.of(scorer, corpus.tag_set, data.dev)
        elif self.calibrate:
            held_out = self._hold_out_part(scorer, corpus)
        return self._finish(data, scorer, counts.words, held_out)

    def _hold_out_part(self, scorer: CountScorer, corpus: Corpus) -> HeldOut:
        """Score a part of the corpus with the counts of the rest."""
        # Fewer tokens do without spans, where each is a prediction. The textbook model is slow with many tags.
        tag_set = corpus.tag_set
        enough = 24_000 if tag_set.has_spans else max(300, 10**6 // len(tag_set) ** 2) if self._k else 6000
        if aside := corpus.take(choose_held_out(corpus, most_tokens=enough)):
            scorer = CountScorer(
                scorer.counts.without(aside.sentences, aside.tags), self._k, scorer.constants, cached=False
            )
        return HeldOut.of(scorer, tag_set, aside)

    def online(self, lag: int = 0) -> Online:
        """Tag tokens as they arrive: `push` each one, and `finish` each sentence."""
        return Online(cast(CountScorer, self.trained.scorer), lag)

    def start_table(self) -> dict[str, float]:
        """Return P(a sentence starts with the tag) for each tag.

        With add-k smoothing the three tables are the model. Otherwise they are its training counts as shares.
        """
        return tables.start_table(*self._counts_and_k())

    def transition_table(self) -> tables.ByTag:
        """Return a table in which `table[tag][next]` is P(next | tag), where `next` is a tag or "<end>"."""
        return tables.transition_table(*self._counts_and_k())

    def emission_table(self, words: Iterable[str] | None = None) -> tables.ByTag:
        """Return a table in which `table[tag][word]` is P(word | tag).

        It has these words, or by default all the training words and "<unknown>".
        """
        return tables.emission_table(*self._counts_and_k(), words)

    def _counts_and_k(self) -> tuple[Counts, float]:
        scorer = cast(CountScorer, self.trained.scorer)
        return scorer.counts, scorer.k

    def _count(self, corpus: Corpus, run: Map | None) -> Counts:
        subtags = self._subtags(corpus.tag_set)
        if run is None:
            return Counts.of(corpus.sentences, corpus.tags, subtags, self.order, self._own_words)
        parts = batches(corpus.sentences.offsets, SHARD_TOKENS)
        shards = [(corpus.sentences.take(rows), corpus.tags.take(rows)) for rows in parts]
        counts = total(run(partial(_count_shard, subtags, self.order), shards))
        return counts.with_own_words(counts.commonest(self._own_words))

    def _check_settings(self) -> None:
        if self.smoothing not in tuple(Smoothing):
            raise InputError(f"smoothing is 'interpolated' or 'add-k', not {self.smoothing!r}")
        if not 1e-9 <= self.k <= 1e9:
            raise InputError(f"k must be from 1e-9 to 1e9, so that every sentence has a path; {self.k} is not")
        if self.order not in (1, 2) or (self.order == 2 and self._k):
            raise InputError("the order is 1 or, with interpolated smoothing, 2")
        if self.own_words < 0:
            raise InputError("own_words cannot be negative")

    @property
    def _k(self) -> float | None:
        return float(self.k) if self.smoothing == "add-k" else None

    @property
    def _own_words(self) -> int:
        return 0 if self._k else self.own_words

    def _subtags(self, tag_set: TagSet) -> StateSpace:
        return StateSpace(tag_set, Encoding.PLAIN if self._k else Encoding.NEIGHBOURS)

    def _store_scorer(self, stored: Stored) -> None:
        scorer = cast(CountScorer, self.trained.scorer)
        stored.header.update(
            k=scorer.k, detail=int(scorer.counts.subtags.encoding), smoothing=scorer.constants.to_header()
        )
        parts = scorer.counts.emissions, scorer.counts.transitions, scorer.counts.trigrams
        for name, (fields, counts) in zip(("emissions", "steps", "trigrams"), parts, strict=True):
            stored.arrays.update({name: np.ascontiguousarray(fields), f"{name}_counts": counts})

    def _restore_scorer(self, stored: Stored, tag_set: TagSet, words: Strings) -> CountScorer:
        subtags = StateSpace(tag_set, Encoding(stored.header["detail"]))

        def read_counts(name: str, *limits: range) -> SparseCounts:
            fields = stored.array(name, np.int32, len(limits), None)
            counts = stored.array(f"{name}_counts", np.float64, fields.shape[1])
            inside = all(
                ((field >= limit.start) & (field < limit.stop)).all()
                for field, limit in zip(fields, limits, strict=True)
            )
            require(inside and ((counts > 1e-12) & (counts < 1e15)).all(), name)  # Scores are computed in float32.
            return SparseCounts(fields, counts)

        word, subtag, subtag_or_boundary = range(ANY_WORD, len(words)), range(len(subtags)), range(len(subtags) + 1)
        emissions = read_counts("emissions", word[1:], subtag)
        transitions = read_counts("steps", word, subtag_or_boundary, word, subtag_or_boundary)
        trigrams = read_counts("trigrams", subtag_or_boundary, subtag, subtag_or_boundary)
        valid, (before, middle, after) = subtags.allowed_transitions, trigrams.fields
        require(valid[transitions.fields[1], transitions.fields[3]].all(), "steps")
        require((transitions.fields[::2][transitions.fields[1::2] == len(subtags)] == ANY_WORD).all(), "steps")
        require((valid[before, middle] & valid[middle, after]).all(), "trigrams")
        require(stored.header["k"] == 0 or 1e-9 <= stored.header["k"] <= 1e9, "settings")
        constants = SmoothingConstants.from_header(stored.header["smoothing"])
        return CountScorer(Counts(subtags, words, emissions, transitions, trigrams), stored.header["k"], constants)


def _count_shard(subtags: StateSpace, order: int, shard: tuple[Sentences, Tags]) -> Counts:
    return Counts.of(*shard, subtags, order)
