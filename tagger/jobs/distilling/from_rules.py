"""Making a student's examples from the matches of rules, whose O means only that nothing matched.

A few sentences for each different match teach what such entities look like, and hold few of those that the rules miss.
With gold sentences, a model of those says where else entities may be, and the student decides where it is unsure
(partial labels: Tsuboi et al. 2008).
"""

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array, row_of, run_offsets
from tagger.data.sentences import Sentences
from tagger.data.spans import Spans
from tagger.data.tag_set import OUTSIDE, TagSet
from tagger.data.tags import Tags
from tagger.features.rules.atoms import Atoms
from tagger.jobs.distilling.examples import SOFTENING, SoftCorpus, with_gold
from tagger.jobs.distilling.labelling import Labelled
from tagger.models import CRF, Tagger
from tagger.models.rules_model import RulesModel

DROPOUT = 0.5
"""It is higher than usual, since a student that leans on the terms' own words finds nothing else."""

_MENTIONS, _MENTIONS_WITH_GOLD = 2, 3
_FIRST_DOUBT, _SECOND_DOUBT = (0.6, 0.97), (0.5, 0.8)
"""A token is left to the student if its probability of O lies between these."""
_LEAST_CONFIDENCE = 0.25


def mix_rules(
    teacher: RulesModel, sentences: Sentences, matched: Labelled, golds: list[Corpus], helper: CRF
) -> SoftCorpus:
    """Return the rules' matches mixed with the gold corpora. `helper` is trained here, to fill in the rest."""
    tag_set = teacher.tag_set.including(name for gold in golds for name in gold.tags.names)
    rows = _few_of_each(sentences, matched.tags, _MENTIONS_WITH_GOLD if golds else _MENTIONS)
    if not golds:
        return SoftCorpus.of_teacher(sentences.take(rows), matched.take(rows), tag_set)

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
