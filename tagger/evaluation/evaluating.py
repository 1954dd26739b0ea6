"""Scoring a model on a labelled corpus."""

from collections.abc import Iterable
from typing import Any

from tagger.corpus import Corpus
from tagger.corpus.matching import Comparison, Side, spans_of, token_spans
from tagger.data.prediction import Prediction
from tagger.data.sentences import Sentences
from tagger.data.spans import Spans
from tagger.evaluation.gold import check_labelled, chosen_types, notice_unlabelled
from tagger.evaluation.metrics import accuracy, only_types
from tagger.evaluation.mistakes import QuotedText
from tagger.evaluation.raw import Overlay
from tagger.evaluation.result import Evaluation
from tagger.formats.base.listing import scored_spans
from tagger.formats.sources import as_corpus
from tagger.models import Tagger
from tagger.models.own_output import gold_for, notice_full_agreement
from tagger.runtime.notices import log


def evaluate(
    model: Tagger,
    corpus: Any,
    tags: Any = None,
    *,
    types: str | Iterable[str] | None = None,
    decoder: str = "viterbi",
    strict: bool = False,
    raw: bool = False,
    min_confidence: float | None = None,
    beam: float | None = None,
    beam_width: int | None = None,
) -> Evaluation:
    """Score a model on a corpus, on anything that `read` takes, or on sentences with their `tags`.

    `types` are the only types of entity to score.
    `strict` leaves out gold entities whose tags are ill-formed. `raw` has the model cut the text itself.
    """
    corpus = as_corpus(corpus, tags, default_split="test")
    check_labelled(corpus)
    corpus = gold_for(corpus, model.tag_set, model.best_tags)
    notice_unlabelled(corpus)
    types = chosen_types(types, corpus.tag_set, model.tag_set)
    overlay = Overlay(corpus, model.tokenisation_) if raw else None
    sentences = overlay.passage.sentences if overlay else corpus.sentences
    prediction = model.decode(
        sentences, decoder=decoder, min_confidence=min_confidence, beam=beam, beam_width=beam_width
    )

    gold_spans = spans_of(corpus.strict()[0] if strict else corpus.tags, model.tag_set)
    gold = _side(model, corpus.sentences, gold_spans).of_types(types)
    predicted = _predicted_side(model, sentences, prediction).of_types(types)
    if overlay is None:
        comparison = Comparison.on_tokens(gold, predicted, corpus.tags)
        text = QuotedText.of(corpus, model.tokenisation_)
        result = Evaluation(comparison, text, accuracy(corpus.tags, prediction.tags, types), strict=strict)
    else:
        ours, theirs = (Side(token_spans(only_types(each, types))) for each in (corpus.tags, prediction.tags))
        by_token = overlay.compare(ours, theirs)
        cut_and_tagged = float(by_token.found.sum() / max(len(by_token.found), 1))
        result = Evaluation(overlay.compare(gold, predicted), overlay.text, cut_and_tagged, strict=strict, raw=True)
        result.token_f1 = overlay.token_f1()
        result.sentence_f1 = overlay.sentence_f1()
    result.note_types(model.tag_set, types)
    _check_independence(result, model, corpus)
    return result


def _check_independence(result: Evaluation, model: Tagger, corpus: Corpus) -> None:
    """Say so where a score may owe more to the corpus's history than to the model."""
    if (known := model.knows_sentences(corpus.sentences)) is not None:
        result.trained_share = float(known.mean())
    if result.overlaps_training:
        log.warning(
            f"{corpus.sources[0]}: the model was trained on {result.trained_share:.0%} of these sentences, "
            "so it will score lower on new text."
        )
    else:
        notice_full_agreement(corpus, result.accuracy)


def _side(model: Tagger, sentences: Sentences, spans: Spans) -> Side:
    if model.tag_set.has_spans:
        return Side(spans, model.knows_entities(sentences, spans))
    known = model.knows_words(sentences.tokens)
    return Side(spans, None if known is None else known[spans.starts])


def _predicted_side(model: Tagger, sentences: Sentences, prediction: Prediction) -> Side:
    side = _side(model, sentences, scored_spans(prediction))
    side.confidences = prediction.confidences
    return side
