"""Scores on the test splits. Each function gives the rows of one table, its heading first."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import tagger
from scripts.bench import peers
from scripts.bench.corpora import BC5CDR, EN_EWT, EN_XPOS, HR_SET, KO_XPOS, TASKS, WNUT, Task, lists, read
from scripts.bench.taggers import Jobs, count
from scripts.bench.timing import Job, measure

Row = list[str]
BERT, XLM_R = "hf:google-bert/bert-base-cased", "hf:FacebookAI/xlm-roberta-base"


def _headline(result: Any) -> str:
    return f"{100 * (result.accuracy if result.f1 is None else result.f1):.2f}"


def _score(jobs: Jobs, model: tagger.Tagger, task: Task, **options: Any) -> str:
    return _headline(tagger.evaluate(model, read(jobs.data, task, "test"), **options))


def accuracy(jobs: Jobs) -> Iterator[Row]:
    tasks = [*TASKS, EN_XPOS]
    yield ["", *map(str, tasks)]
    ours = {
        "**HMM**": partial(jobs.trained, tagger.HMM),
        "HMM, `--order 2`": partial(jobs.trained, tagger.HMM, order=2),
        "HMM, textbook": partial(jobs.trained, tagger.HMM, smoothing="add-k"),
        "**CRF**": partial(jobs.trained, tagger.CRF),
        "CRF, `--dev`": lambda task: tagger.CRF().fit(read(jobs.data, task, "train"), dev=read(jobs.data, task, "dev")),
    }
    for name, trained in ours.items():
        yield [name, *(_score(jobs, trained(task), task) for task in tasks)]
    theirs = {
        "rustling HMM": lambda task: peers.rustling(*lists(jobs.data, task, "train")),
        "NLTK TnT": lambda task: peers.tnt(*lists(jobs.data, task, "train")),
        "CRFsuite": lambda task: jobs.crfsuite(task).predict,
    }
    for name, trained in theirs.items():
        tests = [read(jobs.data, task, "test") for task in tasks]
        outputs = [
            tagger.Corpus.of(t.sentences, trained(task)(list(t.sentences)))
            for task, t in zip(tasks, tests, strict=True)
        ]
        yield [name, *(_headline(tagger.score(*pair)[0]) for pair in zip(tests, outputs, strict=True))]


def calibration(jobs: Jobs) -> Iterator[Row]:
    yield ["", *map(str, TASKS)]
    for kind in tagger.HMM, tagger.CRF:
        results = (tagger.evaluate(jobs.trained(kind, task), read(jobs.data, task, "test")) for task in TASKS)
        yield [kind.__name__, *(f"{result.calibration_error:.3f}" for result in results)]


def vectors(jobs: Jobs) -> Iterator[Row]:
    yield ["Corpus", "Table", "Score", "Training takes", "Tagging takes"]
    for task, source in (WNUT, BERT), (EN_EWT, BERT), (HR_SET, XLM_R):
        train, text, models = (
            lists(jobs.data, task, "train"),
            lists(jobs.data, task, "test")[0],
            [tagger.CRF(vectors=source), tagger.CRF()],
        )
        training = measure(Job("", "", None, *(partial(model.fit, *train) for model in models)))
        tagging = measure(Job("", "", None, *(partial(model.predict, text) for model in models)))
        ratios = (f"{with_them / without:.1f}x as long" for with_them, without in (training, tagging))
        yield [str(task), source.partition("/")[2], _score(jobs, models[0], task), *ratios]


def unlabelled(jobs: Jobs) -> Iterator[Row]:
    yield ["Corpus", "200 labelled sentences", "With the rest unlabelled"]
    for task in EN_EWT, HR_SET, BC5CDR:
        train = read(jobs.data, task, "train")
        models = (
            tagger.HMM().fit(train.take(slice(200)), unlabeled=rest) for rest in (None, train.take(slice(200, None)))
        )
        yield [str(task), *(_score(jobs, model, task) for model in models)]


def beams(jobs: Jobs) -> Iterator[Row]:
    """For the HMM on about 1,000 tags."""
    yield ["Beam", "Default: accuracy", "ns a token", "Textbook: accuracy", "ns a token"]
    text = lists(jobs.data, KO_XPOS, "test")[0]
    for beam in {}, {"beam": 8}, {"beam": 4}, {"beam_width": 8}, {"beam_width": 2}:
        row = [" ".join(f"`--{name.replace('_', '-')} {value}`" for name, value in beam.items()) or "none"]
        for model in jobs.trained(tagger.HMM, KO_XPOS), jobs.trained(tagger.HMM, KO_XPOS, smoothing="add-k"):
            predicted = model.predict(text, **beam)
            (seconds,) = measure(Job("", "", None, partial(model.predict, text, **beam), None))
            result = tagger.score(read(jobs.data, KO_XPOS, "test"), tagger.Corpus.of(text, predicted))[0]
            row += [_headline(result), f"{1e9 * seconds / count(text):,.0f}"]
        yield row
