"""Learning from a language model, which is paid by the sentence.

It labels a budget of varied sentences. An assistant learns from those, and labels all of the text for the student
(Mirzadeh et al. 2020).
"""

from collections import Counter, defaultdict
from dataclasses import replace
from importlib.util import find_spec
from numbers import Integral
from typing import Any

import numpy as np

from tagger.corpus import Corpus
from tagger.corpus.origin import Origin
from tagger.data.arrays import Array, row_of
from tagger.data.sentences import Sentences
from tagger.data.spans import Spans
from tagger.data.tags import Tags
from tagger.jobs.distilling.teacher import EncoderTeacher, ExternalTeacher, Teacher
from tagger.jobs.suggesting.shortlist import choose_varied
from tagger.models import CRF, Transformer
from tagger.models.external.model import ExternalModel
from tagger.models.transformer.bases import base_name
from tagger.runtime.errors import InputError, option
from tagger.runtime.notices import log

_BUDGET = 500
_PROMPT_COST = 20
"""Each request pays for its prompt too, so a sentence is taken to cost this many tokens more than it has."""
_MISS_RATE = 0.1
"""The encoder takes the answers to miss this share of the entities, so that it does not learn to miss them too."""


class LLMTeacher(ExternalTeacher):
    def __init__(self, model: ExternalModel, golds: list[Corpus], budget: int | None, encoder: str | None) -> None:
        if budget is not None and not (isinstance(budget, Integral) and budget >= 1):
            raise InputError(f"{option('budget')} is a whole number of sentences, and at least 1")
        self._golds, self._budget = golds, budget or _BUDGET
        self._base = None if encoder == "none" else encoder
        if self._base:
            with base_name(self._base).importing():
                import transformers  # noqa: F401
        self.has_encoder = encoder != "none" and all(map(find_spec, ("torch", "transformers")))
        description = model.name.description
        if golds and description and not description.examples:
            model = ExternalModel.open(model.name._replace(description=description.with_examples(Corpus.concat(golds))))
        super().__init__(model)

    def assistant(
        self, sentences: Sentences, dev: Corpus | None, settings: dict[str, Any], needs_encoder: bool
    ) -> Teacher:
        """Have the model label its budget of the sentences, and return a teacher that learns from those."""
        rows = choose_varied(sentences, self._budget, _PROMPT_COST)
        log.info("The language model labels %s of the %s sentences.", f"{len(rows):,}", f"{len(sentences):,}")
        chosen = replace(sentences.take(rows), documents=None)
        self.model.prepared_for(chosen)
        is_answered = self.model.annotator.has_labelled(chosen)
        self._rows, chosen = rows[is_answered], chosen.take(np.flatnonzero(is_answered))
        self._tags = self.model.best_tags(chosen)
        if not self._tags.ids.any():
            raise InputError("the teacher gave no entity for this text, so there is nothing to learn")
        tags = _with_missed_mentions(chosen, self._tags)
        corpus = Corpus.from_written(chosen, tags, Origin("the answers", "lists"), np.ones(len(tags.ids), np.int32))
        if self.has_encoder and (needs_encoder or self._base or len(rows) == self._budget):
            log.info("An encoder learns from the answers to label the rest; %s is faster.", option("encoder", "none"))
            return EncoderTeacher(Transformer(base=self._base, **settings), [*self._golds, corpus], dev, _MISS_RATE)
        log.info("A CRF learns from the answers. An encoder, from the extra `transformers`, learns more from many.")
        return Teacher(CRF(calibrate=False, **settings).fit(corpus), self.name)

    def answers_among(self, rows: Array) -> tuple[Array, Tags]:
        """Return those of these sentences that the model itself labelled, and its tags for them."""
        places = np.flatnonzero(np.isin(self._rows, rows))
        return self._rows[places], self._tags.take(places)


def _with_missed_mentions(sentences: Sentences, tags: Tags) -> Tags:
    """Return the tags with each name marked everywhere, if it is marked in at least half of its places."""
    words, ids, owners = sentences.tokens.to_list(), tags.ids.copy(), row_of(tags.offsets)
    places = defaultdict(list)
    for at, word in enumerate(words):
        places[word].append(at)
    spans = Spans.of(tags)
    counts = Counter((tuple(words[a:b]), tuple(ids[a:b])) for a, b in zip(spans.starts, spans.ends, strict=True))
    for (name, labels), count in sorted(counts.items(), key=lambda each: (-len(each[0][0]), -each[1])):
        runs = (slice(at, at + len(name)) for at in places[name[0]])
        free = [run for run in runs if tuple(words[run]) == name and not (ids[run].any() or np.ptp(owners[run]))]
        for run in free if len(free) <= count else []:
            ids[run] = labels
    return replace(tags, ids=ids)
