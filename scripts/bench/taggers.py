"""The taggers beside their peers, within one process."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import pyarrow as pa

import tagger
from scripts.bench import peers
from scripts.bench.corpora import (
    BC5CDR,
    EN_EWT,
    EN_XPOS,
    HR_SET,
    KO_GSD,
    KO_XPOS,
    TASKS,
    WNUT,
    Lists,
    Task,
    all_unseen,
    lists,
    path_of,
    raw_text,
)
from scripts.bench.timing import Job

BY_TAG_COUNT = {9: HR_SET, 17: EN_EWT, 49: EN_XPOS, 1000: KO_XPOS}


def count(sentences: Lists) -> int:
    return sum(map(len, sentences))


def one_by_one(predict: Callable[[Lists], object], sentences: Lists) -> list[object]:
    return [predict([words]) for words in sentences]


class Jobs:
    """Each group yields its jobs. CRFsuite's models are kept in `scratch`, since they take minutes to train."""

    def __init__(self, data: Path, scratch: Path, cores: int) -> None:
        self.data, self.scratch, self.cores = data, scratch, cores
        self.trained = cache(lambda kind, task, **settings: kind(**settings).fit(*lists(data, task, "train")))

    def crfsuite(self, task: Task) -> peers.CRFsuite:
        if not (file := self.scratch / f"{task}.crfsuite").exists():
            peers.train_crfsuite(*lists(self.data, task, "train"), file)
        return peers.CRFsuite(file)

    def _inputs(self, task: Task, tags: int) -> Iterator[tuple[str, Lists]]:
        yield (
            f"{tags:,} tags, 1,000 sentences",
            (lists(self.data, task, "test")[0] + lists(self.data, task, "dev")[0])[:1000],
        )
        if tags < 1000:  # the peers would take an hour
            yield f"{tags:,} tags, all corpora", all_unseen(self.data, task)

    def training(self) -> Iterator[Job]:
        for task in BY_TAG_COUNT.values():
            train = lists(self.data, task, "train")
            textbook, default = (partial(model.fit, *train) for model in (tagger.HMM(smoothing="add-k"), tagger.HMM()))
            yield Job(f"HMM training, textbook, {task}", "rustling", 2, textbook, partial(peers.rustling, *train))
            yield Job(f"HMM training, defaults, {task}", "TnT", 5, default, partial(peers.tnt, *train))
        for task in [*TASKS, EN_XPOS] if self.cores == 1 else []:  # neither side uses a second core
            train = lists(self.data, task, "train")
            theirs = partial(peers.train_crfsuite, *train, self.scratch / f"{task}.crfsuite")
            yield Job(f"CRF training, {task}", "CRFsuite", 20, partial(tagger.CRF().fit, *train), theirs)

    def hmm(self) -> Iterator[Job]:
        for tags, task in BY_TAG_COUNT.items():
            train, model = lists(self.data, task, "train"), self.trained(tagger.HMM, task)
            rustling, hmmlearn = peers.rustling(*train), peers.hmmlearn_marginals(*train)
            for name, text in self._inputs(task, tags):
                theirs, arrow, size = partial(rustling, text), pa.array(text), count(text)
                target = 2 if self.cores == 1 else 1.5
                yield Job(f"HMM predict, lists, {name}", "rustling", target, partial(model.predict, text), theirs, size)
                yield Job(f"HMM predict, Arrow, {name}", "rustling", 4, partial(model.predict, arrow), theirs, size)
                ours = partial(model.predict_marginals, text)
                yield Job(f"HMM marginals, {name}", "hmmlearn", 5, ours, partial(hmmlearn, text), size)
        for task, order, target in (EN_EWT, 2, 20), (EN_XPOS, 2, 20), (KO_GSD, 2, 20), (KO_XPOS, 1, 50):
            text = lists(self.data, task, "test")[0][: 200 if task == KO_XPOS else None]
            ours, tnt = self.trained(tagger.HMM, task, order=order).predict, peers.tnt(*lists(self.data, task, "train"))
            name = f"HMM predict, order {order}, {task}"
            yield Job(name, "TnT", target, partial(ours, text), partial(tnt, text), count(text))

    def crf(self) -> Iterator[Job]:
        for tags, task in list(BY_TAG_COUNT.items())[:3]:
            model, peer = self.trained(tagger.CRF, task), self.crfsuite(task)
            for name, text in self._inputs(task, tags):
                ours, theirs = partial(model.predict, text), partial(peer.predict, text)
                yield Job(f"CRF predict, {name}", "CRFsuite", 30, ours, theirs, count(text))
                if len(text) <= 1000:  # the peer's lists of floats would not fit in memory
                    ours, theirs = partial(model.predict_marginals, text), partial(peer.marginals, text)
                    yield Job(f"CRF marginals, {name}", "CRFsuite", 30, ours, theirs, count(text))

    def sentence(self) -> Iterator[Job]:
        for tags, task in list(BY_TAG_COUNT.items())[:3]:
            text = next(self._inputs(task, tags))[1]
            theirs = partial(one_by_one, self.crfsuite(task).predict, text)
            for kind in tagger.HMM, tagger.CRF:
                ours = partial(one_by_one, self.trained(kind, task).predict, text)
                yield Job(
                    f"{kind.__name__}, one sentence a call, {tags} tags", "CRFsuite", 2, ours, theirs, count(text)
                )

    def raw(self) -> Iterator[Job]:
        """Each model meets texts that this process has not split before."""
        import spacy

        everything = "train", "dev", "test"
        warm_up, blank = raw_text(self.data, EN_EWT, "dev")[:2000], spacy.blank("en").tokenizer
        for kind, task in (tagger.HMM, EN_EWT), (tagger.CRF, BC5CDR):
            model, text = self.trained(kind, WNUT), raw_text(self.data, task, *everything)
            model.tag(warm_up), blank(warm_up)
            ours, theirs = lambda: model.tag(text).entities, lambda: list(map(len, blank.pipe(text.split("\n\n"))))  # noqa: B023
            name = f"{kind.__name__}, raw text to entities, {len(text) / 1e6:.1f} MB of {task}"
            yield Job(name, "spaCy's tokenizer", 3, ours, theirs, first_pass=True)

    def reading(self) -> Iterator[Job]:
        for task in TASKS:
            path = path_of(self.data, task, "train")
            yield Job(
                f"Reading {task}", "plain Python", 2, partial(tagger.read, path), partial(peers.plain_reader, path)
            )
