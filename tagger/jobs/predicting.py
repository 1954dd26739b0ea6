"""Where a stream of passages meets a model."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tagger.data.arrays import join_offsets
from tagger.data.pinned import PinnedSentences
from tagger.data.prediction import Prediction
from tagger.data.sentences import Sentences
from tagger.data.spans import Spans
from tagger.data.strings import Strings
from tagger.data.tag_set import OUTSIDE
from tagger.models import Tagger
from tagger.text import Passage


@dataclass(frozen=True)
class PredictionTask:
    """Call it on any thread."""

    passage: Passage
    model: Tagger
    before: list[Sentences]
    after: list[Sentences]
    types: list[str] | None
    search: dict[str, Any]

    def __call__(self) -> tuple[Passage, Prediction]:
        first = sum(map(len, self.before))
        sentences = _joined([*self.before, self.passage.sentences, *self.after])
        only = slice(first, first + len(self.passage.sentences)) if self.before or self.after else None
        prediction = self.model.decode(sentences, only=only, **self.search)
        return self.passage, prediction if self.types is None else _of_types(prediction, self.types)


def prediction_tasks(
    model: Tagger, passages: Iterable[Passage], types: list[str] | None = None, look_ahead: bool = True, **search: Any
) -> Iterator[PredictionTask]:
    """A task for each passage of one source, with enough around it that no result depends on where they were cut.

    Only entities of `types` are kept. Without `look_ahead`, no passage waits for the next, nor has it as context.
    The other options are those of `decode`.
    """
    context = model.trained.context if search.get("context", True) else None
    reach = context.reach if context else 0
    waiting: deque[Passage] = deque()
    before: list[Sentences] = []

    def next_task() -> PredictionTask:
        nonlocal before
        passage = waiting.popleft()
        sentences = passage.sentences
        if before and not _goes_on(before[0], sentences):
            before = []
        after = [_head(later.sentences, reach) for later in waiting if _goes_on(sentences, later.sentences)]
        task = PredictionTask(passage, model, before, after, types, search)
        if reach and len(sentences) and sentences.documents is not None:
            before = [_tail(_joined([*before, _tail(sentences, reach)]), reach)]
        return task

    def needs_more() -> bool:
        later = sum(len(passage.sentences.tokens) for passage in waiting) - len(waiting[0].sentences.tokens)
        return look_ahead and later < reach

    for number, passage in enumerate(passages):
        if number == 0:
            model.notice_foreign_text(passage)
        waiting.append(passage)
        while waiting and not needs_more():
            yield next_task()
    while waiting:
        yield next_task()


def _goes_on(earlier: Sentences, later: Sentences) -> bool:
    """Whether the last document of the one is the first of the other."""
    if earlier.documents is None or later.documents is None or not (len(earlier) and len(later)):
        return False
    return bool(earlier.documents[-1] == later.documents[0])


def _head(sentences: Sentences, reach: int) -> Sentences:
    return sentences.take(slice(int(np.searchsorted(sentences.offsets[:-1], reach))))


def _tail(sentences: Sentences, reach: int) -> Sentences:
    first = np.searchsorted(sentences.offsets[1:], sentences.offsets[-1] - reach, "right")
    return sentences.take(slice(int(first), len(sentences)))


def _joined(parts: list[Sentences]) -> Sentences:
    """Unlike `Sentences.concat`, this lets a document run on."""
    if len(parts) == 1:
        return parts[0]
    tokens = Strings.concat([part.tokens for part in parts])
    documents = np.concatenate([np.asarray(part.documents) for part in parts])
    offsets = join_offsets([part.offsets for part in parts])
    if pinned := [part for part in parts if isinstance(part, PinnedSentences)]:
        pins = np.concatenate([part.pins for part in pinned])
        return PinnedSentences(tokens, offsets, documents, pins=pins, pinned_by=pinned[0].pinned_by)
    return Sentences(tokens, offsets, documents)


def _of_types(prediction: Prediction, types: list[str]) -> Prediction:
    """The tokens of other entities become O."""
    tags = prediction.tags
    assert prediction.spans is not None
    kept = np.isin(prediction.spans.types, types)[prediction.spans.type_ids]
    is_wanted = np.array([name[2:] in types for name in tags.names])
    tags = replace(tags, ids=np.where(is_wanted[tags.ids], tags.ids, OUTSIDE).astype(tags.ids.dtype))
    probabilities, confidences = prediction.probabilities[kept], prediction.confidences[kept]
    return replace(prediction, tags=tags, spans=Spans.of(tags), probabilities=probabilities, confidences=confidences)
