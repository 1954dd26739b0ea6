"""Cross-validation finds a corpus's likeliest labelling mistakes."""

from dataclasses import replace
from typing import Any

import numpy as np

from tagger.corpus import Corpus
from tagger.corpus.matching import Comparison, Side, spans_of
from tagger.data.arrays import Array, batches, ranges
from tagger.data.tags import Tags
from tagger.evaluation.gold import check_labelled, notice_unlabelled
from tagger.evaluation.mistakes import Mistake, QuotedText, quote_mistakes
from tagger.formats.sources import as_corpus
from tagger.models import HMM, Tagger
from tagger.models.estimator import Estimator
from tagger.models.inputs import CorpusLike, SentencesLike, TagsLike
from tagger.runtime.errors import InputError, option
from tagger.runtime.notices import progress
from tagger.text import infer_tokenisation

_MARGINALS_AT_ONCE = 1 << 24
_MAX_PHRASE_TOKENS = 8
"""Longer ones seldom recur, and are not looked for."""


def audit(
    corpus: CorpusLike | SentencesLike,
    tags: TagsLike | None = None,
    *,
    model: Tagger | None = None,
    folds: int = 5,
    limit: int | None = 100,
) -> list[Mistake]:
    """Return the labels that the rest of the corpus speaks against most. Each one's `confidence` holds that doubt.

    Args:
        corpus: A corpus, anything that `read` takes, or sentences.
        tags: The tags of each sentence, if `corpus` is sentences.
        model: A model whose kind and settings are used in each fold. By default it is an HMM.
        folds: How many parts the corpus is cross-validated in.
        limit: The most rows to return, or None for all.
    """
    if model is not None and not isinstance(model, Estimator):
        raise InputError(f"{option('model')} is trained anew on each fold, so it must be an HMM, a CRF or a NeuralCRF")
    corpus = as_corpus(corpus, tags)
    check_labelled(corpus)
    notice_unlabelled(corpus)
    if min(folds, len(corpus)) < 2:
        raise InputError("cross-validation needs 2 or more folds, and 2 or more sentences", corpus.sources[0])
    suggested, marginals = _cross_validate(corpus, model or HMM(), min(folds, len(corpus)))
    labelled, predicted = (Side(spans_of(each, corpus.tag_set)) for each in (corpus.tags, suggested))
    comparison = Comparison.on_tokens(labelled, predicted, corpus.tags)

    cases = np.flatnonzero(comparison.outcomes)
    starts, ends = (bounds[cases] for bounds in comparison.bounds())
    tokens, offsets = ranges(starts, ends)
    certainty = np.minimum.reduceat(np.where(suggested.ids == corpus.tags.ids, 1, marginals)[tokens], offsets[:-1])
    doubts = np.zeros(len(comparison.outcomes))
    doubts[cases] = certainty * _consistency(corpus, suggested, starts, ends)
    cases = cases[np.argsort(-doubts[cases], kind="stable")[:limit]]
    return quote_mistakes(comparison, QuotedText.of(corpus, infer_tokenisation(corpus.sentences)), cases, doubts)


def _cross_validate(corpus: Corpus, model: Any, folds: int) -> tuple[Tags, Array]:
    """Return each token's tag from a model that has not seen its sentence, and that tag's marginal.

    Sentences are dealt out in turn, so that the rest of a document bears witness to the names in it.
    Each keeps its document's number, so a model sees those of one fold and one document together.
    """
    names = corpus.tags.names
    offsets = corpus.tags.offsets
    ids = np.zeros(offsets[-1], np.int32)
    marginals = np.zeros(offsets[-1])
    fold_of = np.arange(len(corpus)) % folds
    corpus = replace(corpus, texts=None)
    with progress("Cross-validating", folds) as advance:
        for fold in range(folds):
            fitted = type(model)(**model.get_params() | {"calibrate": False})
            fitted = fitted.fit(corpus.take(np.flatnonzero(fold_of != fold)))
            rows = np.flatnonzero(fold_of == fold)
            for batch in batches(corpus.tags.take(rows).offsets, _MARGINALS_AT_ONCE // len(names)):
                prediction = fitted.decode(corpus.sentences.take(rows[batch]), marginals=True)
                tokens, _ = ranges(offsets[rows[batch]], offsets[rows[batch] + 1])
                assert prediction.marginals is not None
                ids[tokens] = prediction.tags.numbered_as(names).ids
                marginals[tokens] = prediction.marginals[np.arange(len(tokens)), prediction.tags.ids]
            advance(1)
    return Tags(names, ids, offsets), marginals


def _consistency(corpus: Corpus, suggested: Tags, starts: Array, ends: Array) -> Array:
    """Return, of the other places where a phrase is tagged in one of the two ways, the share tagged as suggested.

    A model is often sure and wrong about a name that it has not met. This tells those cases from inconsistent labels.
    """
    words = corpus.sentences.tokens.keys()
    as_labelled, as_suggested = np.zeros((2, len(words)), np.int64)
    shares = np.full(len(starts), 0.5)
    for length in range(1, min(_MAX_PHRASE_TOKENS, (ends - starts).max(initial=0)) + 1):
        # Rolling hashes of the phrase that starts at each token, with its tags.
        as_labelled = as_labelled * 1_000_003 + np.roll(words + corpus.tags.ids, 1 - length)
        as_suggested = as_suggested * 1_000_003 + np.roll(words + suggested.ids, 1 - length)
        known = np.sort(as_labelled)
        chosen = np.flatnonzero(ends - starts == length)
        phrases = np.stack([as_suggested[starts[chosen]], as_labelled[starts[chosen]]])
        for_it, against = np.searchsorted(known, phrases, "right") - np.searchsorted(known, phrases)
        shares[chosen] = (for_it + 0.5) / (for_it + against)  # This is add-half smoothing, less the case itself.
    return shares
