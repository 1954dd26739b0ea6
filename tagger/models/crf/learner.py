"""Training a CRF, an epoch at a time: AdaGrad with dropout."""

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array, batches, offsets_of, ranges
from tagger.decoding.scorer import ChainScorer
from tagger.decoding.states import StateSpace
from tagger.features.corpus_words import CorpusWords
from tagger.features.gazetteers import Gazetteer
from tagger.features.padding import padded_positions
from tagger.features.templates import REACH
from tagger.features.vectors.table import MappedVectors
from tagger.models.crf.descent import AdaGrad, descend
from tagger.models.crf.examples import as_if_learned_from, prepare
from tagger.models.crf.scorer import FeatureScorer, flat_weights
from tagger.models.crf.vector_weights import VectorWeights
from tagger.models.training.objective import Targets, Workspace
from tagger.runtime.simd import LANES

DROPOUT = 0.15
_STEP_RATE = 0.05
_RARE_DROPOUT = 0.5  # of all a token's rare features at once, as in new text
_LEAST_WEIGHT = 0.2
_VECTOR_PRECISION = 0.06


class FeatureLearner:
    def __init__(
        self,
        corpus: Corpus,
        words: CorpusWords,
        roles: StateSpace,
        targets: Targets,
        characters: bool,
        gazetteers: list[Gazetteer],
        dropout: float = DROPOUT,
    ) -> None:
        self.roles, self.targets = roles, targets
        self._words = words.commonest_first
        self._dropout = dropout
        self._lengths = np.diff(targets.offsets)
        self._work = Workspace.empty(targets)
        self.features, self._examples = prepare(corpus, words, len(roles), characters, gazetteers)
        index = self.features.index
        slots = len(index.arrays.word_slots) + len(index.arrays.gram_slots)
        self.state = AdaGrad.initial(roles, index.row_count, slots, targets.offsets)
        self.state.squares[self._rows_past_the_end()] = np.inf  # so that they never move
        self.steps = np.zeros((len(roles) + 1, len(roles) + 1), np.float32)
        self._step_squares = np.ones(self.steps.shape)
        self.parameters = [self.state.weights, self.steps]
        self._vectors = words.vectors and VectorWeights(words.vectors, len(roles))
        if self._vectors:
            self._places = padded_positions(targets.offsets)
            self.parameters.append(self._vectors.weights)

    def _rows_past_the_end(self) -> Array:
        """The weights by which a long n-gram would let the next sentence's first token score a sentence's last."""
        index, rows = self.features.index, [np.zeros(0, np.int32)]
        for template, rank, shift in index.arrays.gram_slots:
            if len(index.templates.grams[template].columns) - 1 - shift > REACH:
                lasts = padded_positions(self.targets.offsets)[self.targets.offsets[1:][self._lengths > 0] - 1]
                rows.append(abs(self._examples.gram_rows[lasts - shift, template]) + rank)
        return np.concatenate(rows)

    def epoch(self, sentences: Array, random: np.random.Generator, number: int) -> float:
        masks = self.state.masks
        keeps_common = random.random(masks.shape) >= self._dropout
        masks[:] = keeps_common * (1 + (random.random((len(masks), 1)) >= _RARE_DROPOUT))
        offsets = offsets_of(self._lengths[sentences])
        return sum(self._batch(sentences[rows]) for rows in batches(offsets, int(np.clip(offsets[-1] // 64, 64, 2048))))

    def _batch(self, sentences: Array) -> float:
        """The features' weights move after each sentence; those of the steps and the vectors, after the batch."""
        by_token = np.zeros((self._lengths[sentences].sum() if self._vectors else 0, len(self.roles)), np.float32)
        if self._vectors:
            tokens = ranges(self.targets.offsets[sentences], self.targets.offsets[sentences + 1])[0]
            self._vectors.add_scores(self._examples.padded, self._places[tokens], by_token)
        loss, gradient = self.learn(sentences, by_token)
        if self._vectors:
            self._vectors.learn(by_token)
        self._step_squares += gradient**2
        self.steps -= _STEP_RATE * gradient / np.sqrt(self._step_squares)
        return loss

    def learn(self, sentences: Array, by_token: Array) -> tuple[float, Array]:
        """The loss of some sentences, and its gradient for the steps."""
        graph, data = self.roles.transitions(self.steps), (self._examples, self.features.index.arrays, self.targets)
        loss = descend(*data, sentences, self.state, graph.linear, graph.reverse, self._work, by_token)
        return loss, self._work.take_step_gradient(graph)

    def draft(self, parameters: list[Array], learned: Corpus | None = None) -> ChainScorer:
        no_words = self._words.take(slice(0))
        features = as_if_learned_from(learned, self.features) if learned else self.features
        source = FeatureScorer(features, parameters[0], self._mapped(parameters), no_words, len(self.roles))
        return ChainScorer(self.roles, source, parameters[1])

    def finish(self, parameters: list[Array]) -> ChainScorer:
        """End the training. Features that came to nothing are dropped, and weights rounded as the file holds them."""
        del self.state, self.parameters, self._examples  # make room
        rows, index = parameters[0][:-LANES].reshape(-1, len(self.roles)), self.features.index
        sizes = np.maximum.reduceat(np.einsum("ij,ij->i", rows, rows), index.row_bounds[:-1])
        index, kept_rows = index.only(sizes >= _LEAST_WEIGHT**2)
        weights, vectors = flat_weights(rows[kept_rows].astype(np.float16)), self._mapped(parameters)
        features = self.features._replace(index=index)
        source = FeatureScorer(features, weights, vectors.folded(_VECTOR_PRECISION), self._words, len(self.roles))
        return ChainScorer(self.roles, source, parameters[1])

    def _mapped(self, parameters: list[Array]) -> MappedVectors:
        return self._vectors.vectors.mapped(parameters[2]) if self._vectors else MappedVectors()
