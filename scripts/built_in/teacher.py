"""en-ner's teacher, a transformer that reads several sentences at a time, with their line breaks."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random

import numpy as np

from scripts.built_in.conventions import BREAKS, TAGS, Article, Sentence, SoftTag, as_corpus, is_entity
from scripts.built_in.variation import recased
from tagger import Tagger, Transformer, load
from tagger.data.sentences import Sentences
from tagger.jobs.distilling.labelling import label

BASE = "hf:FacebookAI/roberta-base"
STAGES = [
    {
        "wikinews": 70_000,
        "onestop": 25_000,
        "oanc": 35_000,
        "wikigold": 35_000,
        "UNER PUD": 20_000,
        "UNER EWT": 60_000,
        "Broad Twitter Corpus": 25_000,
        "CrossNER": 20_000,
        "Re-DocRED": 25_000,
        "labelled": 200_000,
        "generated": 45_000,
    },
    {"labelled": 400_000, "written": 200_000, "generated": 40_000, "UNER PUD": 20_000, "UNER EWT": 25_000},
]
"""Each stage is one pass over at most so many tokens of each source. The second is nearly all in our conventions."""
_RATES = 7e-5, 5e-5
_WINDOW_TOKENS = 100
_LOWER_CASE_SHARE = 0.04
_SURE = 0.98
_VOTE = 0.7
"""A tag that a text already has adds this much to the teacher's probability for it."""


def fine_tuned(sources: dict[str, list[Article]], work: Path) -> Tagger:
    """Return the teacher. Each stage is kept in `work`, and is not trained again."""
    base: str | Path = BASE
    for stage, (sizes, rate) in enumerate(zip(STAGES, _RATES, strict=True)):
        if not (path := work / f"teacher-{stage}").exists():
            random = Random(stage)
            chosen = [each for name, size in sizes.items() for each in _sample(sources[name], size, random)]
            chosen = [recased(each, str.lower) if random.random() < _LOWER_CASE_SHARE else each for each in chosen]
            corpus, weights = as_corpus([[_joined(window)] for window in chosen])
            model = Transformer(base=base, epochs=1, learning_rate=rate, calibrate=False, context=False)
            work.mkdir(exist_ok=True)
            model.fit(corpus, tag_weights=weights).save(path)
        base = path
    return load(base)


def windows(articles: Iterable[Article]) -> Iterator[Article]:
    """Cut each article into runs of sentences, of about equal length."""
    for article in filter(None, articles):
        length = sum(map(len, article))
        size = length / max(1, round(length / _WINDOW_TOKENS))
        window, filled = [], 0
        for sentence in article:
            if window and filled + len(sentence) / 2 > size:
                yield window
                window, filled = [], 0
            window.append(sentence)
            filled += len(sentence)
        yield window


def first_tokens(ranked: Iterable[Article], count: int) -> Iterator[Article]:
    """Yield as many of the windows as hold so many tokens."""
    for window in ranked:
        if (count := count - sum(map(len, window))) < 0:
            return
        yield window


def taught(teacher: Tagger, windows: list[Article]) -> list[Article]:
    """Return the windows with the teacher's tags, which keep their probabilities wherever there is doubt."""
    joined = [*map(_joined, windows)]
    labelled = label(teacher, Sentences.of([[word for word, _ in window] for window in joined]))
    weights = labelled.marginals[:, [teacher.labels.index(tag) for tag in TAGS]].astype(np.float32)
    is_doubtful = weights.max(axis=1) < _SURE
    best = [tag for tags in labelled.tags.to_lists() for tag in tags]
    for i, (_, given) in enumerate(pair for window in joined for pair in window):
        if given in TAGS:
            weights[i, TAGS.index(given)] += _VOTE
            is_doubtful[i] |= given != best[i]
    tags = (SoftTag.of(tag, weights[i]) if is_doubtful[i] else tag for i, tag in enumerate(best))
    return [[[(word, next(tags)) for word, _ in sentence] for sentence in window] for window in windows]


def _joined(window: Article) -> Sentence:
    return [(BREAKS.get(word, word), tag) for sentence in window for word, tag in sentence]


def _sample(articles: list[Article], tokens: int, random: Random) -> Iterator[Article]:
    """Yield windows with about so many tokens in all, and favour those with many entities."""

    def rank(window: Article) -> float:
        return random.expovariate(0.02 + np.mean([is_entity(tag) for _, tag in _joined(window)]))

    return first_tokens(sorted(windows(articles), key=rank), tokens)
