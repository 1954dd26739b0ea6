"""What a student learns from a language model's mistaken labels. A stand-in plays that model, from gold labels.

    python -m scripts.bench.llm DATA [--corpus bc5cdr] [--split test] [--encoder]

`--encoder` adds the route through a fine-tuned encoder, which takes some ten minutes of one core.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

import tagger
from scripts.bench.corpora import Task, read
from scripts.bench.timing import Row
from tagger.data.spans import Spans
from tests.stand_in_llm import Failure, choice, entities, serving

BUDGET = 500
MISSED, WRONG_BOUNDS = 0.2, 0.1  # of the entities, and of those that are left
INVENTED, BROKEN, BUSY = 0.1, 0.05, 0.05  # of the requests


class NoisyAnswers:
    """These answers make the same mistakes in a sentence each time. Only the server's being busy varies."""

    def __init__(self, *corpora: tagger.Corpus) -> None:
        self._gold, self._busy = {}, random.Random(0)
        for corpus in corpora:
            rows, spans = [(words, []) for words in corpus.sentences], Spans.of(corpus.tags)
            offsets = corpus.sentences.offsets
            for start, end, kind in zip(*spans[1:], strict=True):
                row = offsets.searchsorted(start, "right") - 1
                rows[row][1].append((start - offsets[row], end - offsets[row], spans.types[kind]))
            self._gold |= {" ".join(words): (words, own) for words, own in rows}
        self._types = corpora[0].tag_set.types

    def __call__(self, text: str) -> dict | Failure:
        if self._busy.random() < BUSY:
            return Failure(429)
        answer = self.mentions(text)
        return choice('{"entities": [{"text": "') if answer is None else entities(answer)

    def mentions(self, text: str) -> list[tuple[str, str]] | None:
        draw, (words, spans), mentions = random.Random(text), self._gold[text], []
        if draw.random() < BROKEN:
            return None
        for start, end, kind in spans:
            if draw.random() < MISSED:
                continue
            if draw.random() < WRONG_BOUNDS:
                others = [(start - 1, end), (start, end + 1), (start + 1, end), (start, end - 1)]
                start, end = draw.choice([(a, b) for a, b in others if 0 <= a < b <= len(words)] or [(start, end)])
            mentions.append((" ".join(words[start:end]), kind))
        if draw.random() < INVENTED:
            mentions.append((f"Zorvexin {draw.randrange(100)}", draw.choice(self._types)))
        return mentions


def learning(data: Path, task: Task, split: str, with_encoder: bool) -> Iterator[Row]:
    """Yield the scores of the stand-in and of its students, whose unlabelled text is the training split."""
    train, test = read(data, task, "train"), read(data, task, split)

    def row(name: str, model: tagger.Tagger) -> Row:
        result = tagger.evaluate(model, test)
        return [name, *(f"{100 * each:.1f}" for each in (result.precision, result.recall, result.f1))]

    yield ["", "Precision", "Recall", "F1"]
    with serving(NoisyAnswers(train, test)) as server:
        describe = {name: name.lower() for name in train.tag_set.types}
        teacher = tagger.load("llm:stand-in", describe=describe, endpoint=server.endpoint)
        yield row("The stand-in", teacher)
        yield row(
            "Its student, without an encoder", tagger.distill(teacher, train, budget=BUDGET, encoder="none").student
        )
        if with_encoder:
            yield row("Its student, through an encoder", tagger.distill(teacher, train, budget=BUDGET).student)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpus", default="bc5cdr")
    parser.add_argument("--split", default="test")
    parser.add_argument("--encoder", action="store_true")
    given = parser.parse_args()
    for cells in learning(given.data, Task(given.corpus), given.split, given.encoder):
        print("|", " | ".join(cells), "|", flush=True)
