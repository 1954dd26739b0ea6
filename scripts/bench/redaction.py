"""What redaction removes and keeps, from news and from synthetic messages."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import tagger
from scripts.bench import personal_data
from scripts.bench.corpora import WORLD_NEWS, read
from scripts.bench.taggers import Jobs
from scripts.bench.timing import Row
from tagger.jobs.redacting.finding import Finder
from tagger.jobs.redacting.scoring import removed_letters


def shares(model: tagger.Tagger, corpus: tagger.Corpus, threshold: float | None = None) -> list[float]:
    """Return the shares of names' capitalised words that go, and of words outside and in other entities that stay."""
    sizes, removed = removed_letters(Finder(model, threshold=threshold), corpus)
    types = np.array([tag[2:] for tags in corpus.tags for tag in tags])
    has_capital = np.array([word[:1].isupper() for word in corpus.sentences.tokens.to_list()])
    names = (removed == sizes)[(types == "PER") & has_capital]
    outside, others = ((removed == 0)[(sizes > 0) & chosen] for chosen in (types == "", ~np.isin(types, ["", "PER"])))
    return [float(np.mean(each)) for each in (names, outside, others)]


def redaction(jobs: Jobs, model: str = "en-ner", split: str = "test") -> Iterator[Row]:
    yield [
        "`--threshold`",
        "Capitalised words of people's names removed",
        "Words outside entities kept",
        "Words of other entities kept",
    ]
    loaded, corpus = tagger.load(model), read(jobs.data, WORLD_NEWS, split)
    for threshold in 0.3, None, 0.01:
        yield [str(threshold or "**default**"), *(f"{100 * share:.1f}%" for share in shares(loaded, corpus, threshold))]


def synthetic_redaction(jobs: Jobs, model: str = "en-ner", split: str = "test") -> Iterator[Row]:
    yield ["Type", "Items", "Wholly removed"]
    with tempfile.TemporaryDirectory() as folder:
        scores = tagger.evaluate_redaction(model, personal_data.write(Path(folder, "messages.jsonl"), split))
    for name, each in *scores.removed.items(), ("Other words (kept)", scores.kept):
        yield [name, f"{each.total:,}", f"{each.share:.1%}"]
