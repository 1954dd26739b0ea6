"""en-ner beside the ready-made English models, on news that none of them learned from."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import spacy

import tagger
from scripts.bench import peers
from scripts.bench.corpora import BC5CDR, NAME_TYPES, VECTORS, WORLD_NEWS, articles, read
from scripts.bench.jobs import python, token_count
from scripts.bench.taggers import Jobs
from scripts.bench.timing import Job, Row, measure

CHART = Path(__file__).parents[2] / "docs" / "english.svg"
BERT = "dslim/bert-base-NER"
_ARTICLES_FOR_TRANSFORMERS = 6


class Point(NamedTuple):
    name: str
    f1: float
    speed: float
    """Tokens a second."""


def _speed(work: Callable[[list[str]], object], texts: list[str]) -> float:
    work(texts[:1])
    return token_count(texts) / measure(Job("", partial(work, texts)))[0]


def english(jobs: Jobs) -> Iterator[Row]:
    test, text = read(jobs.data, WORLD_NEWS, "test"), articles(jobs.data, "test")
    whole, few = [" ".join(article) for article in text], text[:_ARTICLES_FOR_TRANSFORMERS]
    model = tagger.load("en-ner")
    runs = {"en-ner": ("en-ner", lambda texts: model.tag(texts).to_arrow(), whole)}
    for size in "sm", "lg", "trf":
        nlp, name = peers.spacy_recogniser(f"en_core_web_{size}"), f"en_core_web_{size}"
        texts = whole[:_ARTICLES_FOR_TRANSFORMERS] if size == "trf" else whole
        runs[f"spaCy {name}"] = (
            f"spacy:{name}+conll",
            lambda texts, nlp=nlp: [doc.ents for doc in nlp.pipe(texts)],
            texts,
        )
    runs[BERT] = f"hf:{BERT}", peers.transformer(BERT), [sentence for article in few for sentence in article]
    speeds = {name: _speed(work, texts) for name, (_, work, texts) in runs.items()}
    yield ["Model", "F1", *NAME_TYPES, "Tokens a second", "en-ner is as fast"]
    points = []
    for name, (source, _, _) in runs.items():
        result = tagger.evaluate(tagger.load(source), test, types=NAME_TYPES)
        points.append(Point(name, 100 * result.f1, speeds[name]))
        scores = [f"{100 * f1:.1f}" for f1 in (result.f1, *(result.by_type[kind].f1 for kind in NAME_TYPES))]
        yield [name, *scores, f"{float(f'{speeds[name]:.3g}'):,.0f}", f"{speeds['en-ner'] / speeds[name]:,.0f}x"]
    draw(points)


def draw(points: list[Point]) -> None:
    """Draw the chart of F1 against speed. The first point is ours."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.4), layout="constrained")
    axes = figure.subplots()
    for point in points:
        is_ours = point is points[0]
        axes.scatter(point.speed, point.f1, s=90 if is_ours else 45, color="#c2410c" if is_ours else "#475569")
        style = {"ha": "right", "weight": "bold"} if is_ours else {"ha": "left"}
        label = f"{'seqtagger ' * is_ours}{point.name}"
        axes.annotate(
            label, (point.speed, point.f1), xytext=(-10 if is_ours else 9, -3), textcoords="offset points", **style
        )
    axes.set(xscale="log", xlabel="Tokens a second on one core", ylabel="F1 on world news")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.08, 0.12)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "seqtagger"}):
        figure.savefig(CHART, metadata={"Date": None, "Creator": None})


def latency(jobs: Jobs) -> Iterator[Job]:
    model, nlp = tagger.load("en-ner"), peers.spacy_recogniser("en_core_web_lg")
    short = lambda texts: [model.tag(text).entities for text in texts], lambda texts: [nlp(text).ents for text in texts]
    many = lambda texts: model.tag(texts).to_arrow(), lambda texts: [doc.ents for doc in nlp.pipe(texts)]
    dev, test = articles(jobs.data, "dev"), articles(jobs.data, "test")
    for name, (ours, theirs), earlier, texts in [
        ("one new sentence of raw text a call", short, [*chain(*test[-10:])], [*chain(*dev)]),
        ("many new texts", many, [*map(" ".join, dev)], [*map(" ".join, test[:-10])]),
    ]:
        ours(earlier), theirs(earlier)  # Both sides start up on other texts than they are timed on.
        tokens = sum(map(len, spacy.blank("en").pipe(texts)))
        sides = partial(ours, texts), "en_core_web_lg", partial(theirs, texts)
        yield Job(f"en-ner, {name}", *sides, tokens, first_pass=True)

    neural = tagger.NeuralCRF(vectors=VECTORS[BC5CDR]).fit(
        read(jobs.data, BC5CDR, "train"), dev=read(jobs.data, BC5CDR, "dev")
    )
    texts = [" ".join(words) for words in read(jobs.data, BC5CDR, "test").sentences[:2000]]
    ours, theirs = lambda: neural.tag(texts).to_arrow(), lambda: [doc.ents for doc in nlp.pipe(texts)]
    yield Job("A neural model of bc5cdr, many raw texts", ours, "en_core_web_lg", theirs, token_count(texts))

    importing = partial(python, "-c", "import sys; sys.modules['torch'] = None; import spacy")
    lines = {"plain words": "Mira flew to Porto.", "words and `$3.5m.`": "Siemens paid Mira $3.5m."}
    for name, line in lines.items():
        ours = partial(python, "-m", "tagger", "tag", "en-ner", text=line)
        yield Job(f"`tagger tag en-ner`, one line of {name}", ours, "importing spaCy", importing)
