"""The network is trained an epoch at a time, by Adam with dropout."""

import math
from dataclasses import dataclass

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array, batches, offsets_of, ranges
from tagger.data.keys import distinct
from tagger.data.matrices import aligned, in_panels, multiply
from tagger.decoding.scorer import ChainScorer
from tagger.decoding.states import StateSpace
from tagger.features.corpus_words import CorpusWords
from tagger.features.index import FeatureIndex
from tagger.features.templates import WINDOW, embedding_templates
from tagger.features.vectors.table import MappedVectors
from tagger.models.neural.adam import Adam
from tagger.models.neural.layers import Convolution, sum_embeddings
from tagger.models.neural.network import Network, Tape, check_architecture
from tagger.models.neural.scorer import NetworkScorer
from tagger.models.neural.stored import restore_network, store_network
from tagger.models.training.objective import Targets, Workspace, scores_to_gradient
from tagger.runtime.jit import kernel

_EMBEDDINGS, _TRANSITIONS, _VECTOR_WEIGHTS, _OUTPUT, _LAYERS = range(5)
"""These are places in the list of parameters. From _LAYERS on come each layer's weights and edges."""
_MASK_POOL = 1 << 20


@dataclass(frozen=True)
class Recipe:
    """These are the network's hyperparameters, chosen on the dev splits of five corpora."""

    width: int = 192
    channels: int = 96
    shifts: tuple[tuple[int, ...], ...] = ((-1, 0, 1), (-1, 0, 1), (-3, 0, 3))
    batch_tokens: int = 600
    rate: float = 0.003
    embedding_rate: float = 0.6
    """This multiplies `rate`. Embeddings learn slowly and the vectors' weights fast, as only those carry to new words.
    """
    vector_rate: float = 10.0
    dropout: float = 0.2
    word_dropout: float = 0.3
    """The feature that identifies the word is dropped with this probability."""
    rare_dropout: float = 10.0
    """A feature that occurs n times is also dropped with odds of `rare_dropout` to n (Kiperwasser and Goldberg 2016).
    """
    cost: float = 0.5
    """This multiplies the CRF's cost of a mistake."""
    most_features: int = 60_000
    vector_precision: float = 0.25
    """The file rounds the vectors to steps of this share of their typical value."""
    window: int = 1
    """So many tokens make up the word that the network sees."""

    def __post_init__(self) -> None:
        check_architecture(self.width, self.channels, self.shifts)


