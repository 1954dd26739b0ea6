"""Exact posteriors of spans, and the best set of them.

A span is its type's B label, then its I label up to its last token, and then anything else. So its posterior
is that of a run that lasts so far, less that of a run that lasts one token longer.
"""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.tag_set import TagSet
from tagger.lattice.forward_backward import Posterior, Sums
from tagger.lattice.step import Frontier, push
from tagger.lattice.structure import Lattice, nodes
from tagger.runtime.jit import fixed_kernel, inline, kernel


class ScoredSpans(NamedTuple):
    starts: Array
    ends: Array
    type_ids: Array
    probabilities: Array


class _Seeds(NamedTuple):
    """(spans,) each: where runs start, and the labels that open and continue them."""

    starts: Array
    ends: Array
    type_ids: Array
    begins: Array
    insides: Array
    limits: Array
    """The end of each one's sentence."""


def span_posteriors(posterior: Posterior, starts: Array, ends: Array, type_ids: Array) -> Array:
    return _follow(posterior, starts, ends, type_ids, np.inf).probabilities if len(starts) else np.zeros(0)


def likely_spans(posterior: Posterior, floor: float) -> ScoredSpans:
    """Every span whose posterior is at least `floor`, which is above 0, in order of start. They may overlap."""
    lattice, labels = posterior.lattice, posterior.transitions.labels
    likely = np.flatnonzero((posterior.pooled >= floor) & TagSet.is_begin(labels)[lattice.states])
    tokens = np.searchsorted(lattice.bounds, likely, side="right") - 1
    type_ids = TagSet.type_of(labels[lattice.states[likely]])
    starts, type_ids = np.divmod(np.unique(tokens * len(labels) + type_ids), len(labels))
    return _follow(posterior, starts, starts, type_ids.astype(np.int32), floor)


def best_disjoint(starts: Array, ends: Array, gains: Array) -> Array:
    """Which of the spans, in order of start, to take for the greatest total gain without overlap."""
    taken = np.zeros(len(starts), np.bool_)
    _schedule(np.searchsorted(starts, ends), gains, np.zeros(len(starts) + 1), taken)
    return taken


def _follow(posterior: Posterior, starts: Array, ends: Array, type_ids: Array, floor: float) -> ScoredSpans:
    lattice, transitions = posterior.lattice, posterior.transitions
    room = len(starts)
    limits = lattice.offsets[lattice.offsets.searchsorted(starts, side="right")]
    seeds = _Seeds(starts, ends, type_ids, TagSet.begin(type_ids), TagSet.inside(type_ids), limits)
    run, onward = Frontier.empty(transitions.size), Frontier.empty(transitions.size)
    while True:
        found = ScoredSpans(
            np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int32), np.empty(room)
        )
        count = _follow_runs(
            lattice, transitions.linear.matrix, transitions.labels, posterior.sums, seeds, floor, run, onward, found
        )
        if count <= room:
            return ScoredSpans(*(field[:count] for field in found))
        room = count


@fixed_kernel
def _follow_runs(
    lattice: Lattice,
    matrix: Array,  # (states, states and more)
    labels: Array,  # (states,)
    sums: Sums,
    seeds: _Seeds,
    floor: float,
    run: Frontier,
    onward: Frontier,
    found: ScoredSpans,
) -> int:
    """From each start, record the span with the given end and all that reach `floor`. Return the room needed."""
    starts, ends, type_ids, begins, insides, limits = seeds
    count = 0
    for i in range(len(starts)):
        live = 0
        lasting = 0.0
        end = starts[i] + 1
        for cell in nodes(lattice, starts[i]):
            if labels[lattice.states[cell]] == begins[i]:
                live = push(run, live, cell, sums.forward[cell], True)
                lasting += sums.forward[cell] * sums.backward[cell]
        while end <= ends[i] or lasting >= floor:
            longer = 0.0
            if end < limits[i]:
                live, longer = _extend(lattice, matrix, labels, sums, end, insides[i], run, live, onward)
            if end == ends[i] or lasting - longer >= floor:
                if count < len(found.starts):
                    found.starts[count], found.ends[count], found.type_ids[count] = starts[i], end, type_ids[i]
                    found.probabilities[count] = min(max(lasting - longer, 0.0), 1.0)
                count += 1
            run, onward = onward, run
            lasting = longer
            end += 1
    return count


@inline
def _extend(
    lattice: Lattice,
    matrix: Array,  # (states, states and more)
    labels: Array,  # (states,)
    sums: Sums,
    token: int,
    label: int,
    run: Frontier,
    live: int,
    onward: Frontier,
) -> tuple[int, float]:
    """Carry a run on to the cells of one label. Return their count and the longer run's posterior."""
    count = 0
    posterior = 0.0
    for cell in nodes(lattice, token):
        state = lattice.states[cell]
        if labels[state] == label:
            value = 0.0
            for i in range(live):
                value += run.values[i] * matrix[lattice.states[run.nodes[i]], state] * sums.weights[cell]
            count = push(onward, count, cell, value, True)
            posterior += value * sums.backward[cell]
    return count, posterior


@kernel
def _schedule(next_free: Array, gains: Array, best_from: Array, taken: Array) -> None:
    """best_from[i] = max(best_from[i + 1], gain[i] + best_from[next_free[i]]): weighted interval scheduling.

    All are (spans,), and `best_from` has one more.
    """
    for i in range(len(gains) - 1, -1, -1):
        best_from[i] = max(best_from[i + 1], gains[i] + best_from[next_free[i]])
    i = 0
    while i < len(gains):
        taken[i] = best_from[i] > best_from[i + 1]
        i = next_free[i] if taken[i] else i + 1
