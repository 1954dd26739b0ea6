"""Semi-supervised training adds expected counts from unlabelled text to the labelled counts.

The E-step is Baum-Welch's (Rabiner 1989, section III-C), and its counts weigh less (Nigam et al. 2000, EM-lambda).
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import batches
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.lattice import Posterior
from tagger.models.hmm.constants import SmoothingConstants
from tagger.models.hmm.counts import ANY_WORD, Counts, SparseCounts, number_words, total
from tagger.models.hmm.scorer import CountScorer
from tagger.models.training.held_out import HeldOut, choose_held_out
from tagger.runtime.errors import InputError
from tagger.runtime.notices import log, progress

Map = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]
SHARD_TOKENS = 1 << 17
_ITERATIONS, _PATIENCE = 8, 2
_LEAST_POSTERIOR = 0.01  # A smaller posterior is not counted, which keeps the counts sparse.
_WEIGHT = 0.1  # An expected count weighs this much against a labelled one.


@dataclass
class BaumWelch:
    text: Sentences
    k: float | None
    constants: SmoothingConstants
    run: Map

    def improve(self, labelled: Counts, corpus: Corpus, dev: Corpus | None) -> Counts:
        """Return the best iteration's counts. They may be the supervised ones, since EM often harms a good tagger.

        Without `dev`, a first run on part of the corpus is scored on the rest, to find how many iterations to take.
        """
        if not len(self.text.tokens):
            raise InputError("the unlabelled text is empty")
        if dev:
            return self._best(labelled, dev)[1]
        aside = corpus.take(choose_held_out(corpus, share=0.25, fewest=20))
        if not aside:
            raise InputError("learning from unlabelled text needs 20 labelled sentences, or a dev corpus, to judge by")
        iterations, _ = self._best(labelled.without(aside.sentences, aside.tags), aside)
        return next(islice(self._iterations(labelled), iterations, None))[0].counts

    def _best(self, labelled: Counts, dev: Corpus) -> tuple[int, Counts]:
        """Return the number and the counts of the iteration that scores best on `dev`."""
        best = 0, labelled
        best_score = -1.0
        subtags = labelled.subtags
        with progress("Baum-Welch", _ITERATIONS) as advance:
            for i, (scorer, log_score) in enumerate(islice(self._iterations(labelled), _ITERATIONS + 1)):
                score = HeldOut.of(scorer, subtags.tag_set, dev).score()
                source = f"the unlabelled text's log score going in {log_score:,.0f}" if i else "supervised"
                log.info("Iteration %d: %s %.2f (%s)", i, subtags.tag_set.metric, 100 * score, source)
                if score > best_score:
                    best = i, scorer.counts
                    best_score = score
                elif i - best[0] >= _PATIENCE:
                    break
                advance(1)
        log.info("Keeping iteration %d%s.", best[0], "" if best[0] else ": the unlabelled text did not help")
        return best

    def _iterations(self, labelled: Counts) -> Iterator[tuple[CountScorer, float]]:
        """Yield the supervised model, and then each iteration's, with the log score of the E-step that made it."""
        shards = [self.text.take(rows) for rows in batches(self.text.offsets, SHARD_TOKENS)]
        counts = labelled
        log_score = 0.0
        while True:
            scorer = CountScorer(counts, self.k, self.constants, cached=False)
            yield scorer, log_score
            expected, log_scores = zip(*self.run(partial(expected_counts, scorer), shards), strict=True)
            counts = labelled + total(expected) * _WEIGHT
            log_score = sum(log_scores)


def expected_counts(scorer: CountScorer, shard: Sentences) -> tuple[Counts, float]:
    """Run the E-step on one shard, and return its expected counts and its log score."""
    known = scorer.counts
    size = scorer.transitions.size
    own = known.own_words()
    words, numbers = number_words(Strings.concat([known.words.take(own), shard.tokens]))
    numbers = numbers[len(own) :]
    expected = np.zeros((size + 1, size + 1))
    emissions = []
    log_score = 0.0
    for rows in batches(shard.offsets, 2 * scorer.batch_tokens):
        lattice = scorer.lattice(shard.take(rows))
        posterior = Posterior(lattice, scorer.transitions)
        tokens = lattice.tokens()
        expected[:-1, :-1] += posterior.expected_transitions()
        for boundary_tokens, counts in (
            (lattice.offsets[:-1], expected[-1]),
            (lattice.offsets[1:] - 1, expected[:, -1]),
        ):
            at_boundary = np.isin(tokens, boundary_tokens[np.diff(lattice.offsets) > 0])
            counts += np.bincount(lattice.states[at_boundary], posterior.node_marginals[at_boundary], size + 1)
        nodes = np.flatnonzero(posterior.node_marginals >= _LEAST_POSTERIOR)
        events = [numbers[shard.offsets[rows.start] + tokens[nodes]], scorer.state_subtags[lattice.states[nodes]]]
        emissions.append(SparseCounts.of(events, posterior.node_marginals[nodes]))
        log_score += posterior.log_partition.sum()
    word = np.append(
        np.where(scorer.state_words == ANY_WORD, ANY_WORD, np.searchsorted(own, scorer.state_words)), ANY_WORD
    )
    subtag = np.append(scorer.state_subtags, len(known.subtags))
    source, target = np.nonzero(expected >= _LEAST_POSTERIOR)
    fields = [word[source], subtag[source], word[target], subtag[target]]
    transitions = SparseCounts.of(fields, expected[source, target])
    no_trigrams = SparseCounts(known.trigrams.fields[:, :0], np.zeros(0))
    return Counts(known.subtags, words, SparseCounts.plus(*emissions), transitions, no_trigrams), log_score