class NetworkLearner:
    def __init__(
        self, words: CorpusWords, states: StateSpace, targets: Targets, epochs: int, recipe: Recipe, seed: int
    ) -> None:
        self.states, self._words, self._epochs, self._recipe = states, words, epochs, recipe
        self.targets = targets._replace(beam=10.0, tolerance=0.003, costs=targets.costs * np.float32(recipe.cost))
        self._work = Workspace.empty(targets)
        self._lengths = np.diff(targets.offsets)
        self._steps_taken = 0

        templates, spelling = embedding_templates(), words.spelling[:-1]
        least_counts = [2] * len(templates.words)
        self._index = FeatureIndex.select(
            templates, spelling, words.frequencies, spelling, least_counts, recipe.most_features
        )
        self._rows = self._index.word_rows(spelling)
        counts = np.bincount(self._rows.ravel(), np.repeat(words.frequencies, self._rows.shape[1]))[self._rows]
        self._drop_chances = (recipe.rare_dropout / (recipe.rare_dropout + counts)).astype(np.float32)
        self._drop_chances[:, 0] += recipe.word_dropout * (1 - self._drop_chances[:, 0])
        self._vectors = words.vectors.values if words.vectors else np.zeros((len(spelling), 0), np.float32)

        random = np.random.default_rng(seed)
        self.parameters = self._initial_parameters(random)
        self._gradients = [np.zeros(part.shape if i else 0, np.float32) for i, part in enumerate(self.parameters)]
        rates = {_EMBEDDINGS: recipe.embedding_rate, _VECTOR_WEIGHTS: recipe.vector_rate}
        self._optimisers = [Adam(part, rates.get(i, 1)) for i, part in enumerate(self.parameters)]
        self._mask_pool = np.where(random.random(_MASK_POOL) < recipe.dropout, 0, np.float32(1 / (1 - recipe.dropout)))

    def _initial_parameters(self, random: np.random.Generator) -> list[Array]:
        recipe, size = self._recipe, len(self.states)

        def uniform(rows: int, columns: int, deviation: float) -> Array:
            return in_panels((random.random((rows, columns), np.float32) - 0.5) * np.float32(deviation * math.sqrt(12)))

        parameters = [
            uniform(self._index.row_count, recipe.width, 0.1),
            np.zeros((size + 1, size + 1), np.float32),
            uniform(self._vectors.shape[1], recipe.width, 0.3 * recipe.vector_rate),
            uniform(recipe.channels, size, 0.05),
        ]
        parameters[_EMBEDDINGS][:WINDOW] = 0
        for i, shifts in enumerate(recipe.shifts):
            inputs = recipe.channels if i else recipe.width
            parameters.append(uniform(inputs, len(shifts) * recipe.channels, 1 / math.sqrt(inputs * len(shifts))))
            parameters.append(aligned((len(shifts) + 1, recipe.channels), 0, np.float32))
        return parameters

    def _network(self, parameters: list[Array]) -> Network:
        layers = zip(
            parameters[_LAYERS::2], parameters[_LAYERS + 1 :: 2], map(np.array, self._recipe.shifts), strict=True
        )
        return Network(parameters[_EMBEDDINGS], [Convolution(*layer) for layer in layers], parameters[_OUTPUT])

    def epoch(self, sentences: Array, random: np.random.Generator, number: int) -> float:
        """Learn an epoch and return its loss. The rate warms up over the first steps, and then decays linearly to 0."""
        offsets, loss = offsets_of(self._lengths[sentences]), 0.0
        for rows in batches(offsets, int(np.clip(offsets[-1] // 64, 64, self._recipe.batch_tokens))):
            self._steps_taken += 1
            done = (number + rows.start / len(sentences)) / self._epochs
            rate = self._recipe.rate * min(1, self._steps_taken / 100) * (1 - done)
            batch_loss, touched, gradients = self.gradients(sentences[rows], random)
            for i, optimiser in enumerate(self._optimisers):
                optimiser.step(gradients[i], rate, touched if i == _EMBEDDINGS else None)
            loss += batch_loss
        return loss

    def gradients(self, sentences: Array, random: np.random.Generator) -> tuple[float, Array, list[Array]]:
        """Return the loss, the embeddings' rows that were used, and the gradients for those and all the rest."""
        tokens, offsets = ranges(self.targets.offsets[sentences], self.targets.offsets[sentences + 1])
        numbers, firsts = distinct(self._words.numbers[tokens].astype(np.int64))
        words, network = self._words.numbers[tokens[firsts]], self._network(self.parameters)
        tape = Tape(lambda shape: self._mask(shape, random))
        rows = self._rows[words] * (
            random.random((len(words), self._rows.shape[1]), np.float32) >= self._drop_chances[words]
        )
        vectors = self._vectors[words]
        vectors *= self._mask(vectors.shape, random)

        sums = sum_embeddings(network.embeddings, rows)
        sums += multiply(vectors, self.parameters[_VECTOR_WEIGHTS])
        taps = network.word_taps(sums, tape)
        grad_scores = network.token_scores(taps, taps, numbers, offsets, tape)
        transitions = self.states.transitions(self.parameters[_TRANSITIONS])
        loss = scores_to_gradient(
            self.targets, sentences, transitions.exp, transitions.exp_transposed, self._work, grad_scores
        )

        gradients = self._gradients
        grad_sums = network.backward(tape, grad_scores, numbers, offsets, self._network(gradients))
        gradients[_TRANSITIONS] = self._work.take_transition_gradient(transitions).astype(np.float32)
        gradients[_VECTOR_WEIGHTS] = multiply(vectors.T, grad_sums)
        places, firsts = distinct(np.append(0, rows))  # The first is the row for no feature, which stays zero.
        grad_rows = np.zeros((len(firsts), grad_sums.shape[1]), np.float32)
        _add_to_rows(grad_sums, places[1:].reshape(rows.shape), grad_rows)
        return loss, rows.ravel()[firsts[1:] - 1].astype(np.int64), [grad_rows[1:], *gradients[1:]]

    def _mask(self, shape: tuple[int, ...], random: np.random.Generator) -> Array:
        """Return a dropout mask. Cutting it from a pool of random values is far quicker than drawing it."""
        size = math.prod(shape)
        if size >= _MASK_POOL:
            return np.resize(self._mask_pool, shape)
        return self._mask_pool[random.integers(_MASK_POOL - size) :][:size].reshape(shape)

    def snapshot(self, parameters: list[Array], learned: Corpus | None = None) -> ChainScorer:
        return ChainScorer(self.states, self._scorer(parameters, self._mapped(parameters)), parameters[_TRANSITIONS])

    def finish(self, parameters: list[Array]) -> ChainScorer:
        """Return the trained scorer, with its weights rounded as the file holds them."""
        stored = store_network(self._scorer(parameters, self._mapped(parameters).folded(self._recipe.vector_precision)))
        source = restore_network(stored, len(self.states), self._words.commonest_first)
        return ChainScorer(self.states, source, parameters[_TRANSITIONS])

    def _scorer(self, parameters: list[Array], vectors: MappedVectors) -> NetworkScorer:
        no_words, network = self._words.words.take(slice(0)), self._network(parameters)
        return NetworkScorer(
            self._index, self._words.word_counts, network, vectors, no_words, len(self.states), self._recipe.window
        )

    def _mapped(self, parameters: list[Array]) -> MappedVectors:
        return self._words.vectors.mapped(parameters[_VECTOR_WEIGHTS]) if self._words.vectors else MappedVectors()


@kernel
def _add_to_rows(grad_words: Array, places: Array, grad_rows: Array) -> None:
    """Add each word's gradient, (words, width), to the rows `places[word]` of `grad_rows`."""
    for word in range(len(places)):
        source = grad_words[word]
        for place in places[word]:
            target = grad_rows[place]
            for i in range(len(source)):
                target[i] += source[i]
