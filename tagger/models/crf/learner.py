"""A CRF is trained an epoch at a time, by AdaGrad with dropout."""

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
from tagger.models.crf.descent import AdaGrad, train_sentences
from tagger.models.crf.examples import features_from_part, prepare
from tagger.models.crf.scorer import FeatureScorer, flat_weights
from tagger.models.crf.vector_weights import VectorWeights
from tagger.models.training.objective import Targets, Workspace
from tagger.runtime.simd import LANES

DROPOUT = 0.15
_TRANSITION_RATE = 0.05
_RARE_DROPOUT = 0.5  # This drops all of a token's rare features at once, as happens in new text.
_LEAST_WEIGHT = 0.2
_VECTOR_PRECISION = 0.06


class FeatureLearner:
    def __init__(
        self,
        corpus: Corpus,
        words: CorpusWords,
        states: StateSpace,
        targets: Targets,
        characters: bool,
        gazetteers: list[Gazetteer],
        dropout: float = DROPOUT,
    ) -> None:
        self.states, self.targets = states, targets
        self._words = words.commonest_first
        self._dropout = dropout
        self._lengths = np.diff(targets.offsets)
        self._work = Workspace.empty(targets)
        self.features, self._examples = prepare(corpus, words, len(states), characters, gazetteers)
        index = self.features.index
        slots = len(index.arrays.word_slots) + len(index.arrays.gram_slots)
        self.adagrad = AdaGrad.initial(states, index.row_count, slots, targets.offsets)
        self.adagrad.squares[self._rows_past_the_end()] = np.inf  # These weights never move.
        self.transition_weights = np.zeros((len(states) + 1, len(states) + 1), np.float32)
        self._transition_squares = np.ones(self.transition_weights.shape)
        self.parameters = [self.adagrad.weights, self.transition_weights]
        self._vectors = words.vectors and VectorWeights(words.vectors, len(states))
        if self._vectors:
            self._places = padded_positions(targets.offsets)
            self.parameters.append(self._vectors.weights)

    def _rows_past_the_end(self) -> Array:
        """Return the rows by which a long n-gram would let the next sentence's first token score a sentence's last."""
        index, rows = self.features.index, [np.zeros(0, np.int32)]
        for template, rank, shift in index.arrays.gram_slots:
            if len(index.templates.grams[template].columns) - 1 - shift > REACH:
                lasts = padded_positions(self.targets.offsets)[self.targets.offsets[1:][self._lengths > 0] - 1]
                rows.append(abs(self._examples.gram_rows[lasts - shift, template]) + rank)
        return np.concatenate(rows)

    def epoch(self, sentences: Array, random: np.random.Generator, number: int) -> float:
        masks = self.adagrad.dropout_masks
        keeps_common = random.random(masks.shape) >= self._dropout
        masks[:] = keeps_common * (1 + (random.random((len(masks), 1)) >= _RARE_DROPOUT))
        offsets = offsets_of(self._lengths[sentences])
        return sum(self._batch(sentences[rows]) for rows in batches(offsets, int(np.clip(offsets[-1] // 64, 64, 2048))))

    def _batch(self, sentences: Array) -> float:
        """Learn a batch and return its loss. Features' weights move after each sentence, and all others at the end."""
        extra_scores = np.zeros((self._lengths[sentences].sum() if self._vectors else 0, len(self.states)), np.float32)
        if self._vectors:
            tokens = ranges(self.targets.offsets[sentences], self.targets.offsets[sentences + 1])[0]
            self._vectors.add_scores(self._examples.padded, self._places[tokens], extra_scores)
        loss, gradient = self.learn(sentences, extra_scores)
        if self._vectors:
            self._vectors.learn(extra_scores)
        self._transition_squares += gradient**2
        self.transition_weights -= _TRANSITION_RATE * gradient / np.sqrt(self._transition_squares)
        return loss

    def learn(self, sentences: Array, extra_scores: Array) -> tuple[float, Array]:
        """Update the features' weights on some sentences. Return the loss and its gradient for the transitions."""
        transitions = self.states.transitions(self.transition_weights)
        data = self._examples, self.features.index.arrays, self.targets
        loss = train_sentences(
            *data, sentences, self.adagrad, transitions.exp, transitions.exp_transposed, self._work, extra_scores
        )
        return loss, self._work.take_transition_gradient(transitions)

    def snapshot(self, parameters: list[Array], learned: Corpus | None = None) -> ChainScorer:
        no_words = self._words.take(slice(0))
        features = features_from_part(learned, self.features) if learned else self.features
        source = FeatureScorer(features, parameters[0], self._mapped(parameters), no_words, len(self.states))
        return ChainScorer(self.states, source, parameters[1])

    def finish(self, parameters: list[Array]) -> ChainScorer:
        """End the training: drop features with negligible weights, and round the rest as the file holds them."""
        del self.adagrad, self.parameters, self._examples  # This frees memory for the copies below.
        rows, index = parameters[0][:-LANES].reshape(-1, len(self.states)), self.features.index
        sizes = np.maximum.reduceat(np.einsum("ij,ij->i", rows, rows), index.row_bounds[:-1])
        index, kept_rows = index.only(sizes >= _LEAST_WEIGHT**2)
        weights, vectors = flat_weights(rows[kept_rows].astype(np.float16)), self._mapped(parameters)
        features = self.features._replace(index=index)
        source = FeatureScorer(features, weights, vectors.folded(_VECTOR_PRECISION), self._words, len(self.states))
        return ChainScorer(self.states, source, parameters[1])

    def _mapped(self, parameters: list[Array]) -> MappedVectors:
        return self._vectors.vectors.mapped(parameters[2]) if self._vectors else MappedVectors()
