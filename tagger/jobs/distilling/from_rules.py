"""Making a student's examples from the matches of rules, whose O means only that nothing matched.

A few sentences for each different match teach what such entities look like, and hold few of those that the rules miss.
Their other words may be entities too, and the terms that the text lacks are put in the places of those that it has.
With gold sentences, a model of those says where else entities may be, and the student decides where it is unsure
(partial labels: Tsuboi et al. 2008).
"""

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array, row_of, run_offsets
from tagger.data.sentences import Sentences
from tagger.data.spans import Spans
from tagger.data.strings import Strings
from tagger.data.tag_set import OUTSIDE, TagSet
from tagger.data.tags import Tags
from tagger.features.rules.atoms import Atoms
from tagger.jobs.distilling.examples import SOFTENING, SoftCorpus, with_gold
from tagger.jobs.distilling.labelling import Labelled
from tagger.models import CRF, Tagger
from tagger.models.rules_model import RulesModel
from tagger.text import Tokenisation, split_text

DROPOUT = 0.5
"""It is higher than usual, since a student that leans on the terms' own words finds nothing else."""

_MENTIONS, _MENTIONS_WITH_GOLD = 2, 3
_MOST_ABSENT_TERMS = 10_000  # of a rule
_FIRST_DOUBT, _SECOND_DOUBT = (0.6, 0.97), (0.5, 0.8)
"""A token is left to the student if its probability of O lies between these."""
_LEAST_CONFIDENCE = 0.25
_UNMATCHED_BEGIN, _UNMATCHED_INSIDE = 0.3, 0.15
"""Without gold sentences, B and I suit a word that no rule matched so well, and O has a weight of 1."""


def mix_rules(
    teacher: RulesModel, sentences: Sentences, matched: Labelled, golds: list[Corpus], helper: CRF
) -> SoftCorpus:
    """Return the rules' matches mixed with the gold corpora. `helper` is trained here, to fill in the rest."""
    tag_set = teacher.tag_set.including(name for gold in golds for name in gold.tags.names)
    rows = _few_of_each(sentences, matched.tags, _MENTIONS_WITH_GOLD if golds else _MENTIONS)
    if not golds:
        tokenisation = Tokenisation(helper.tokenisation or "words", helper.lang or "en")
        corpus = _with_absent_terms(teacher, sentences.take(rows), matched.tags.take(rows), tokenisation)
        examples = SoftCorpus.of_gold(corpus, tag_set)
        is_unmatched = examples.tags.ids == OUTSIDE
        examples.weights[is_unmatched, 1::2] = _UNMATCHED_BEGIN
        examples.weights[is_unmatched, 2::2] = _UNMATCHED_INSIDE
        return examples

    def guessed(part: Sentences, doubt: tuple[float, float]) -> SoftCorpus:
        prediction = helper.decode(part, rules=teacher.rules, marginals=True, min_confidence=_LEAST_CONFIDENCE)
        assert prediction.marginals is not None
        examples = SoftCorpus.of_teacher(part, Labelled(prediction.tags, prediction.marginals, 0), tag_set)
        outside = examples.weights[:, OUTSIDE].copy()
        examples.weights[:] **= SOFTENING
        examples.weights[outside < doubt[0], OUTSIDE] = 0
        examples.weights[outside > doubt[1], OUTSIDE + 1 :] = 0
        return examples

    gold = _completed(teacher, golds, tag_set, helper)
    gold.teach(helper)
    few = []
    if len(rows):
        SoftCorpus.concat([gold, gold, guessed(sentences.take(rows), _FIRST_DOUBT)]).teach(
            helper.set_params(dropout=DROPOUT)
        )
        few = [guessed(sentences.take(rows), _SECOND_DOUBT)] * 3
    return with_gold([gold], SoftCorpus.concat([*few, guessed(sentences, _SECOND_DOUBT)]))


def _with_absent_terms(teacher: RulesModel, sentences: Sentences, matches: Tags, tokenisation: Tokenisation) -> Corpus:
    """Return the sentences, and copies of them in which each term that they lack replaces a match of its type."""
    words, tags, spans = list(sentences), matches.to_lists(), Spans.of(matches)
    present = Atoms.of(sentences.tokens).keys_of_runs(spans.starts, spans.ends)
    owners, random = row_of(sentences.offsets), np.random.default_rng(0)
    for rule in teacher.rules.rules:
        alike = np.flatnonzero(np.isin(spans.types, rule.label)[spans.type_ids])
        terms = Strings.from_list(rule.terms)
        absent = np.flatnonzero(~np.isin(Atoms.of(terms).keys_of_texts(), present))
        for number in random.permutation(absent)[:_MOST_ABSENT_TERMS] if len(alike) else []:
            term = split_text(rule.terms[number], tokenisation).sentences.tokens.to_list()
            labels = [f"{'I' if i else 'B'}-{rule.label}" for i in range(len(term))]
            for match in random.choice(alike, _MENTIONS):
                row = owners[spans.starts[match]]
                start, end = spans.starts[match] - sentences.offsets[row], spans.ends[match] - sentences.offsets[row]
                words.append([*words[row][:start], *term, *words[row][end:]])
                tags.append([*tags[row][:start], *labels, *tags[row][end:]])
    return Corpus.of(words, tags)


def _completed(teacher: RulesModel, golds: list[Corpus], tag_set: TagSet, helper: CRF) -> SoftCorpus:
    """Return the gold corpora, each with the types that only the rules or another of them has."""
    parts = [SoftCorpus.of_gold(gold, tag_set) for gold in golds]
    types = [set(gold.tag_set.types) for gold in golds]

    def fill_in(model: Tagger) -> None:
        for part, own in zip(parts, types, strict=True):
            if lacking := set(model.tag_set.types) - own:
                part.fill_in(part.as_labelled_by(model), lacking)

    fill_in(teacher)
    for gold in golds:
        if any(set(gold.tag_set.types) - own for own in types):
            fill_in(helper.fit(gold))
    return SoftCorpus.concat(parts)


def _few_of_each(sentences: Sentences, matches: Tags, count: int) -> Array:
    """Return the numbers of sentences that hold `count` mentions of each different match, drawn at random."""
    spans = Spans.of(matches)
    spans = spans.take(np.random.default_rng(0).permutation(len(spans.starts)))
    keys = Atoms.of(sentences.tokens).keys_of_runs(spans.starts, spans.ends)
    order = np.argsort(keys, kind="stable")
    offsets = run_offsets(keys[order])
    chosen = order[np.arange(len(order)) - offsets[row_of(offsets)] < count]
    return np.unique(np.searchsorted(sentences.offsets, spans.starts[chosen], "right") - 1)
