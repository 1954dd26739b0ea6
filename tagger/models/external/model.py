"""An annotator as a model, which can be used wherever one of ours can."""

import hashlib
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, ClassVar

import numpy as np

from tagger.data.arrays import Array, run_offsets
from tagger.data.sentences import Sentences
from tagger.data.tags import Tags
from tagger.decoding.batch import Decoding
from tagger.decoding.pinned import PinnedDecoding
from tagger.decoding.scorer import ChainScorer
from tagger.decoding.search import Search
from tagger.decoding.states import StateSpace
from tagger.models.external.annotator import Annotator
from tagger.models.external.function import FunctionAnnotator, SpanFunction
from tagger.models.external.names import KINDS, ExternalName
from tagger.models.external.scores import BATCH_TOKENS, ExternalScores
from tagger.models.tagger import Tagger
from tagger.models.trained import Trained

_LONGEST_DOCUMENT = 100_000  # A file's longer documents are read in overlapping parts.


@dataclass(eq=False, kw_only=True)
class ExternalModel(Tagger):
    """This is another library's model on our lattice. Its confidences are its own probabilities, uncalibrated."""

    name: ExternalName
    annotator: Annotator

    kind: ClassVar[str] = "external"

    @staticmethod
    def open(name: ExternalName) -> "ExternalModel":
        with name.importing():
            opener = resolve_name(KINDS[name.prefix].opener)
        return ExternalModel(name=name.absolute(), annotator=opener(name))

    @staticmethod
    def of_function(function: SpanFunction, types: Iterable[str] = ()) -> "ExternalModel":
        name = ExternalName("function", getattr(function, "__name__", type(function).__name__))
        return ExternalModel(name=name, annotator=FunctionAnnotator(function, types))

    def __post_init__(self) -> None:
        source = ExternalScores(self.annotator, self.name)
        scorer = ChainScorer(StateSpace(source.tag_set), source)
        scorer.batch_tokens = min(scorer.batch_tokens, BATCH_TOKENS)
        trained = _DocumentAnnotatorPipeline if self.annotator.reads_documents else _AnnotatorPipeline
        self.trained_ = trained(
            tag_set=source.tag_set, scorer=scorer, tokenisation=self.annotator.tokenisation, annotator=self.annotator
        )
        self._fingerprint = self.annotator.fingerprint or secrets.token_hex()

    def prepared_for(self, sentences: Sentences) -> "ExternalModel":
        """Show the annotator all of the text that it will label, and return a model with its labels after that."""
        labels = list(self.annotator.labels)
        self.annotator.prepare(sentences)
        return self if labels == self.annotator.labels else ExternalModel(name=self.name, annotator=self.annotator)

    def digest(self) -> str:
        """Return a hash of the options and the annotator's fingerprint."""
        return hashlib.sha256(repr([self.name.prefix, self.name.options, self._fingerprint]).encode()).hexdigest()

    def _plain_settings(self) -> dict[str, Any]:
        return {"name": str(self.name)}

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the name, so that another process loads the model for itself."""
        if isinstance(self.annotator, FunctionAnnotator):
            return ExternalModel.of_function, (self.annotator.function, self.annotator.types)
        return ExternalModel.open, (self.name,)


@dataclass(kw_only=True)
class _AnnotatorPipeline(Trained):
    annotator: Annotator

    def decode(
        self,
        sentences: Sentences,
        search: Search,
        first: int = 0,
        wanted: slice | None = None,
        pins: Tags | None = None,
    ) -> Decoding:
        decoding = super().decode(sentences, search, first, wanted, pins)
        wanted = wanted or slice(None)
        if len(sentences.tokens) and not (answered := self.annotator.has_labelled(sentences)[wanted]).all():
            own = decoding.own if isinstance(decoding, PinnedDecoding) else decoding
            own.unlabelled = np.repeat(~answered, np.diff(sentences.offsets)[wanted])
        return decoding


class _DocumentAnnotatorPipeline(_AnnotatorPipeline):
    def reach(self, uses_context: bool) -> int:
        return _LONGEST_DOCUMENT

    def surroundings(self, offsets: Array, documents: Array | None, rows: slice, search: Search) -> slice:
        """Widen a batch to the ends of its first and last documents."""
        if documents is None or rows.start == rows.stop:
            return rows
        bounds = run_offsets(documents)
        first = bounds[np.searchsorted(bounds, rows.start, "right") - 1]
        return slice(int(first), int(bounds[np.searchsorted(bounds, rows.stop)]))
