"""Every recurrence against the enumeration of all paths."""

from itertools import combinations, pairwise, product

import numpy as np
import pytest

from tagger.data.arrays import offsets_of
from tagger.lattice import Lattice, Posterior, Transitions, viterbi
from tagger.lattice.nbest import n_best
from tagger.lattice.spans import best_disjoint, likely_spans, span_posteriors

LABELS = 5


class Case:
    """A sparse lattice over enough states to need several vectors, with forbidden steps and ruled-out nodes."""

    def __init__(self, seed):
        random = np.random.default_rng(seed)
        size = random.choice([5, 17, 40, 70, 200])

        def scores(*shape):
            return np.where(random.random(shape) < 0.2, -np.inf, random.normal(0, 2, shape))

        offsets = offsets_of(random.integers(0, 6, 4))
        rows = [np.sort(random.choice(size, random.integers(1, 5), replace=False)) for _ in range(offsets[-1])]
        states = np.concatenate([[], *rows]).astype(np.uint16)
        self.lattice = Lattice(offsets, offsets_of([len(row) for row in rows]), states, scores(len(states)))
        self.transitions = Transitions(scores(size), scores(size, size), scores(size), np.arange(size) % LABELS)
        self.sequences = [self.enumerate(first, last) for first, last in pairwise(offsets)]

    def enumerate(self, first, last):
        """(score, nodes) of every possible path, best first."""
        (_, bounds, states, scores), (start, matrix, end) = self.lattice, self.transitions.log
        paths = []
        for nodes in product(*(range(bounds[t], bounds[t + 1]) for t in range(first, last))):
            path = states[list(nodes)]
            edges = start[path[0]] + end[path[-1]] if nodes else 0.0
            paths.append((edges + scores[list(nodes)].sum() + matrix[path[:-1], path[1:]].sum(), list(nodes)))
        return sorted((path for path in paths if path[0] > -np.inf), reverse=True)

    def weighted_paths(self):
        for first, paths in zip(self.lattice.offsets, self.sequences, strict=False):
            total = sum(np.exp(score) for score, _ in paths)
            yield from ((first, np.exp(score) / total, self.lattice.states[nodes]) for score, nodes in paths)


@pytest.fixture(scope="module", params=range(40))
def case(request):
    return Case(request.param)


def test_viterbi_finds_the_best_path(case):
    best = viterbi(case.lattice, case.transitions)
    for paths, score, (first, last) in zip(case.sequences, best.scores, pairwise(case.lattice.offsets), strict=True):
        assert score == pytest.approx(paths[0][0] if paths else -np.inf)
        assert not paths or best.nodes[first:last].tolist() == paths[0][1]


@pytest.mark.parametrize("beam", [{"beam": 1.0}, {"beam_width": 1}, {"beam_width": 2}])
def test_a_beam_keeps_a_true_path_whenever_there_is_one(case, beam):
    best = viterbi(case.lattice, case.transitions, **beam)
    for paths, score, (first, last) in zip(case.sequences, best.scores, pairwise(case.lattice.offsets), strict=True):
        scores = {tuple(nodes): value for value, nodes in paths}
        assert score == pytest.approx(scores[tuple(best.nodes[first:last])] if paths else -np.inf)


@pytest.mark.parametrize(("beam", "kept"), [({"beam": 1.5}, [1, 3]), ({"beam_width": 3}, [1, 2, 3])])
def test_a_beam_keeps_the_leading_states(beam, kept):
    lattice = Lattice.dense(np.array([[0.0, 3, 1, 2]]), np.array([0, 1]))
    best = viterbi(lattice, Transitions(np.zeros(4), np.zeros((4, 4)), np.zeros(4)), **beam)
    assert np.flatnonzero(best.delta > -np.inf).tolist() == kept


