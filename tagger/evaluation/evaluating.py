"""This module scores a model on a labelled corpus."""

from collections.abc import Iterable

from tagger.corpus.layers import scored_layer
from tagger.corpus.matching import Comparison, Side, spans_of, token_spans
from tagger.data.arrays import Array
from tagger.data.sentences import Sentences
from tagger.data.spans import Spans
from tagger.evaluation.gold import check_independence, check_labelled, check_strict, notice_unlabelled
from tagger.evaluation.metrics import accuracy, only_types
from tagger.evaluation.mistakes import QuotedText
from tagger.evaluation.raw import Alignment
from tagger.evaluation.result import Evaluation
from tagger.formats.base.listing import scored_spans
from tagger.formats.sources import as_corpus
from tagger.models import Tagger
from tagger.models.external.function import SpanFunction
from tagger.models.inputs import CorpusLike, RulesLike, SentencesLike, TagsLike
from tagger.models.loading import as_model, prepared_for_scoring
from tagger.models.options import chosen_types
from tagger.runtime.files import PathLike


def evaluate(
    model: Tagger | PathLike | SpanFunction,
    corpus: CorpusLike | SentencesLike,
    tags: TagsLike | None = None,
    *,
    types: str | Iterable[str] | None = None,
    rules: RulesLike | None = None,
    context: bool = True,
    decoder: str = "viterbi",
    strict: bool = False,
    raw: bool = False,
    min_confidence: float | None = None,
    beam: float | None = None,
    beam_width: int | None = None,
) -> Evaluation:
    """Score a model against gold tags.

    Args:
        model: A model, or anything that `load` takes.
        corpus: A corpus, anything that `read` takes, or sentences.
        tags: The gold tags of each sentence, if `corpus` is sentences.
        types: The only types of entity to score, as a list or as "A,B".
        rules: Terms and patterns whose matches are pinned, as in `Tagger.tag`.
        context: Whether a name's other mentions in its document have a say in its type.
        decoder: "viterbi" or "marginal", as in `Tagger.tag`.
        strict: Whether to leave out gold entities whose tags are ill-formed.
        raw: Whether the model cuts the text into tokens and sentences itself.
        min_confidence: Predict the entities whose confidence is above this.
        beam: Drop the states that are more than this far behind a token's best, in log score.
        beam_width: Keep only this many states at each token.
    """
    model = as_model(model)
    corpus = as_corpus(corpus, tags, default_split="test")
    check_labelled(corpus)
    model = prepared_for_scoring(model, corpus)
    rules = model.all_rules(rules)
    tag_set = model.tag_set_with(rules)
    corpus = scored_layer(corpus, tag_set)
    check_strict(strict, corpus)
    notice_unlabelled(corpus)
    types = chosen_types(types, corpus.tag_set, tag_set)
    alignment = Alignment(corpus, model.tokenisation_for(rules)) if raw else None
    sentences = alignment.passage.sentences if alignment else corpus.sentences
    model = model.prepared_for(sentences)
    prediction = model.decode(
        sentences,
        rules=rules,
        context=context,
        decoder=decoder,
        min_confidence=min_confidence,
        beam=beam,
        beam_width=beam_width,
    )

    gold_spans = spans_of(corpus.strict()[0] if strict else corpus.tags, tag_set)
    gold = _side(model, corpus.sentences, gold_spans).of_types(types)
    predicted = _side(model, sentences, scored_spans(prediction), prediction.confidences).of_types(types)
    if alignment is None:
        comparison = Comparison.on_tokens(gold, predicted, corpus.tags)
        text = QuotedText.of(corpus, model.tokenisation_)
        result = Evaluation(comparison, text, accuracy(corpus.tags, prediction.tags, types), strict=strict)
    else:
        ours, theirs = (Side(token_spans(only_types(each, types))) for each in (corpus.tags, prediction.tags))
        by_token = alignment.compare(ours, theirs)
        cut_and_tagged = float(by_token.found.sum() / max(len(by_token.found), 1))
        result = Evaluation(alignment.compare(gold, predicted), alignment.text, cut_and_tagged, strict=strict, raw=True)
        result.token_f1 = alignment.token_f1()
        result.sentence_f1 = alignment.sentence_f1()
    result.note_types(tag_set, types)
    result.trained_share = check_independence(model, "the model", corpus, result.accuracy)
    return result


def _side(model: Tagger, sentences: Sentences, spans: Spans, confidences: Array | None = None) -> Side:
    if (familiarity := model.trained.familiarity) is None:
        return Side(spans, None, confidences)
    if model.tag_set.has_spans:
        return Side(spans, familiarity.knows_entities(sentences, spans), confidences)
    return Side(spans, familiarity.knows_words(sentences.tokens)[spans.starts], confidences)
