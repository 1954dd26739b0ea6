"""What redaction removes and keeps, from running text."""

import re
from collections.abc import Iterator

import numpy as np

import tagger
from scripts.bench.corpora import WORLD_NEWS, read
from scripts.bench.taggers import Jobs
from scripts.bench.timing import Row
from tagger.data.strings import Strings
from tagger.evaluation.raw import raw_documents
from tagger.jobs.redacting.cells import Cells
from tagger.jobs.redacting.finding import Finder


def shares(model: tagger.Tagger, corpus: tagger.Corpus, threshold: float | None = None) -> list[float]:
    """Capitalised words of people's names that wholly go; words that wholly stay, outside entities and in others."""
    texts = Strings.from_list(raw_documents(corpus, model.tokenisation_)[0])
    edits = Finder(model, None, None, threshold, "auto").find(Cells.of_documents(texts))
    is_gone = np.zeros(len(texts.data), bool)
    for start, end in zip(edits.starts, edits.ends, strict=True):
        is_gone[start:end] = True
    data = texts.data.tobytes()
    names, outside, others = [], [], []
    at = 0
    for word, tag in zip(corpus.sentences.tokens.to_list(), (tag for tags in corpus.tags for tag in tags), strict=True):
        start = data.index(word.encode(), at)
        at = start + len(word.encode())
        if tag.endswith("-PER"):
            if word[0].isupper():
                names.append(is_gone[start : start + len(word.rstrip(".").encode())].all())
        elif re.search(r"\w", word):
            (outside if tag == "O" else others).append(not is_gone[start:at].any())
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