@pytest.mark.parametrize("size", [15, 16, 17, 33, 49, 64, 65, 150])
@pytest.mark.parametrize("share", [1, 0.8, 0.3])
def test_wide_lattices_follow_the_plain_recurrences(size, share):
    random = np.random.default_rng(size)
    scores, matrix = random.normal(0, 6, (40, size)), random.normal(0, 1, (size, size))
    matrix[: size // 3][random.random((size // 3, size)) < 0.5] = -np.inf
    kept = random.random(scores.shape) < share
    kept[:, -1] = True
    scores[:, :-1][random.random((40, size - 1)) < 0.1] = -np.inf
    states = np.nonzero(kept)[1].astype(np.uint16)
    lattice = Lattice(np.array([0, 40]), offsets_of(kept.sum(axis=1)), states, scores[kept])
    graph, scores = Transitions(np.zeros(size), matrix, np.zeros(size)), np.where(kept, scores, -np.inf)
    prefixes, sums = [scores[0]], scores[0]
    for row in scores[1:]:
        prefixes.append(row + (prefixes[-1][:, None] + matrix).max(axis=0))
        sums = row + np.logaddexp.reduce(sums[:, None] + matrix)
    best, found = viterbi(lattice, graph), np.full(scores.shape, -np.inf)
    found[kept] = best.delta
    assert best.scores[0] == pytest.approx(prefixes[-1].max())
    assert found - found.max(axis=1)[:, None] == pytest.approx(prefixes - np.max(prefixes, axis=1)[:, None])
    assert Posterior(lattice, graph).log_partition[0] == pytest.approx(np.logaddexp.reduce(sums))


@pytest.mark.parametrize("plain", [3, 15, 16, 17, 25, 32])
def test_a_known_band_changes_no_result(plain):
    """Each token has some of the plain states, and some of any 16 neighbours, as a word of an HMM has its own."""
    random, size = np.random.default_rng(plain), 100
    kept = np.zeros((200, size), bool)
    for row, own in zip(kept, random.integers(plain, size - 16, len(kept)), strict=True):
        states = np.r_[:plain, own : own + 16 * random.integers(2)]
        row[random.choice(states, random.integers(plain) + 1, replace=False)] = True
    states = np.nonzero(kept)[1].astype(np.uint16)
    lattice = Lattice(np.array([0, 1, 200]), offsets_of(kept.sum(axis=1)), states, random.normal(size=len(states)))
    steps = random.normal(size=size), random.normal(size=(size, size)), random.normal(size=size)
    graph, narrow = Transitions(*steps), Transitions(*steps)
    narrow.band = plain + 16
    assert viterbi(lattice, narrow).nodes.tolist() == viterbi(lattice, graph).nodes.tolist()
    assert Posterior(lattice, narrow).node_marginals.tolist() == Posterior(lattice, graph).node_marginals.tolist()


def test_n_best_are_the_best(case):
    ranked = n_best(case.lattice, case.transitions, viterbi(case.lattice, case.transitions), 7)
    for paths, (first, last) in zip(case.sequences, pairwise(ranked.offsets), strict=True):
        assert ranked.scores[first:last] == pytest.approx([score for score, _ in paths[:7]])
        found = [ranked.nodes[ranked.bounds[p] : ranked.bounds[p + 1]].tolist() for p in range(first, last)]
        assert found == [nodes for _, nodes in paths[:7]]


def test_sums_over_paths(case):
    posterior, tokens = Posterior(case.lattice, case.transitions), case.lattice.offsets[-1]
    marginals, steps = np.zeros((tokens, LABELS)), np.zeros((case.transitions.size, case.transitions.size))
    for first, probability, states in case.weighted_paths():
        marginals[first + np.arange(len(states)), states % LABELS] += probability
        np.add.at(steps, (states[:-1], states[1:]), probability)
    totals = [np.logaddexp.reduce([-np.inf, *(score for score, _ in paths)]) for paths in case.sequences]
    assert posterior.log_partition == pytest.approx(totals, abs=1e-12)
    assert posterior.marginals(np.zeros((tokens, LABELS))) == pytest.approx(marginals, abs=1e-12)
    assert posterior.label_marginals == pytest.approx(
        marginals[case.lattice.tokens(), case.lattice.states % LABELS], abs=1e-12
    )
    assert posterior.expected_transitions() == pytest.approx(steps, abs=1e-12)


def test_filtering_is_smoothing_of_each_prefix():
    random = np.random.default_rng(0)
    scores, graph = (
        random.normal(size=(6, 3)),
        Transitions(random.normal(size=3), random.normal(size=(3, 3)), np.zeros(3)),
    )
    filtered = Posterior(Lattice.dense(scores, np.array([0, 6])), graph, smooth=False).filtered(np.zeros((6, 3)))
    for end in range(1, 7):
        smoothed = Posterior(Lattice.dense(scores[:end], np.array([0, end])), graph).marginals(np.zeros((end, 3)))
        assert filtered[end - 1] == pytest.approx(smoothed[-1])


def test_span_posteriors(case):
    expected = {}
    for first, probability, states in case.weighted_paths():
        labels = [*states % LABELS, 0]
        for start in np.flatnonzero(np.array(labels) % 2):
            end = next(t for t in range(start + 1, len(labels)) if labels[t] != labels[start] + 1)
            span = (first + start, first + end, labels[start] // 2)
            expected[span] = expected.get(span, 0) + probability
    posterior = Posterior(case.lattice, case.transitions)
    found = likely_spans(posterior, 0.01)
    assert {span[:3]: span[3] for span in zip(*found, strict=True)} == pytest.approx(
        {span: probability for span, probability in expected.items() if probability >= 0.01}
    )
    starts, ends, kinds = np.array(list(expected), np.int64).reshape(-1, 3).T.copy()
    exact = span_posteriors(posterior, starts, ends, kinds.astype(np.int32))
    assert exact == pytest.approx(list(expected.values()), abs=1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_best_disjoint_spans(seed):
    random = np.random.default_rng(seed)
    starts, gains = np.sort(random.integers(0, 8, 7)), random.normal(0.5, 1, 7)
    ends = starts + random.integers(1, 4, 7)
    subsets = [list(subset) for size in range(8) for subset in combinations(range(7), size)]
    disjoint = [subset for subset in subsets if all(ends[a] <= starts[b] for a, b in pairwise(subset))]
    assert np.flatnonzero(best_disjoint(starts, ends, gains)).tolist() == max(disjoint, key=lambda s: gains[s].sum())


def test_a_million_tokens_do_not_underflow():
    scores = np.random.default_rng(0).normal(-20, 3, (1_000_000, 3)).astype(np.float32)
    lattice = Lattice.dense(scores, np.array([0, len(scores)]))
    graph = Transitions(np.zeros(3), np.full((3, 3), -2, np.float32), np.zeros(3))
    each = np.logaddexp.reduce(scores.astype(float), axis=1)
    posterior = Posterior(lattice, graph)
    assert posterior.log_partition[0] == pytest.approx(each.sum() - 2 * (len(scores) - 1), rel=1e-10)
    assert np.allclose(posterior.marginals(np.zeros(scores.shape)), np.exp(scores - each[:, None]))
    chosen = lattice.emissions[viterbi(lattice, graph).nodes]
    assert np.allclose(chosen, scores.max(axis=1), atol=1e-4, rtol=0)


def test_a_far_better_node_out_of_reach_hides_nothing():
    lattice = Lattice.dense(np.array([[0.0, 0], [-5000, 0], [-1, 4000]]), np.array([0, 3]))
    stay = np.array([[0, -np.inf], [-np.inf, 0]])
    posterior = Posterior(lattice, Transitions(stay[0], stay, np.zeros(2)))
    assert posterior.log_partition[0] == pytest.approx(-5001)
    assert posterior.marginals(np.zeros((3, 2))) == pytest.approx(np.array([[1, 0]] * 3))


def test_pruning_leaves_every_token_a_node():
    scores = np.array([[0, -9, -1], [np.nan, np.nan, np.nan], [-np.inf, -np.inf, -np.inf]], np.float32)
    lattice = Lattice.pruned(scores, np.array([0, 3]), np.full(3, 2, np.float32), keep_first=False)
    assert np.diff(lattice.node_offsets).tolist() == [2, 3, 3]


@pytest.mark.parametrize("size", [3, 17, 40, 100])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_scores_that_are_not_numbers_keep_the_path_within_the_lattice(size, value):
    random = np.random.default_rng(size)
    scores = np.where(random.random((40, size)) < 0.3, value, 0).astype(np.float32)
    scores[7] = value
    transitions = Transitions(np.zeros(size), random.normal(size=(size, size)).astype(np.float32), np.zeros(size))
    best = viterbi(Lattice.dense(scores, np.array([0, 10, 40])), transitions)
    assert (best.nodes // size).tolist() == list(range(40))
