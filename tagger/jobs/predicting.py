"""This module tags a stream of passages, each with its neighbours as context."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from tagger.data.pinned import PinnedSentences
from tagger.data.prediction import Prediction
from tagger.data.sentences import Sentences
from tagger.models import Tagger
from tagger.models.options import TagOptions
from tagger.text import Passage


@dataclass(frozen=True)
class PredictionTask:
    """Calling a task, on any thread, tags its passage with the sentences `before` and `after` it as context."""

    passage: Passage
    model: Tagger
    options: TagOptions
    before: list[Sentences]
    after: list[Sentences]

    def __call__(self) -> tuple[Passage, Prediction]:
        within = _joined([*self.before, self.passage.sentences, *self.after]) if self.before or self.after else None
        return self.passage, self.model.tag_passage(self.passage, self.options, within, sum(map(len, self.before)))


def prediction_tasks(
    model: Tagger, passages: Iterable[Passage], options: TagOptions, look_ahead: bool = True, warns: bool = True
) -> Iterator[PredictionTask]:
    """Yield a task for each passage of one source, with so much context that no result depends on where it was cut.

    Without `look_ahead`, no passage waits for the next, nor has it as context.
    With `warns`, the user is told if the text is in a language that the model does not know.
    """
    reach = model.trained.reach(options.uses_context)
    waiting: deque[Passage] = deque()
    before: list[Sentences] = []

    def next_task() -> PredictionTask:
        nonlocal before
        passage = waiting.popleft()
        sentences = passage.sentences
        if before and not _same_document(before[0], sentences):
            before = []
        after = [_head(later.sentences, reach) for later in waiting if _same_document(sentences, later.sentences)]
        task = PredictionTask(passage, model, options, before, after)
        if reach and len(sentences) and sentences.documents is not None:
            before = [_tail(_joined([*before, _tail(sentences, reach)]), reach)]
        return task

    def needs_more() -> bool:
        later = sum(len(passage.sentences.tokens) for passage in waiting) - len(waiting[0].sentences.tokens)
        return look_ahead and later < reach

    for number, passage in enumerate(passages):
        if number == 0 and warns:
            model.notice_foreign_text(passage)
        waiting.append(passage)
        while waiting and not needs_more():
            yield next_task()
    while waiting:
        yield next_task()


def _same_document(earlier: Sentences, later: Sentences) -> bool:
    """Return whether the last document of the one is the first of the other."""
    if earlier.documents is None or later.documents is None or not (len(earlier) and len(later)):
        return False
    return bool(earlier.documents[-1] == later.documents[0])


def _head(sentences: Sentences, reach: int) -> Sentences:
    return sentences.take(slice(int(np.searchsorted(sentences.offsets[:-1], reach))))


def _tail(sentences: Sentences, reach: int) -> Sentences:
    first = np.searchsorted(sentences.offsets[1:], sentences.offsets[-1] - reach, "right")
    return sentences.take(slice(int(first), len(sentences)))


def _joined(parts: list[Sentences]) -> Sentences:
    """Join sentences. Unlike `Sentences.concat`, this lets a document run on from one part into the next."""
    if len(parts) == 1:
        return parts[0]
    whole = Sentences.concat(parts)
    whole.documents = np.concatenate([np.asarray(part.documents) for part in parts])
    if pinned := [part for part in parts if isinstance(part, PinnedSentences)]:
        pins = np.concatenate([part.pins for part in pinned])
        return PinnedSentences(**vars(whole), pins=pins, pinned_by=pinned[0].pinned_by)
    return whole
