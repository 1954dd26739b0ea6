"""Splitting tokens and joining sentences, so that each match of some rules is whole tokens of one sentence."""

from itertools import pairwise

import numpy as np

from tagger.data.arrays import Array
from tagger.data.pinned import PinnedSentences
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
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
    return np.flatnonzero(is_edge)


def cut_at_matches(sentences: Sentences, edges: Array, matcher: Matcher) -> PinnedSentences:
    """Return one document's sentences with the rules' matches pinned as whole tokens. `edges` are from `run_edges`."""
    tokens, offsets = sentences.tokens, sentences.offsets
    runs = Strings(tokens.data, tokens.starts[offsets[edges[:-1]]], tokens.ends[offsets[edges[1:]] - 1])
    matches = matcher.find(runs, tokens)
    if len(matches.starts):
        cuts = np.union1d(matches.starts, matches.ends)
        holders = np.searchsorted(tokens.starts, cuts, "right") - 1
        is_inside = (tokens.starts[holders] < cuts) & (cuts < tokens.ends[holders])
        if is_inside.any():
            cuts, holders = cuts[is_inside], holders[is_inside]
            starts, ends = np.insert(tokens.starts, holders + 1, cuts), np.insert(tokens.ends, holders, cuts)
            tokens = Strings(tokens.data, starts, ends)
            offsets = offsets + np.searchsorted(holders, offsets)
        firsts, stops = np.searchsorted(tokens.starts, matches.starts), np.searchsorted(tokens.starts, matches.ends)
        matches = matches._replace(starts=firsts, ends=stops)
        is_crossed = firsts.searchsorted(offsets) > stops.searchsorted(offsets, "right")
        offsets = offsets[~is_crossed]
    documents = np.zeros(len(offsets) - 1, np.int64)
    return PinnedSentences(tokens, offsets, documents, pins=matches.to_tags(offsets).ids, pinned_by=matcher.digest)
