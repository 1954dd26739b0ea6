"""A small ambiguous language to train on, and the enumeration that the models are checked against."""

from collections import defaultdict
from functools import cache
from itertools import pairwise, product

import numpy as np

from tagger import CRF, HMM, NeuralCRF
from tagger.data.sentences import Sentences

NAMES = {
    "PER": ["Mira", "Jordan", "Zoë", "O'Neil", "Paris", "Bill"],
    "LOC": ["Porto", "Jordan", "Paris", "Köln", "Lake"],
}
WORDS = {
    "DET": ["the", "a", "that"],
    "NOUN": ["bill", "lake", "café", "saw", "flies"],
    "VERB": ["saw", "flies", "met", "bill", "isn't"],
    "ADP": ["to", "in", "that"],
}
MAKERS = {
    "hmm": HMM,
    "order-2": lambda **settings: HMM(order=2, **settings),
    "add-k": lambda **settings: HMM(smoothing="add-k", **settings),
    "crf": lambda **settings: CRF(**{"epochs": 2} | settings),
    "neural": lambda **settings: NeuralCRF(**{"epochs": 2, "network_weight": 0.5} | settings),
}
HMMS = [kind for kind in MAKERS if kind not in ("crf", "neural")]
PROBES = [
    ["Jordan", "Paris", "saw", "Lake"],
    ["the", "Quux", "Porto", "flies"],
    ["bill", "that", "saw"],
    [],
    ["Zed"],
    ["to", "Jordan", "zorb", "Bill"],
]


def sample(count, spans=True, seed=0):
    """(sentences, tags), with entities or with parts of speech."""
    random, sentences, tags = np.random.default_rng(seed), [], []

    def pick(options):
        return options[random.integers(len(options))]

    for _ in range(count):
        rows = []
        for part in pick(["PER VERB ADP LOC", "DET NOUN VERB PER", "LOC PER VERB", "DET NOUN", "PER VERB DET"]).split():
            if part in NAMES:
                for i in range(pick([1, 1, 2, 3])):
                    rows.append((pick(NAMES[part]), f"{'I' if i else 'B'}-{part}" if spans else "PROPN"))
            else:
                rows.append((pick(WORDS[part]), "O" if spans else part))
        sentences.append([word for word, _ in rows])
        tags.append([tag for _, tag in rows])
    return sentences, tags


@cache
def trained(kind, spans=True):
    return MAKERS[kind]().fit(*sample(60, spans), dev=sample(40, spans, seed=1))


def is_valid(tags):
    return all(not tag.startswith("I-") or before[2:] == tag[2:] for before, tag in pairwise(["O", *tags]))


def entities(tags):
    """{(start, end, type)}"""
    ends = [i for i, tag in enumerate([*tags, "O"]) if not tag.startswith("I-")]
    return {(start, end, tags[start][2:]) for start, end in pairwise(ends) if tags[start] != "O"}


def state_paths(scorer, tokens, opened=None, ended=True):
    """(states, log score) of every possible path through the sentence's lattice."""
    if not ended:  # any tag may come next
        lattice = scorer.lattice(Sentences.of([[*tokens, "next"]]), np.array([len(tokens)]))
    else:
        lattice = scorer.lattice(Sentences.of([tokens]), opened)
    start, matrix, end = scorer.transitions.log
    paths = [((), 0.0)]
    for first, last in pairwise(lattice.node_offsets[: len(tokens) + 1]):
        nodes = list(zip(lattice.states[first:last].tolist(), lattice.emissions[first:last].tolist(), strict=True))
        paths = [
            ((*path, state), score + own + float(step))
            for (path, score), (state, own) in product(paths, nodes)
            if (step := matrix[path[-1], state] if path else start[state]) > -np.inf
        ]
    paths = [(path, score + (float(end[path[-1]]) if path and ended else 0)) for path, score in paths]
    return [(path, score) for path, score in paths if score > -np.inf]


class Enumerated:
    """A sentence's tag sequences with their probabilities, likeliest first."""

    def __init__(self, model, tokens, opened=None, keep=lambda tags: True, ended=True):
        scorer, self.labels, weights = model.trained.scorer, model.labels, defaultdict(float)
        for path, score in state_paths(scorer, tokens, opened, ended):
            if keep(tags := tuple(self.labels[scorer.transitions.labels[state]] for state in path)):
                weights[tags] += np.exp(score)
        total = sum(weights.values())
        self.log_score = np.log(total)
        self.sequences = {tags: weights[tags] / total for tags in sorted(weights, key=weights.get, reverse=True)}
        self.marginals, self.entities = np.zeros((len(tokens), len(self.labels))), defaultdict(float)
        for tags, probability in self.sequences.items():
            self.marginals[self.nodes(tags)] += probability
            for entity in entities(tags) if model.finds_spans else ():
                self.entities[entity] += probability

    def nodes(self, tags):
        return np.arange(len(tags)), np.array([self.labels.index(tag) for tag in tags], int)

    def is_best(self, tags):
        return self.sequences[tuple(tags)] >= max(self.sequences.values()) * (1 - 1e-4)
