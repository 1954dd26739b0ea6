"""What a trained model can be asked."""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, overload

import numpy as np

from tagger.corpus import Corpus
from tagger.data import pylists
from tagger.data.arrays import Array, batches
from tagger.data.arrow import is_arrow
from tagger.data.prediction import Prediction
from tagger.data.sentences import Sentences, number_documents
from tagger.data.spans import Spans
from tagger.data.stored import Stored
from tagger.data.strings import Strings
from tagger.data.tag_set import TagSet
from tagger.data.tags import Tags
from tagger.decoding.batch import Decoding
from tagger.decoding.constraints import Pins
from tagger.decoding.search import MOST_ALTERNATIVES, Search
from tagger.features.rules.matching import Rules
from tagger.formats.sources import as_corpus
from tagger.models.own_output import gold_for
from tagger.models.trained import Trained
from tagger.models.training.held_out import Hits
from tagger.results import Document, Documents
from tagger.results.documents import texts_and_index
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike
from tagger.runtime.notices import log
from tagger.runtime.settings import Settings
from tagger.runtime.threads import parallel_map, thread_count
from tagger.text import Passage, Tokenisation, split_text, split_texts

Result = TypeVar("Result")
_FEWEST_FOR_A_THREAD = 4096  # tokens


@dataclass(eq=False, kw_only=True)
class Tagger(Settings):
    """A trained model never changes, so threads may share one.

    `sentences` is a list of lists of str, an Arrow array of lists of strings, or a corpus. Every method takes
    `constraints` (for each sentence None, or {token index: a tag or the tags allowed}), `beam` and `beam_width`.
    A list of sentences has document context only with `documents`, an id for each; `context=False` switches it off.
    `rules` are terms and patterns whose matches are pinned: a `tagger.Rules`, or anything that it is made from.
    """

    kind: ClassVar[str]
    if TYPE_CHECKING:
        trained_: Trained = field(init=False)

    @property
    def trained(self) -> Trained:
        try:
            return self.trained_
        except AttributeError:
            raise NotTrainedError(f"this {type(self).__name__} is not trained; call fit, or use tagger.load") from None

    @property
    def tag_set(self) -> TagSet:
        return self.trained.tag_set

    @property
    def labels(self) -> list[str]:
        """The tags that the model gives, span tags as IOB2, in the order of the marginals' columns."""
        return list(self.tag_set.names)

    @property
    def finds_spans(self) -> bool:
        return self.tag_set.has_spans

    @property
    def tokenisation_(self) -> Tokenisation:
        return self.trained.tokenisation

    def all_rules(self, given: Any) -> Rules | None:
        """The rules that hold when these are given."""
        if given is None:
            return None
        if not self.finds_spans:
            raise InputError("rules find entities, and this model tags single words")
        return Rules.of(given)

    def tokenisation_for(self, rules: Rules | None) -> Tokenisation:
        """How to cut raw text, so that the rules see it whole and each match is whole tokens."""
        return self.tokenisation_ if rules is None else replace(self.tokenisation_, matcher=rules)

    def predict(
        self,
        sentences: Any,
        decoder: str = "viterbi",
        *,
        min_confidence: float | None = None,
        beam: float | None = None,
        beam_width: int | None = None,
        constraints: Pins | None = None,
        documents: Any = None,
        context: bool = True,
        rules: Any = None,
    ) -> Any:
        """A tag for each token: lists for lists, and Arrow for Arrow."""
        search = Search(decoder, min_confidence, beam, beam_width, constraints, documents, context, rules)
        if is_arrow(sentences):
            import pyarrow as pa

            parts = self._map(sentences, search, lambda batch: batch.tags().to_arrow())
            return pa.chunked_array(parts) if isinstance(sentences, pa.ChunkedArray) else pa.concat_arrays(parts)
        return Tags.concat(self._map(sentences, search, lambda batch: batch.tags())).to_lists()

    def predict_marginals(self, sentences: Any, **search: Any) -> list[Array]:
        """For each sentence, P(label | sentence) as an array of (tokens, len(labels))."""

        def by_sentence(batch: Decoding) -> list[Array]:
            marginals = batch.marginals()
            return [marginals[first:last] for first, last in pairwise(batch.lattice.offsets.tolist())]

        return list(chain.from_iterable(self._map(sentences, Search(**search), by_sentence)))

    def predict_n_best(self, sentences: Any, n: int, **search: Any) -> list[list[tuple[list[str], float]]]:
        """For each sentence, its `n` likeliest tag sequences, or all there are, each with its probability."""
        found = self.decode(sentences, n_best=n, **search).alternatives
        if found is None:
            raise InputError("ask for at least 1 tag sequence")
        ranked = list(zip(found.tags.to_lists(), found.probabilities.tolist(), strict=True))
        return [ranked[first:last] for first, last in pairwise(found.offsets.tolist())]

    def log_scores(self, sentences: Any, **search: Any) -> Array:
        """Each sentence's log score, summed over its tag sequences. For the textbook HMM it is the log-likelihood."""
        return np.concatenate(self._map(sentences, Search(**search), lambda batch: batch.posterior.log_partition))

    @overload
    def tag(self, text: str, *, lines: str = "auto", **options: Any) -> Document: ...
    @overload
    def tag(self, text: Iterable[str | None], *, lines: str = "auto", **options: Any) -> Documents: ...
    def tag(self, text: Any, *, lines: str = "auto", **options: Any) -> Document | Documents:
        """Tag raw text, cut into tokens as the training corpus was. The options are those of `decode`.

        A list, a pandas Series or an Arrow array of texts gives a `Document` for each.
        """
        texts, index = (None, None) if isinstance(text, str) else texts_and_index(text)
        options["rules"] = self.all_rules(options.get("rules"))
        tokenisation = self.tokenisation_for(options["rules"])
        passage = split_text(text, tokenisation, lines) if texts is None else split_texts(texts, tokenisation, lines)
        self.notice_foreign_text(passage)
        if lines == "sentences":
            options["context"] = False
        prediction = self.decode(passage.sentences, **options)
        return Document(passage, prediction) if texts is None else Documents(passage, prediction, len(texts), index)

    def best_tags(self, sentences: Any, **search: Any) -> Tags:
        """`predict`, as flat arrays."""
        return Tags.concat(self._map(sentences, Search(**search), lambda batch: batch.tags()))

    def decode(
        self, sentences: Any, *, marginals: bool = False, n_best: int = 0, only: slice | None = None, **search: Any
    ) -> Prediction:
        """Tags with their entities, probabilities and confidences, as flat arrays.

        With `only`, the other sentences are just the context of those.
        """
        if not 0 <= n_best <= MOST_ALTERNATIVES:
            raise InputError(f"at most {MOST_ALTERNATIVES:,} best tag sequences can be asked for, not {n_best:,}")
        parts = self._map(sentences, Search(**search), lambda batch: batch.prediction(marginals, n_best), only)
        return Prediction.concat(parts)

    def score(self, X: Any, y: Any = None) -> float:
        """What scikit-learn's searches maximise: entity F1, or accuracy where the tags are not spans."""
        corpus = gold_for(as_corpus(X, y), self.tag_set, self.best_tags)
        return Hits.of(self.best_tags(corpus), corpus).score

    @property
    def classes_(self) -> list[str]:
        return self.labels

    def __sklearn_tags__(self) -> Any:
        """Not a classifier to scikit-learn, which would take each sentence's list of tags for a class."""
        from sklearn import utils

        return utils.Tags(None, utils.TargetTags(required=True), input_tags=utils.InputTags(string=True))

    def describe(self) -> dict[str, Any]:
        return {"kind": self.kind, "settings": self._plain_settings(), **self.trained.describe()}

    def save(self, path: PathLike) -> None:
        self.to_stored().write(path)

    def to_stored(self) -> Stored:
        raise InputError("only a model that seqtagger trained can be saved")

    def digest(self) -> str:
        """The same for two models only if they give the same answers."""
        stored = self.to_stored()
        digest = hashlib.sha256(json.dumps(stored.header, sort_keys=True).encode())
        for name in sorted(stored.arrays):
            digest.update(stored.arrays[name].tobytes())
        return digest.hexdigest()

    def knows_words(self, words: Strings) -> Array | None:
        """Whether each word occurred in training. This and the next two give None where the model cannot tell."""
        return familiarity.knows_words(words) if (familiarity := self.trained.familiarity) else None

    def knows_entities(self, sentences: Sentences, spans: Spans) -> Array | None:
        """Whether each span's tokens were an entity in training."""
        return familiarity.knows_entities(sentences, spans) if (familiarity := self.trained.familiarity) else None

    def knows_sentences(self, sentences: Sentences) -> Array | None:
        return familiarity.knows_sentences(sentences) if (familiarity := self.trained.familiarity) else None

    def notice_foreign_text(self, passage: Passage) -> bool:
        """Warn if the start of a text is not in the model's language, and say whether it is not."""
        familiarity = self.trained.familiarity
        if familiarity and familiarity.is_foreign(passage.sentences, self.trained.scripts):
            log.warning("%s: most words here are foreign to the model, so do not trust its tags.", passage.source)
            return True
        return False

    def _plain_settings(self) -> dict[str, Any]:
        """As JSON values."""
        settings = self.get_params().items()
        return {name: value.item() if isinstance(value, np.generic) else value for name, value in settings}

    def _map(
        self, sentences: Any, search: Search, finish: Callable[[Decoding], Result], only: slice | None = None
    ) -> list[Result]:
        """Decode in batches that fit the cache, each on one thread from Python's objects in to its result out."""
        trained = self.trained
        offsets, documents, take = _batch_reader(sentences, search.documents)
        rules = search.rules = self.all_rules(search.rules)
        search.check(trained.tag_set, len(offsets) - 1)

        def run(rows: slice) -> Result:
            wider = trained.surroundings(offsets, documents, rows, search)
            wanted = slice(rows.start - wider.start, rows.stop - wider.start)
            some = take(wider)
            pins = rules.pins(some, trained.tokenisation) if rules else None
            return finish(trained.decode(some, search, wider.start, wanted, pins))

        first, stop, _ = (only or slice(None)).indices(len(offsets) - 1)
        size, wanted = trained.scorer.batch_tokens, offsets[first : stop + 1] - offsets[first] if only else offsets
        if wanted[-1] > _FEWEST_FOR_A_THREAD:
            size = min(size, max(_FEWEST_FOR_A_THREAD, wanted[-1] // thread_count() + 1))
        parts = [slice(first + rows.start, first + rows.stop) for rows in batches(wanted, size)]
        if len(parts) > 2 and len(parts) > 2 * thread_count():
            trained = replace(trained, scorer=trained.scorer.for_many_batches())
        return [run(parts[0])] if len(parts) == 1 else list(parallel_map(run, parts))


class NotTrainedError(InputError, AttributeError):
    """Also an AttributeError, so that `hasattr(model, "labels")` has an answer."""


def _batch_reader(sentences: Any, ids: Any) -> tuple[Array, Array | None, Callable[[slice], Sentences]]:
    """The offsets, each sentence's document, and a function that converts some of the sentences."""
    if type(sentences) is not list and (isinstance(sentences, Corpus | Sentences) or is_arrow(sentences)):
        whole = Sentences.of(sentences.sentences if isinstance(sentences, Corpus) else sentences, ids)
        return whole.offsets, whole.documents, whole.take
    lists, offsets = pylists.measure(sentences)
    documents = None if ids is None else number_documents(ids, len(lists))

    def take(rows: slice) -> Sentences:
        part = offsets[rows.start : rows.stop + 1] - offsets[rows.start] if len(lists) > 1 else offsets
        tokens = Strings.from_packed(*pylists.flatten(lists[rows], part[-1], rows.start))
        return Sentences(tokens, part, None if documents is None else documents[rows])

    return offsets, documents, take
