"""The labelling loop, simulated: a corpus's gold tags stand in for a person. The table's heading comes first."""

from collections.abc import Iterator

import numpy as np

import tagger
from scripts.bench.corpora import BC5CDR, Task, read
from scripts.bench.taggers import Jobs
from scripts.bench.timing import Row

TOKENS, FIRST_TOKENS = 10_000, 1000
SEEDS = 0, 1, 2
ROUNDS = 1, 5


def _up_to(tokens: int, rows: list[int], pool: tagger.Corpus) -> list[int]:
    """Return as many of the first `rows` as hold at most so many tokens."""
    totals = np.cumsum(np.diff(pool.sentences.offsets)[rows])
    return rows[: np.searchsorted(totals, tokens, "right")]


def _suggested(kind: type, pool: tagger.Corpus, labelled: list[int], rounds: int) -> list[int]:
    for tokens in np.linspace(FIRST_TOKENS, TOKENS, rounds + 1)[1:]:
        model = kind().fit(pool.take(np.sort(labelled)))
        chosen = [suggestion.row for suggestion in tagger.suggest(model, pool, TOKENS // 10)]
        labelled = _up_to(int(tokens), labelled + chosen, pool)
    return labelled


def suggesting(jobs: Jobs, task: Task = BC5CDR, split: str = "test") -> Iterator[Row]:
    """Yield the mean score with TOKENS labelled, the first FIRST_TOKENS at random, and the range of the gains."""
    pool, test = read(jobs.data, task, "train"), read(jobs.data, task, split)
    orders = [np.random.default_rng(seed).permutation(len(pool)).tolist() for seed in SEEDS]
    yield ["", "Random", *(f"`suggest`, {rounds} round{'s' * (rounds > 1)}" for rounds in ROUNDS)]
    for kind in tagger.HMM, tagger.CRF:
        choices = [[_up_to(TOKENS, order, pool) for order in orders]]
        for rounds in ROUNDS:
            choices.append([_suggested(kind, pool, _up_to(FIRST_TOKENS, order, pool), rounds) for order in orders])
        random, *chosen = (
            np.array([100 * kind().fit(pool.take(np.sort(rows))).score(test) for rows in runs]) for runs in choices
        )
        cells = (f"{s.mean():.1f} ({min(s - random):+.1f} to {max(s - random):+.1f})" for s in chosen)
        yield [kind.__name__, f"{random.mean():.1f}", *cells]
