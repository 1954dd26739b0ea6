"""The peers. Each trains on lists of words and tags, and gives a function from lists of words to lists of tags."""

from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import Any

Lists = list[list[str]]

Predict = Callable[[Lists], Lists]


def rustling(sentences: Lists, tags: Lists) -> Predict:
    from rustling.hmm import HiddenMarkovModel

    model = HiddenMarkovModel(n_states=1, gamma=0.1)
    model.fit(sentences, tags)
    names = sorted(set().union(*tags))
    return lambda batch: [[names[state] for state in row] for row in model.predict(batch)]


def tnt(sentences: Lists, tags: Lists) -> Predict:
    from nltk.tag.tnt import TnT

    model = TnT(C=True)
    model.train([list(zip(*pair, strict=True)) for pair in zip(sentences, tags, strict=True)])
    return lambda batch: [[tag for _, tag in model.tag(words)] for words in batch]


def train_crfsuite(sentences: Lists, tags: Lists, file: Path) -> None:
    import pycrfsuite

    settings = {"c1": 0.1, "c2": 0.1, "max_iterations": 100, "feature.possible_transitions": True}
    trainer = pycrfsuite.Trainer(params=settings, verbose=False)
    for words, labels in zip(sentences, tags, strict=True):
        trainer.append(features(words), labels)
    trainer.train(str(file))


class CRFsuite:
    def __init__(self, file: Path) -> None:
        import pycrfsuite

        self.model = pycrfsuite.Tagger()
        self.model.open(str(file))

    def predict(self, batch: Lists) -> Lists:
        return [self.model.tag(features(words)) for words in batch]

    def marginals(self, batch: Lists) -> list[Any]:
        labels, found = self.model.labels(), []
        for words in batch:
            self.model.set(features(words))
            found.append([[self.model.marginal(label, i) for label in labels] for i in range(len(words))])
        return found


def features(words: list[str]) -> Lists:
    """Return the usual features: the word, its affixes, word pairs, and the words and shapes up to two away."""
    low, shapes = (["<s>"] * 2 + list(map(view, words)) + ["</s>"] * 2 for view in (str.lower, _shape))
    return [
        [
            *("bias", f"w={word}", f"b-={low[i - 1]}|{low[i]}", f"b+={low[i]}|{low[i + 1]}"),
            *(f"s-={low[i - 1][-3:]}", f"s+={low[i + 1][-3:]}"),
            *[f"l{away}={low[i + away]}" for away in (-2, -1, 0, 1, 2)],
            *[f"h{away}={shapes[i + away]}" for away in (-2, -1, 0, 1, 2)],
            *[f"p{size}={low[i][:size]}" for size in (1, 2, 3, 4)],
            *[f"s{size}={low[i][-size:]}" for size in (1, 2, 3, 4)],
        ]
        for i, word in enumerate(words, 2)
    ]


def _shape(word: str) -> str:
    classes = ["X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word]
    return "".join([mark for mark, _ in groupby(classes)])


def hmmlearn_marginals(sentences: Lists, tags: Lists) -> Callable[[Lists], Any]:
    """Return a function that numbers the words and runs the textbook HMM in hmmlearn's faster implementation."""
    import numpy as np
    from hmmlearn.hmm import CategoricalHMM

    words = {word: i for i, word in enumerate(set().union(*sentences), 1)}
    states = {tag: i for i, tag in enumerate(set().union(*tags))}
    steps, emissions = np.full((len(states) + 1, len(states)), 0.1), np.full((len(states), len(words) + 1), 0.1)
    for row, labels in zip(sentences, tags, strict=True):
        path = [states[tag] for tag in labels]
        np.add.at(steps, ([-1, *path[:-1]], path), 1)
        np.add.at(emissions, (path, [words[word] for word in row]), 1)
    model = CategoricalHMM(len(states), implementation="scaling")
    steps, model.emissionprob_ = (table / table.sum(axis=1, keepdims=True) for table in (steps, emissions))
    model.startprob_, model.transmat_ = steps[-1], steps[:-1]
    return lambda batch: model.predict_proba(
        np.array([words.get(word, 0) for row in batch for word in row])[:, None], list(map(len, batch))
    )


def plain_reader(path: Path) -> tuple[Lists, Lists]:
    """Read a clean tab-separated file with known columns, as a user's own loop would. No tag is repaired."""
    word, tag = {".conllu": (1, 3), ".iob2": (1, 2)}.get(path.suffix, (0, -1))
    sentences, tags = [[]], [[]]
    for line in path.read_text(encoding="utf-8").split("\n"):
        cells = line.split("\t")
        if not line.strip():
            sentences.append([])
            tags.append([])
        elif cells[0].isdigit() if word else not line.startswith("## "):
            sentences[-1].append(cells[word])
            tags[-1].append(cells[tag])
    return [row for row in sentences if row], [row for row in tags if row]


def spacy_recogniser(name: str) -> Any:
    """Load a pipeline with only the components that its entities need."""
    import spacy

    return spacy.load(name, enable=["transformer", "ner"] if name.endswith("trf") else ["ner"])


def transformer(name: str) -> Callable[[list[str]], Any]:
    """Return a function that finds entities by `transformers.pipeline`, in batches of sentences of like length."""
    from transformers import pipeline

    recognise = pipeline("token-classification", name, aggregation_strategy="first", device="cpu")
    return lambda sentences: recognise(sorted(sentences, key=len), batch_size=16)
