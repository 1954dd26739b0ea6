"""Splitting tokens and joining sentences, so that each match of some rules is whole tokens of one sentence."""

from itertools import pairwise

import numpy as np

from tagger.data.arrays import Array
from tagger.data.pinned import PinnedSentences
from tagger.data.sentences import Sentences
from tagger.data.spans import Spans
from tagger.text.tokenisation import Matcher

_LONGEST_RUN = 1 << 18  # A stream holds back no more bytes than this.


def run_edges(offsets: Array, starts: Array, is_break: Array) -> Array:
    """Return the sentences that no match reaches into: those that start a paragraph or follow a very long run.

    `offsets` are those of the sentences among tokens with these `starts`; `is_break` says which tokens start a
    paragraph. The last offset may be an edge too.
    """
    is_edge = is_break[offsets]
    is_edge[0] = True
    if len(offsets) > 2 and starts[offsets[-2]] - starts[offsets[0]] >= _LONGEST_RUN:
        places = starts[offsets[:-1]]
        for first, stop in pairwise([*np.flatnonzero(is_edge[:-1]).tolist(), len(places)]):
            while places[stop - 1] - places[first] >= _LONGEST_RUN:
                first = int(np.searchsorted(places, places[first] + _LONGEST_RUN))
                is_edge[first] = True
    return is_edge.nonzero()[0]


def cut_at_matches(sentences: Sentences, edges: Array, matcher: Matcher) -> PinnedSentences:
    """Return one document's sentences with the rules' matches pinned as whole tokens. `edges` are from `run_edges`."""
    tokens, offsets = sentences.tokens, sentences.offsets
    run_offsets = offsets[edges]
    matches = matcher.find(tokens.sliced(tokens.starts[run_offsets[:-1]], tokens.ends[run_offsets[1:] - 1]), tokens)
    if len(matches.starts):
        cuts = np.concatenate([matches.starts, matches.ends])
        holders = tokens.starts.searchsorted(cuts, "right") - 1
        is_inside = (tokens.starts[holders] < cuts) & (cuts < tokens.ends[holders])
        if np.count_nonzero(is_inside):
            cuts, firsts = np.unique(cuts[is_inside], return_index=True)
            holders = holders[is_inside][firsts]
            tokens = tokens.sliced(np.insert(tokens.starts, holders + 1, cuts), np.insert(tokens.ends, holders, cuts))
            offsets = offsets + holders.searchsorted(offsets)
        firsts, stops = tokens.starts.searchsorted(matches.starts), tokens.starts.searchsorted(matches.ends)
        matches = Spans(matches.types, firsts, stops, matches.type_ids)
        is_crossed = firsts.searchsorted(offsets) > stops.searchsorted(offsets, "right")
        offsets = offsets[~is_crossed]
    documents = np.zeros(len(offsets) - 1, np.int64)
    return PinnedSentences(tokens, offsets, documents, pins=matches.labels(len(tokens)), pinned_by=matcher.digest)
