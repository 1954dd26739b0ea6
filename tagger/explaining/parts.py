"""This module splits the difference between two paths' scores into the reasons that add up to it."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from tagger.data.arrays import Array, ranges
from tagger.data.sentences import Sentences
from tagger.decoding.scorer import ChainScorer
from tagger.explaining.features import SentenceFeatures
from tagger.explaining.reasons import Reason, in_quotes
from tagger.lattice import Lattice, Transitions
from tagger.models import CRF, HMM, Tagger
from tagger.models.crf.scorer import FeatureScorer
from tagger.models.neural.scorer import Mixture, NetworkScorer
from tagger.models.renaming import RenamedModel

_ROUNDING = 1e-3  # Scores that were summed in float32 may be off by this much.
_NOTHING = 1e-5
_NEAR = 3  # So many tokens on each side are blanked, one at a time.
_IN_SIGHT = 24  # So many tokens are scored on each side of a blank, which is further than the network sees.


class ScoreParts:
    """This takes one sentence's scores apart. `paths` is always (2, tokens) nodes: the best path and the runner-up."""

    def __init__(
        self, model: Tagger, sentence: Sentences, lattice: Lattice, transitions: Transitions, own_scores: Array
    ) -> None:
        """`own_scores`, (nodes,), are the lattice's emissions before the document's votes."""
        self._lattice = lattice
        self._transitions = transitions
        self._own_scores = own_scores
        self._words = sentence.tokens.to_list()
        self._labels = model.labels
        model = model.original if isinstance(model, RenamedModel) else model
        self._is_hmm = isinstance(model, HMM)
        self._features: SentenceFeatures | None = None
        self._network: _Network | None = None
        self._network_weight = 0.0
        scorer = model.trained.scorer
        if isinstance(model, CRF) and isinstance(scorer, ChainScorer):
            source = scorer.source
            network, features, self._network_weight = source if isinstance(source, Mixture) else (None, source, 0.0)
            if isinstance(features, FeatureScorer):
                names = [*map(str, model.describe()["settings"]["gazetteers"] or [])]
                self._features = SentenceFeatures(features, sentence, len(scorer.states), names)
            if network:
                self._network = _Network(network, sentence, self._network_weight)

    def tags(self, path: Array) -> list[str]:
        return [self._labels[label] for label in self._transitions.labels[self._lattice.states[path]]]

    def margin(self, paths: Array) -> float:
        emissions = self._lattice.emissions[paths].sum(axis=1, dtype=float)
        best, runner_up = emissions + self._transition_scores(paths).sum(axis=1)
        return float(best - runner_up)

    def reasons(self, token: int, paths: Array) -> list[Reason]:
        """Return the reasons, worded as seen from `token`. A feature that scores several tokens is one reason."""
        changed = np.flatnonzero(paths[0] != paths[1])
        states = self._lattice.states[paths]
        sums: dict[tuple[str, str], Array] = defaultdict(lambda: np.zeros(2))
        for place in changed.tolist():
            for kind, text, scores in self._at(place, paths[:, place], token):
                sums[kind, text] += scores
        reasons = [Reason(kind, text, *scores.tolist()) for (kind, text), scores in sums.items()]
        reasons += self._transition_reasons(paths, np.union1d(changed, changed + 1))
        if self._network:
            reasons.append(self._network.reason(changed, states))
        return sorted(
            (reason for reason in reasons if abs(reason.weight) > _NOTHING), key=lambda reason: -abs(reason.weight)
        )

    def _at(self, place: int, nodes: Array, token: int) -> Iterator[tuple[str, str, Array]]:
        """Yield the kind, text and two scores of each part of the emissions of two `nodes`, but for the network's."""
        states = self._lattice.states[nodes]
        word = in_quotes(self._words[place])
        rest = self._own_scores[nodes].astype(np.float64)
        yield "context", f"the other mentions of {word} in the text", self._lattice.emissions[nodes] - rest
        if self._network:
            rest -= self._network.scores[place, states]
        for kind, about, text, weights in self._features.at(place) if self._features else ():
            scores = (1 - self._network_weight) * weights[states]
            rest -= scores
            yield kind, text if about is None else f"{_subject(about - token)} {text}", scores
        if self._is_hmm:
            yield "emission", f"emission of {word} by {_contrast(*self.tags(nodes))}", rest
        elif not (self._features or self._network) or np.abs(rest).max() > _ROUNDING:
            yield "model", f"the model's score for {word} as {_contrast(*self.tags(nodes))}", rest

    def _transition_scores(self, paths: Array) -> Array:
        """Return the scores of the transition into each token and of that to the end, as (2, tokens + 1)."""
        start, matrix, end = self._transitions.log
        states = self._lattice.states[paths]
        transitions = [start[states[:, :1]], matrix[states[:, :-1], states[:, 1:]], end[states[:, -1:]]]
        return np.hstack(transitions, dtype=np.float64)

    def _transition_reasons(self, paths: Array, places: Array) -> Iterator[Reason]:
        scores = self._transition_scores(paths)
        padded = [["start", *self.tags(path), "end"] for path in paths]
        for place in places:
            transitions = (" → ".join(tags[place : place + 2]) for tags in padded)
            yield Reason("transition", f"transition {_contrast(*transitions)}", *scores[:, place].tolist())


class _Network:
    """This holds the network's share of one sentence's scores, and what is left of it with each word blanked."""

    def __init__(self, scorer: NetworkScorer, sentence: Sentences, weight: float) -> None:
        self._words = sentence.tokens.to_list()
        self.scores = weight * scorer.scores(sentence)
        places = np.arange(len(self._words))
        firsts = np.maximum(places - _IN_SIGHT, 0)
        seen, offsets = ranges(firsts, np.minimum(places + _IN_SIGHT + 1, len(places)))
        self._shifts = offsets[:-1] - firsts
        tokens = sentence.tokens.take(seen)
        tokens.ends[self._shifts + places] = tokens.starts[self._shifts + places]
        self._blanked = weight * scorer.scores(Sentences(tokens, offsets))

    def reason(self, changed: Array, states: Array) -> Reason:
        """Return the network's reason. `changed` are the tokens at which `states`, (2, tokens), differ."""
        losses = []
        for blank in range(max(changed[0] - _NEAR, 0), min(changed[-1] + _NEAR + 1, len(self._words))):
            near = changed[abs(changed - blank) <= _IN_SIGHT // 2]
            lost = self.scores[near, states[:, near]] - self._blanked[self._shifts[blank] + near, states[:, near]]
            losses.append((self._words[blank], float((lost[0] - lost[1]).sum())))
        for_tag, for_runner_up = self.scores[changed, states[:, changed]].sum(axis=1, dtype=float).tolist()
        without = tuple(sorted(losses, key=lambda loss: -abs(loss[1])))
        return Reason("network", "the network", for_tag, for_runner_up, without)


def _contrast(best: str, runner_up: str) -> str:
    """Word the contrast of two tags. They may be the same tag in two states, such as at an entity's end or not."""
    return f"{best}, given the tags around it" if best == runner_up else f"{best}, not {runner_up}"


def _subject(distance: int) -> str:
    named = {0: "the word", -1: "the word before", 1: "the next word"}
    return named.get(distance, f"the word {abs(distance)} {'back' if distance < 0 else 'on'}")
