"""Training a CRF, an epoch at a time."""

from dataclasses import replace

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array, batches, offsets_of, ranges
from tagger.data.spans import Spans
from tagger.lattice.structure import padded
from tagger.models.crf.features import WINDOW, choose, lay_track, places_of, track_length
from tagger.models.crf.gazetteers import Gazetteer, remembered
from tagger.models.crf.gradient import Examples, Learner, Work, learn
from tagger.models.crf.scorer import Features, Scorer, Weights, gram_columns, graph_of
from tagger.models.crf.templates import built_in
from tagger.models.crf.usage import EDGE, Usage
from tagger.models.roles import Roles
from tagger.models.vectors.pieces import Pieces
from tagger.models.vectors.weights import VectorWeights
from tagger.runtime.jit import kernel
from tagger.runtime.simd import LANES

_MOST_WEIGHTS = 1 << 27
X = dict(
    rate=0.2,
    vrate=0.1,
    tol=0.03,
    steprate=0.05,
    cost=1.0,
    miss=0.5,
    ty=0.5,
    p=0.1,
    least=0.2,
    beam=6.0,
    sure=0.002,
    rest=4,
    rare=0,
    vrare=1,
    hide=0.6,
)


class Training:
    def __init__(
        self, corpus: Corpus, roles: Roles, characters: bool, gazetteers: list[Gazetteer], vectors: Pieces | None
    ) -> None:
        offsets, size = corpus.sentences.offsets, len(roles)
        words, numbers = corpus.sentences.tokens.distinct()
        self.roles, self.words = roles, words.take(np.argsort(-np.bincount(numbers), kind="stable"))
        usage = Usage.of(words, numbers, offsets)
        spelling, track = np.vstack([usage.describe(words), EDGE]), np.empty(track_length(offsets), np.int32)
        lay_track(numbers, offsets, len(words), track)
        columns = gram_columns(track, spelling, spelling, gazetteers, spare=roles.spans)
        if roles.spans and len((spans := Spans.of(corpus.tags)).starts):
            gazetteers = [*gazetteers, remembered(spans, offsets, columns)]
        templates = built_in(characters, len(gazetteers))
        self.features = Features(
            templates, usage, gazetteers, *choose(templates, spelling, track, columns, _MOST_WEIGHTS // size)
        )
        rows = self.features.word_rows(spelling), self.features.gram_rows(columns)
        _negate_rare(rows[1], None, 1)
        _negate_rare(rows[0], np.bincount(track), X["vrare" if vectors else "rare"])
        self.examples = Examples(
            offsets, track, *rows, corpus.tags.ids, roles.of(corpus.tags), roles.label_of, _costs(roles)
        )
        self.vectors = VectorWeights(vectors, words, spelling, size) if vectors else None
        self._places = places_of(offsets) if vectors else offsets

        slots = sum(len(template.shifts) for template in templates.words + templates.grams)
        self._valid, self._lengths = roles.valid_steps(), np.diff(offsets)
        self._work = Work.empty(self._lengths.max(), size, slots)
        self.weights = Weights(
            np.zeros(self.features.row_count * size + LANES, np.float32), np.zeros(self._valid.shape, np.float32)
        )
        squares, masks = np.full(self.features.row_count, 0.01, np.float32), np.ones((256, slots), np.int64)
        self.learner = Learner(
            self.weights.features,
            squares,
            X["rate"],
            X["tol"],
            X["beam"],
            np.zeros(offsets[-1], np.uint8),
            X["sure"],
            X["rest"],
            masks,
            _sharing(roles),
        )
        self._step_squares = np.ones(self._valid.shape)
        self._live = [*self.weights, *([self.vectors.weights] if self.vectors else [])]
        self.average, self._shares = [np.zeros(part.shape, np.float32) for part in self._live], 0.0
        """The weights of the features, the steps and any vectors, averaged over the epochs."""

    def epoch(self, sentences: Array, random: np.random.Generator, share: float) -> float:
        """Learn from these sentences in a random order, and return their loss. `share` is its part in the average."""
        order = random.permutation(sentences)
        self.learner.masks[:] = (random.random(self.learner.masks.shape) >= X["p"]) * (
            1 + (random.random((256, 1)) >= X["hide"])
        )
        loss, offsets = 0.0, offsets_of(self._lengths[order])
        for rows in batches(offsets, int(np.clip(offsets[-1] // 64, 64, 2048))):
            tokens = offsets[rows.stop] - offsets[rows.start] if self.vectors else 0
            by_token = np.zeros((tokens, len(self.roles)), np.float32)
            if self.vectors:
                firsts = self.examples.offsets[order[rows]]
                places = self._places[ranges(firsts, firsts + self._lengths[order[rows]])[0]]
                self.vectors.add_scores(self.examples.track, places, by_token)
            batch_loss, gradient = self.learn(order[rows], by_token)
            if self.vectors:
                self.vectors.learn(by_token)
            self._step_squares += gradient**2
            self.weights.steps[:] -= X["steprate"] * gradient / np.sqrt(self._step_squares)
            loss += batch_loss
        if share:
            self._shares += share
            for average, part in zip(self.average, self._live, strict=True):
                _blend(average.reshape(-1), part.reshape(-1), share / self._shares)
        return loss

    def learn(self, order: Array, by_token: Array) -> tuple[float, Array]:
        """The loss of some sentences, and its gradient for the steps."""
        graph = graph_of(self.weights.steps, self._valid, self.roles)
        expected, counted = np.zeros_like(graph.linear.matrix), np.zeros(self._valid.shape)
        model = self.learner, graph.linear, graph.reverse
        loss = learn(self.examples, self.features.layout, order, *model, self._work, by_token, expected, counted)
        counted[:-1, :-1] += (expected * graph.linear.matrix)[:, : graph.size]
        return loss, counted

    def draft(self, parts: list[Array]) -> Scorer:
        """A scorer that is quick to make, for checking on a few sentences."""
        pieces = self.vectors.folded(parts[2]) if self.vectors else None
        return Scorer(self.roles, self.features, Weights(*parts[:2]), pieces, self.words.take(slice(0)))

    def finished(self, parts: list[Array]) -> Scorer:
        """Without the features that came to nothing, and rounded as the file will hold it."""
        size, features = len(self.roles), self.features
        rows, bounds = parts[0][:-LANES].reshape(-1, size), np.append(features.index.first_rows, features.row_count)
        kept = np.maximum.reduceat(np.einsum("ij,ij->i", rows, rows), bounds[:-1]) >= X["least"] ** 2
        sizes = np.diff(offsets_of(kept)[offsets_of(features.sizes)])
        rows = rows[np.append(np.arange(WINDOW), ranges(bounds[:-1][kept], bounds[1:][kept])[0])]
        weights = Weights.of(rows.astype(np.float16), parts[1])
        pieces = self.vectors.folded(parts[2]) if self.vectors else None
        pieces = pieces and pieces._replace(rows=pieces.rows.astype(np.float16).astype(np.float32))
        return Scorer(self.roles, replace(features, keys=features.keys[kept], sizes=sizes), weights, pieces, self.words)


def _negate_rare(rows: Array, frequencies: Array | None, rare: int) -> None:
    """Mark the features that occur at most `rare` times."""
    for column in rows.T:
        column[(np.bincount(column, frequencies) <= rare)[column]] *= -1


def _sharing(roles: Roles) -> Array:
    types = (roles.label_of + 1) // 2 if roles.spans else np.arange(len(roles))
    return padded(((np.eye(len(roles)) + X["ty"] * (types[:, None] == types)) / (1 + X["ty"])).astype(np.float32), 0)


def _costs(roles: Roles) -> Array:
    wrong = np.arange(len(roles.labels))[:, None] != roles.label_of
    costs = wrong * (X["cost"] + X["miss"] * roles.spans * (roles.label_of == 0))
    return np.vstack([costs, np.zeros(len(roles))]).astype(np.float32)


@kernel
def _blend(average: Array, part: Array, share: float) -> None:
    for i in range(len(part)):
        average[i] += np.float32(share) * (part[i] - average[i])
