"""Every model tags sentences and raw text through these methods."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from numbers import Integral
from typing import TypeVar, overload

import numpy as np

from tagger.corpus.layers import scored_layer
from tagger.data.arrays import Array
from tagger.data.arrow import is_arrow
from tagger.data.prediction import Prediction
from tagger.data.sentences import Sentences
from tagger.data.tag_set import OUTSIDE, TagSet
from tagger.data.tags import Tags
from tagger.decoding.batch import Decoding
from tagger.decoding.constraints import Pins
from tagger.decoding.search import MOST_ALTERNATIVES, Search
from tagger.features.rules.figures import Figures
from tagger.features.rules.ignoring import IgnoreLike, IgnoreList
from tagger.features.rules.matching import Rules
from tagger.formats.sources import as_corpus
from tagger.models.base import BaseModel
from tagger.models.batching import batch_reader, plan_batches
from tagger.models.inputs import (
    ArrowArray,
    CorpusLike,
    DocumentIds,
    RulesLike,
    SentencesLike,
    TagsLike,
    TextsLike,
    texts_and_index,
)
from tagger.models.options import TagOptions, chosen_types
from tagger.models.training.held_out import Hits
from tagger.results import Document, Documents
from tagger.runtime.errors import InputError, option
from tagger.runtime.threads import parallel_map, thread_count
from tagger.text import Passage, Tokenisation, split_text, split_texts

Result = TypeVar("Result")


@dataclass(eq=False, kw_only=True)
class Tagger(BaseModel):
    """A trained model never changes, so threads may share one.

    The methods that take sentences share these parameters.

    Args:
        sentences: A list of lists of str, an Arrow array of lists of strings, or a corpus.
        beam: Drop the states that are more than this far behind a token's best, in log score.
        beam_width: Keep only this many states at each token.
        constraints: For each sentence, None or a dict from a token's index to a tag or to the tags allowed.
        documents: An id for each sentence's document. Without these, a list of sentences has no document context.
        context: Whether a name's other mentions in its document have a say in its type.
        rules: Terms and patterns whose matches are pinned: a `tagger.Rules`, or anything that it is made from.
    """

    def all_rules(self, given: RulesLike | None) -> Rules | None:
        """Return the rules that hold when these are given."""
        if given is None:
            return None
        if not self.finds_spans:
            raise InputError("rules find entities, and this model tags single words")
        return Rules.of(given)

    def tokenisation_for(self, rules: Rules | None) -> Tokenisation:
        """Return how to cut raw text, so that the rules see it whole and each match is whole tokens."""
        rules = Figures.added_to(rules, self.trained.figures)
        return self.tokenisation_ if rules is None else self.tokenisation_.with_matcher(rules)

    def pins(self, sentences: Sentences, rules: Rules | None = None, constraints: Pins | None = None) -> Tags | None:
        """Return the matches of the rules and of the model's grammar, which skips a sentence with constraints."""
        tokenisation = self.trained.tokenisation
        with_figures = Figures.added_to(rules, self.trained.figures)
        pins = with_figures.pins(sentences, tokenisation) if with_figures else None
        if pins is None or (rules is None and not np.count_nonzero(pins.ids)):
            return None
        if with_figures is rules or constraints is None:
            return pins
        is_constrained = np.repeat([bool(each) for each in constraints], np.diff(sentences.offsets))
        own = rules.pins(sentences, tokenisation).numbered_as(pins.names).ids if rules else OUTSIDE
        return replace(pins, ids=np.where(is_constrained, own, pins.ids))

    def tag_set_with(self, rules: Rules | None) -> TagSet:
        """Return the tags that the model gives together with these rules."""
        return self.tag_set if rules is None else self.tag_set.including(rules.tag_set.names)

    def predict(
        self,
        sentences: SentencesLike,
        decoder: str = "viterbi",
        *,
        min_confidence: float | None = None,
        beam: float | None = None,
        beam_width: int | None = None,
        constraints: Pins | None = None,
        documents: DocumentIds | None = None,
        context: bool = True,
        rules: RulesLike | None = None,
    ) -> list[list[str]] | ArrowArray:
        """Return a tag for each token: lists for lists, and Arrow for Arrow. The class describes the other parameters.

        Args:
            decoder: "viterbi" gives the likeliest sequence, and "marginal" the most tokens right on average.
            min_confidence: Give the entities whose confidence is above this, even if the best path lacks them.
        """
        search = Search(decoder, min_confidence, beam, beam_width, constraints, documents, context)
        if is_arrow(sentences):
            import pyarrow as pa

            parts = self._map(sentences, search, rules, lambda batch: batch.tags().to_arrow())
            return pa.chunked_array(parts) if isinstance(sentences, pa.ChunkedArray) else pa.concat_arrays(parts)
        return Tags.concat(self._map(sentences, search, rules, lambda batch: batch.tags())).to_lists()

    def predict_marginals(
        self,
        sentences: SentencesLike,
        *,
        beam: float | None = None,
        beam_width: int | None = None,
        constraints: Pins | None = None,
        documents: DocumentIds | None = None,
        context: bool = True,
        rules: RulesLike | None = None,
    ) -> list[Array]:
        """Return P(label | sentence) for each sentence, as (tokens, labels). The class describes the parameters."""

        def by_sentence(batch: Decoding) -> list[Array]:
            marginals = batch.marginals()
            return [marginals[first:last] for first, last in pairwise(batch.lattice.offsets.tolist())]

        search = Search(beam=beam, beam_width=beam_width, constraints=constraints, documents=documents, context=context)
        return list(chain.from_iterable(self._map(sentences, search, rules, by_sentence)))

    def predict_n_best(
        self,
        sentences: SentencesLike,
        n: int,
        *,
        beam: float | None = None,
        beam_width: int | None = None,
        constraints: Pins | None = None,
        documents: DocumentIds | None = None,
        context: bool = True,
        rules: RulesLike | None = None,
    ) -> list[list[tuple[list[str], float]]]:
        """Return each sentence's `n` likeliest tag sequences, or all there are, each with its probability.

        The class describes the other parameters.
        """
        search = Search(beam=beam, beam_width=beam_width, constraints=constraints, documents=documents, context=context)
        found = self._prediction(sentences, search, rules, n_best=n).alternatives
        if found is None:
            raise InputError("ask for at least 1 tag sequence")
        ranked = list(zip(found.tags.to_lists(), found.probabilities.tolist(), strict=True))
        return [ranked[first:last] for first, last in pairwise(found.offsets.tolist())]

    def log_scores(
        self,
        sentences: SentencesLike,
        *,
        beam: float | None = None,
        beam_width: int | None = None,
        constraints: Pins | None = None,
        documents: DocumentIds | None = None,
        context: bool = True,
        rules: RulesLike | None = None,
    ) -> Array:
        """Return each sentence's log partition function, which for the textbook HMM is its log-likelihood.

        The class describes the parameters.
        """
        search = Search(beam=beam, beam_width=beam_width, constraints=constraints, documents=documents, context=context)
        return np.concatenate(self._map(sentences, search, rules, lambda batch: batch.posterior.log_partition))

    def decode(
        self,
        sentences: SentencesLike,
        *,
        decoder: str = "viterbi",
        min_confidence: float | None = None,
        beam: float | None = None,
        beam_width: int | None = None,
        constraints: Pins | None = None,
        documents: DocumentIds | None = None,
        context: bool = True,
        rules: RulesLike | None = None,
        marginals: bool = False,
        n_best: int = 0,
    ) -> Prediction:
        """Return tags with their entities, probabilities and confidences, as flat arrays.

        The parameters are those of `predict`, with `marginals` and `n_best` as in `tag`.
        """
        search = Search(decoder, min_confidence, beam, beam_width, constraints, documents, context)
        return self._prediction(sentences, search, rules, marginals, n_best)

    def best_tags(self, sentences: SentencesLike) -> Tags:
        """Return the tags that `predict` gives `sentences` by default, as flat arrays."""
        return Tags.concat(self._map(sentences, Search(), None, lambda batch: batch.tags()))

    @overload
    def tag(  # type: ignore[overload-overlap]  # A str is also an iterable of str.
        self,
        text: str,
        *,
        lines: str = "auto",
        types: str | Iterable[str] | None = None,
        ignore: IgnoreLike | None = None,
        rules: RulesLike | None = None,
        context: bool = True,
        decoder: str = "viterbi",
        min_confidence: float | None = None,
        beam: float | None = None,
        beam_width: int | None = None,
        constraints: Pins | None = None,
        marginals: bool = False,
        n_best: int = 0,
        day_first: bool | None = None,
    ) -> Document: ...
    @overload
    def tag(
        self,
        text: TextsLike,
        *,
        lines: str = "auto",
        types: str | Iterable[str] | None = None,
        ignore: IgnoreLike | None = None,
        rules: RulesLike | None = None,
        context: bool = True,
        decoder: str = "viterbi",
        min_confidence: float | None = None,
        beam: float | None = None,
        beam_width: int | None = None,
        constraints: Pins | None = None,
        marginals: bool = False,
        n_best: int = 0,
        day_first: bool | None = None,
    ) -> Documents: ...
    def tag(
        self,
        text: str | TextsLike,
        *,
        lines: str = "auto",
        types: str | Iterable[str] | None = None,
        ignore: IgnoreLike | None = None,
        rules: RulesLike | None = None,
        context: bool = True,
        decoder: str = "viterbi",
        min_confidence: float | None = None,
        beam: float | None = None,
        beam_width: int | None = None,
        constraints: Pins | None = None,
        marginals: bool = False,
        n_best: int = 0,
        day_first: bool | None = None,
    ) -> Document | Documents:
        """Tag raw text, which is cut into tokens as the training corpus was.

        Args:
            text: A str gives a `Document`. A list, a pandas Series or an Arrow array of texts gives one for each.
            lines: "sentences" if each line stands alone, "wrapped" if lines only wrap paragraphs, or "auto".
            types: The only types of entity to keep, as a list or as "A,B".
            ignore: Terms that are never entities, or the path of a file that lists them.
            rules: Terms and patterns whose matches are pinned: a `tagger.Rules`, or anything that it is made from.
            context: Whether a name's other mentions in its text have a say in its type.
            decoder: "viterbi" gives the likeliest sequence, and "marginal" the most tokens right on average.
            min_confidence: Give the entities whose confidence is above this, even if the best path lacks them.
            beam: Drop the states that are more than this far behind a token's best, in log score.
            beam_width: Keep only this many states at each token.
            constraints: For each sentence, None or a dict from a token's index to a tag or to the tags allowed.
            marginals: Whether `prediction.marginals` holds each token's distribution over the tags.
            n_best: How many of each sentence's likeliest tag sequences `prediction.alternatives` holds.
            day_first: Whether 04/05/2024 is in May. By default, the other dates of its text decide.
        """
        options = TagOptions(
            lines=lines,
            types=types,
            ignore=None if ignore is None else IgnoreList.of(ignore),
            rules=self.all_rules(rules),
            context=context,
            decoder=decoder,
            min_confidence=min_confidence,
            beam=beam,
            beam_width=beam_width,
            constraints=constraints,
            marginals=marginals,
            n_best=n_best,
            day_first=day_first,
        )
        options = self.checked_options(options)
        tokenisation = self.tokenisation_for(options.rules)
        if isinstance(text, str):
            texts, index, passage = None, None, split_text(text, tokenisation, lines)
        else:
            texts, index = texts_and_index(text)
            passage = split_texts(texts, tokenisation, lines)
        self.notice_foreign_text(passage)
        prediction = self.tag_passage(passage, options)
        whole = Document(passage, prediction, day_first)
        return whole if texts is None else Documents(whole, len(texts), index)

    def checked_options(self, options: TagOptions) -> TagOptions:
        """Return `options` with the model's own rules and its spelling of the types. Refuse those that do not apply."""
        for name in () if self.finds_spans else ("ignore", "min_confidence", "day_first"):
            if getattr(options, name) is not None:
                raise InputError(f"{option(name)} chooses among entities, and this model tags single words")
        if options.day_first not in (None, True, False):
            raise InputError(f"{option('day_first')} is True, False or None, not {options.day_first!r}")
        self._check_n_best(options.n_best)
        rules = self.all_rules(options.rules)
        if options.types is None and rules is options.rules:
            return options
        return replace(options, rules=rules, types=chosen_types(options.types, self.tag_set_with(rules)))

    def tag_passage(
        self, passage: Passage, options: TagOptions, within: Sentences | None = None, first: int = 0
    ) -> Prediction:
        """Tag a `passage` by checked `options`. It may lie `within` more sentences, its context, from `first` on."""
        sentences = passage.sentences if within is None else within
        only = None if within is None else slice(first, first + len(passage.sentences))
        search = options.search()
        prediction = self._prediction(sentences, search, options.rules, options.marginals, options.n_best, only)
        return options.filtered(prediction, passage.words, self.trained.tokenisation.spaced)

    def score(self, X: CorpusLike | SentencesLike, y: TagsLike | None = None) -> float:
        """Return entity F1, or else accuracy, on a corpus `X`, or on sentences `X` and their tags `y`.

        This is what scikit-learn's searches maximise.
        """
        corpus = scored_layer(as_corpus(X, y), self.tag_set)
        return Hits.of(self.best_tags(corpus), corpus).score

    def _check_n_best(self, n_best: int) -> None:
        if not (isinstance(n_best, Integral) and 0 <= n_best <= MOST_ALTERNATIVES):
            raise InputError(f"ask for a whole number of tag sequences, at most {MOST_ALTERNATIVES:,}, not {n_best!r}")

    def _prediction(
        self,
        sentences: SentencesLike,
        search: Search,
        rules: RulesLike | None,
        marginals: bool = False,
        n_best: int = 0,
        only: slice | None = None,
    ) -> Prediction:
        self._check_n_best(n_best)
        parts = self._map(sentences, search, rules, lambda batch: batch.prediction(marginals, n_best), only)
        return Prediction.concat(parts)

    def _map(
        self,
        sentences: SentencesLike,
        search: Search,
        given_rules: RulesLike | None,
        finish: Callable[[Decoding], Result],
        only: slice | None = None,
    ) -> list[Result]:
        """Decode in batches that fit the cache, each on one thread from Python's objects in to its result out.

        With `only`, the other sentences are just the context of those.
        """
        trained = self.trained
        offsets, documents, take = batch_reader(sentences, search.documents)
        rules = self.all_rules(given_rules)
        search.check(trained.tag_set, len(offsets) - 1)

        def run(rows: slice) -> Result:
            wider = trained.surroundings(offsets, documents, rows, search)
            wanted = slice(rows.start - wider.start, rows.stop - wider.start)
            batch = take(wider)
            pins = self.pins(batch, rules, None if search.constraints is None else search.constraints[wider])
            return finish(trained.decode(batch, search, wider.start, wanted, pins))

        parts = plan_batches(offsets, documents, only, trained.scorer.batch_tokens)
        if len(parts) > 2 and len(parts) > 2 * thread_count():
            trained = replace(trained, scorer=trained.scorer.for_many_batches())
        return [run(parts[0])] if len(parts) == 1 else list(parallel_map(run, parts))
