"""This module scores the tags that any system wrote, or that any model gives."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from tagger.corpus import Corpus
from tagger.corpus.corpus import format_names
from tagger.corpus.layers import gold_and_predicted, lone_file_layers, scored_layer
from tagger.corpus.matching import Comparison, Side, spans_of
from tagger.corpus.origin import Origin
from tagger.corpus.spellings import spelling_key
from tagger.data.sentences import Sentences
from tagger.data.tags import Tags
from tagger.evaluation.gold import check_independence, check_labelled, check_strict, notice_unlabelled
from tagger.evaluation.metrics import accuracy, seqeval_scores
from tagger.evaluation.mistakes import QuotedText
from tagger.evaluation.result import Evaluation
from tagger.evaluation.statistics import paired_p_value
from tagger.formats.sources import as_corpus
from tagger.models import Tagger, is_model
from tagger.models.external.function import SpanFunction
from tagger.models.inputs import CorpusLike, TagsLike
from tagger.models.loading import as_model, prepared_for_scoring
from tagger.models.options import chosen_types
from tagger.runtime.errors import InputError, option
from tagger.runtime.notices import log
from tagger.text import infer_tokenisation

_SIGNIFICANCE_LEVEL = 0.05


def score(
    gold: CorpusLike | TagsLike,
    *predicted: CorpusLike | TagsLike | Tagger | SpanFunction,
    types: str | Iterable[str] | None = None,
    strict: bool = False,
) -> list[Evaluation]:
    """Score each system, and test each against the first.

    Args:
        gold: A corpus, anything that `read` takes, or a list of tags for each sentence. If it is the lone argument,
            it holds the predicted tags too, in its last column, as for conlleval.
        predicted: Each system's tags, given as `gold` is, or a model, or anything that `load` takes.
        types: The only types of entity to score, as a list or as "A,B".
        strict: Whether the headline leaves out entities whose tags are ill-formed.
    """
    gold = _corpus(gold, None, "the gold tags")
    systems: list[Corpus] = []
    models = [*map(_model, predicted)]  # All are loaded before any spends minutes.
    models = [model and prepared_for_scoring(model, gold) for model in models]
    for number, (data, model) in enumerate(zip(predicted, models, strict=True), 1):
        if model is None:
            system = _corpus(data, gold, f"system {number}")
        else:
            gold = gold if systems else scored_layer(gold, model.tag_set)
            name = data if isinstance(data, str | os.PathLike) else getattr(model, "name", f"system {number}")
            system = _predictions_of(model, gold, str(name))
        _check_aligned(gold, system)
        gold, system = gold_and_predicted(gold, system, may_change_gold=not systems)
        systems.append(system)
    if not predicted:
        gold, *systems = lone_file_layers(gold)
    check_labelled(gold)
    check_strict(strict, gold)
    notice_unlabelled(gold)
    types = chosen_types(types, gold.tag_set, *(system.tag_set for system in systems))
    for model, system in zip(models, systems, strict=False):
        if model and types is None:
            _notice_other_types(model, system.sources[0], gold)
    text = QuotedText.of(gold, infer_tokenisation(gold.sentences))
    results = [_score_one(text, system, types, strict) for system in systems]
    for model, result in zip(models, results, strict=False):
        if model:
            check_independence(model, str(result.file), gold, result.accuracy)
    for result in results[1:]:
        result.p_value = paired_p_value(results[0].sentence_counts, result.sentence_counts)
        result.verdict = _verdict(results[0], result, result.p_value)
    return results


def _corpus(data: Any, gold: Corpus | None, name: str) -> Corpus:
    if not isinstance(data, list | tuple):
        return as_corpus(data, default_split="test")
    # Bare tags have no words, so the gold ones stand in.
    words = Sentences.of([["_"] * len(row) for row in data]) if gold is None else gold.sentences
    corpus = Corpus.of(words, data)
    corpus.origins[0].name = name
    return corpus


def _model(data: Any) -> Tagger | None:
    is_named = isinstance(data, str | os.PathLike) and is_model(data)
    return as_model(data) if is_named or isinstance(data, Tagger) or callable(data) else None


def _predictions_of(model: Tagger, gold: Corpus, name: str) -> Corpus:
    tags = model.prepared_for(gold.sentences).best_tags(gold)
    return Corpus.from_written(gold.sentences, tags, Origin(name, "lists"), gold.lines)


def _notice_other_types(model: Tagger, name: str, gold: Corpus) -> None:
    own = {spelling_key(each, has_spans=True): each for each in model.tag_set.types}
    labelled = {spelling_key(each, has_spans=True) for each in gold.tag_set.types}
    if extra := [each for key, each in own.items() if key not in labelled]:
        remedy = f"choose the types to score with {option('types')}"
        log.warning(f"{name} also finds {format_names(extra)}, which count as mistakes here; {remedy}.")


def _check_aligned(gold: Corpus, system: Corpus) -> None:
    ours, theirs = gold.sentences, system.sentences
    common = min(len(ours.tokens), len(theirs.tokens))
    differs = ours.tokens.keys()[:common] != theirs.tokens.keys()[:common]
    if np.array_equal(ours.offsets, theirs.offsets):
        for first in np.flatnonzero(differs)[:1]:
            file, line = system.place(first)
            example = f"{theirs.tokens[first][:40]!r} for {ours.tokens[first][:40]!r}"
            log.warning(
                f"{file}: scored by position, though tokens are spelled otherwise than in {gold.sources[0]}: "
                f"{differs.sum():,}, the first on line {line} ({example})."
            )
        return
    shared = min(len(ours), len(theirs)) + 1
    sentence = int(np.argmax(np.append(ours.offsets[:shared] != theirs.offsets[:shared], True))) - 1
    stop = min(ours.offsets[min(sentence + 1, len(ours))], theirs.offsets[min(sentence + 1, len(theirs))])
    # Stray spellings are no cause, but a sentence that mostly differs has slipped, though its length is right.
    while sentence and 2 * (before := differs[ours.offsets[sentence - 1] : ours.offsets[sentence]]).sum() > len(before):
        sentence -= 1
    start = ours.offsets[sentence]
    first = start + int(np.argmax(np.append(differs[start:stop], True)))
    (here, file, line), (there, gold_file, gold_line) = (
        _describe_token(corpus, first, first == stop > start) for corpus in (system, gold)
    )
    raise InputError(f"does not line up: here is {here}, where {gold_file}, line {gold_line} has {there}", file, line)


def _describe_token(corpus: Corpus, token: int, inside_sentence: bool) -> tuple[str, str, int]:
    tokens = corpus.sentences.tokens
    if not len(tokens):
        return "nothing", corpus.sources[0], 1
    if token == len(tokens):
        return "the last token", *corpus.place(token - 1)
    if inside_sentence and token in corpus.sentences.offsets:
        return "the end of a sentence", *corpus.place(token - 1)
    return repr(tokens[token][:40]), *corpus.place(token)


def _score_one(text: QuotedText, system: Corpus, types: list[str] | None, strict: bool) -> Evaluation:
    gold = text.corpus

    def compare(gold_tags: Tags, system_tags: Tags) -> Comparison:
        ours, theirs = (Side(spans_of(tags, gold.tag_set)).of_types(types) for tags in (gold_tags, system_tags))
        return Comparison.on_tokens(ours, theirs, gold_tags)

    token_accuracy = accuracy(gold.tags, system.tags, types)
    default = compare(gold.tags, system.tags)
    if not gold.tag_set.has_spans:
        result = Evaluation(default, text, token_accuracy)
    else:
        well_formed, invalid = system.strict(gold.scheme)
        unrepaired = compare(gold.strict()[0], well_formed)
        result = Evaluation(unrepaired if strict else default, text, token_accuracy, strict=strict)
        other = seqeval_scores(default if strict else unrepaired)[0].f1
        result.default_f1 = other if strict else result.f1
        result.strict_f1 = result.f1 if strict else other
        result.invalid_tags = invalid
    result.types = types
    result.file = system.sources[0]
    return result


def _verdict(first: Evaluation, other: Evaluation, p_value: float) -> str:
    name = first.headline[0]
    gap = first.headline[1] - other.headline[1]
    if not gap:
        return f"{other.file} and {first.file} have the same {name}."
    ahead, behind = (first, other) if gap > 0 else (other, first)
    chance = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
    judgement = "significant" if p_value < _SIGNIFICANCE_LEVEL else "not significant: it could be chance"
    return f"{ahead.file} leads {behind.file} by {100 * abs(gap):.2f} points of {name}. That is {judgement} ({chance})."
