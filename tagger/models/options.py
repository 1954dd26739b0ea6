"""Python, the command and spaCy share these options for tagging raw text."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from tagger.corpus.corpus import format_names
from tagger.corpus.spellings import to_known
from tagger.data import render
from tagger.data.arrays import Array, ranges
from tagger.data.prediction import Prediction
from tagger.data.sentences import Sentences
from tagger.data.spans import Spans
from tagger.data.strings import Strings
from tagger.data.tag_set import OUTSIDE, TagSet
from tagger.decoding.constraints import Pins
from tagger.decoding.search import Search
from tagger.features.rules.ignoring import IgnoreList
from tagger.features.rules.matching import Rules
from tagger.runtime.errors import InputError, option


@dataclass(kw_only=True)
class TagOptions:
    """`Tagger.tag` describes each of these, and `Tagger.checked_options` fits them to a model."""

    lines: str = "auto"
    types: str | Iterable[str] | None = None
    ignore: IgnoreList | None = None
    rules: Rules | None = None
    context: bool = True
    decoder: str = "viterbi"
    min_confidence: float | None = None
    beam: float | None = None
    beam_width: int | None = None
    constraints: Pins | None = None
    marginals: bool = False
    n_best: int = 0
    day_first: bool | None = None

    @property
    def lines_stand_alone(self) -> bool:
        return self.lines == "sentences"

    @property
    def uses_context(self) -> bool:
        return self.context and not self.lines_stand_alone

    def search(self) -> Search:
        beams = self.beam, self.beam_width
        return Search(self.decoder, self.min_confidence, *beams, self.constraints, context=self.uses_context)

    def settings(self) -> dict[str, object]:
        """Return the options as JSON values."""
        return vars(self) | {"ignore": self.ignore and self.ignore.digest, "rules": self.rules and self.rules.digest}

    def filtered(self, prediction: Prediction, words: Sentences, spaced: bool) -> Prediction:
        """Return a prediction for `words` with O in place of the entities that `types` or `ignore` leaves out."""
        spans = prediction.spans
        if spans is None or (self.types is None and self.ignore is None):
            return prediction
        is_kept = np.ones(len(spans.starts), bool)
        if self.types is not None:
            is_kept &= np.isin(spans.types, list(self.types))[spans.type_ids]
        if self.ignore is not None and len(spans.starts):
            is_kept &= ~_is_ignored(self.ignore, words, spans, spaced)
        ids = prediction.tags.ids.copy()
        ids[ranges(spans.starts[~is_kept], spans.ends[~is_kept])[0]] = OUTSIDE
        return replace(
            prediction,
            tags=replace(prediction.tags, ids=ids),
            spans=spans.take(is_kept),
            probabilities=prediction.probabilities[is_kept],
            confidences=prediction.confidences[is_kept],
        )


def _is_ignored(ignore: IgnoreList, words: Sentences, spans: Spans, spaced: bool) -> Array:
    """Match the terms in the tokens, which hold none of the source's markup or invisible characters."""
    joined = render.join(words.tokens, " " if spaced else "")
    ends = joined.ends - spaced
    edges = np.unique(words.offsets)
    sentences = Strings(joined.data, joined.starts[edges[:-1]], ends[edges[1:] - 1])
    return ignore.covers(sentences, joined.starts[spans.starts], ends[spans.ends - 1])


def chosen_types(types: str | Iterable[str] | None, first: TagSet, *others: TagSet) -> list[str] | None:
    """Return the types that the user named, as a list or as "A,B", in the spelling of the tag sets."""
    if types is None:
        return None
    if not first.has_spans:
        raise InputError(f"{option('types')} chooses among types of entity, but these tags are not spans")
    known = sorted({name for tag_set in (first, *others) for name in tag_set.types})
    named = {name.strip() for name in (types.split(",") if isinstance(types, str) else types)} - {""}
    spelled = to_known(named - set(known), known, has_spans=True)
    chosen = sorted({spelled.get(name, name) for name in named})
    unknown = [name for name in chosen if name not in known]
    if unknown or not chosen:
        cause = f"there is no type {unknown[0]!r}" if unknown else f"{option('types')} names no type"
        raise InputError(f"{cause}; the types are {format_names(known, 100)}")
    return chosen
