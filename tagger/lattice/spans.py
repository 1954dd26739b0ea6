"""This module finds the exact posteriors of spans, and the best set of spans that do not overlap.

A span is its type's B label, then its I label up to its last token, and then any other label. So its posterior is that
of a run of labels that lasts so far, less that of a run that lasts one token longer.
"""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.tag_set import TagSet
from tagger.lattice.forward_backward import Chart, Posterior
from tagger.lattice.step import Frontier, push
from tagger.lattice.structure import Lattice, nodes_at
from tagger.runtime.jit import fixed_kernel, inline, kernel

_begin, _inside = inline(TagSet.begin), inline(TagSet.inside)


class ScoredSpans(NamedTuple):
    starts: Array
    ends: Array
    type_ids: Array
    probabilities: Array


def span_posteriors(posterior: Posterior, starts: Array, ends: Array, type_ids: Array) -> Array:
    """Return the posterior of each span. The arrays and the result are (spans,)."""
    return _score_spans(posterior, starts, ends, type_ids, np.inf).probabilities if len(starts) else np.zeros(0)


def likely_spans(posterior: Posterior, floor: float) -> ScoredSpans:
    """Return every span whose posterior reaches `floor`, which is above 0, in order of start. They may overlap."""
    lattice, labels = posterior.lattice, posterior.transitions.labels
    likely = np.flatnonzero((posterior.label_marginals >= floor) & TagSet.is_begin(labels)[lattice.states])
    tokens = np.searchsorted(lattice.node_offsets, likely, side="right") - 1
    type_ids = TagSet.type_of(labels[lattice.states[likely]])
    starts, type_ids = np.divmod(np.unique(tokens * len(labels) + type_ids), len(labels))
    return _score_spans(posterior, starts, starts, type_ids.astype(np.int32), floor)


def best_disjoint(starts: Array, ends: Array, gains: Array) -> Array:
    """Return a mask of the spans that give the greatest total gain without overlap. They come in order of start."""
    taken = np.zeros(len(starts), np.bool_)
    _schedule(np.searchsorted(starts, ends), gains, np.zeros(len(starts) + 1), taken)
    return taken


def _score_spans(posterior: Posterior, starts: Array, ends: Array, type_ids: Array, floor: float) -> ScoredSpans:
    lattice, transitions = posterior.lattice, posterior.transitions
    room = len(starts)
    limits = lattice.offsets[lattice.offsets.searchsorted(starts, side="right")]
    queries = starts, ends, type_ids, limits
    run, next_run = Frontier.scratch(transitions.size), Frontier.scratch(transitions.size, number=1)
    while True:
        found = ScoredSpans(
            np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int32), np.empty(room)
        )
        count = _constrained_forward(
            lattice, transitions.exp.matrix, transitions.labels, posterior.chart, queries, floor, run, next_run, found
        )
        if count <= room:
            return found if count == room else ScoredSpans(*(field[:count] for field in found))
        room = count


@fixed_kernel
def _constrained_forward(
    lattice: Lattice,
    matrix: Array,  # (states, padded states)
    labels: Array,  # (states,)
    chart: Chart,
    queries: tuple[Array, ...],  # (spans,) each: the starts, ends and type ids, and the ends of their sentences
    floor: float,
    run: Frontier,
    next_run: Frontier,
    found: ScoredSpans,
) -> int:
    """Run the forward pass from each start, over the span's labels alone (Culotta and McCallum 2004).

    Record the span with the given end, and any other that reaches `floor`. Return how many there are, which may be more
    than `found` has room for.
    """
    starts, ends, type_ids, limits = queries
    count = 0
    for i in range(len(starts)):
        active = 0
        lasting = 0.0
        end = starts[i] + 1
        for node in nodes_at(lattice, starts[i]):
            if labels[lattice.states[node]] == _begin(type_ids[i]):
                active = push(run, active, node, chart.alpha[node], True)
                lasting += chart.alpha[node] * chart.beta[node]
        while end <= ends[i] or lasting >= floor:
            longer = 0.0
            if end < limits[i]:
                inside = _inside(type_ids[i])
                active, longer = _extend(lattice, matrix, labels, chart, end, inside, run, active, next_run)
            if end == ends[i] or lasting - longer >= floor:
                if count < len(found.starts):
                    found.starts[count], found.ends[count], found.type_ids[count] = starts[i], end, type_ids[i]
                    found.probabilities[count] = min(max(lasting - longer, 0.0), 1.0)
                count += 1
            run, next_run = next_run, run
            lasting = longer
            end += 1
    return count


@inline
def _extend(
    lattice: Lattice,
    matrix: Array,  # (states, padded states)
    labels: Array,  # (states,)
    chart: Chart,
    token: int,
    label: int,
    run: Frontier,
    active: int,
    next_run: Frontier,
) -> tuple[int, float]:
    """Extend a run to the token's nodes of one label. Return their number and the longer run's posterior."""
    count = 0
    posterior = 0.0
    for node in nodes_at(lattice, token):
        state = lattice.states[node]
        if labels[state] == label:
            value = 0.0
            for i in range(active):
                value += run.values[i] * matrix[lattice.states[run.nodes[i]], state] * chart.exp_emissions[node]
            count = push(next_run, count, node, value, True)
            posterior += value * chart.beta[node]
    return count, posterior


@kernel
def _schedule(next_free: Array, gains: Array, best_from: Array, taken: Array) -> None:
    """Mark the best spans in `taken`, by weighted interval scheduling.

        best_from[i] = max(best_from[i + 1], gains[i] + best_from[next_free[i]])

    All arrays are (spans,), but `best_from` has one more element.
    """
    for i in range(len(gains) - 1, -1, -1):
        best_from[i] = max(best_from[i + 1], gains[i] + best_from[next_free[i]])
    i = 0
    while i < len(gains):
        taken[i] = best_from[i] > best_from[i + 1]
        i = next_free[i] if taken[i] else i + 1
