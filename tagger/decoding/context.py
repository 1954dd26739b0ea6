"""This module adds document context: the other mentions of a word vote on its type.

A first pass tags each sentence alone. Then each word that is part of a name, here or nearby, has added to its scores

    bonus[type] = between_types * share[type] + against_outside * (1 - share[O])

where `share` is the part of its other mentions that got each type, and the sentence is decoded again (a two-stage
model of label consistency, after Krishnan and Manning 2006). Only mentions within `reach` tokens in the same
document vote, so a batch or a stream needs just that much of its surroundings to give the same result. A word on its
own has no say in a longer name: "China" leaves "Bank of China" alone.
"""

from typing import NamedTuple

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array
from tagger.data.keys import KeyTable, add, find, find_each
from tagger.data.sentences import Sentences
from tagger.data.stored import Stored
from tagger.data.tag_set import OUTSIDE
from tagger.lattice import Lattice, Transitions, viterbi
from tagger.lattice.structure import nodes_at
from tagger.runtime.jit import fixed_kernel, inline

_WEIGHTS = "between_types", "against_outside", "for_outside"
_MOST_VOTES = 8  # So many mentions vote on each side, which bounds the time for a much repeated word.


class Context(NamedTuple):
    plain_words: KeyTable
    """These words, such as "of", stand in names without being names. They neither vote nor are voted on."""
    between_types: float = 4.0
    against_outside: float = 3.0
    for_outside: float = 1.0
    reach: int = 1000

    @staticmethod
    def of(corpus: Corpus) -> "Context":
        words, numbers = corpus.sentences.word_types
        counts = np.bincount(numbers)
        outside = np.bincount(numbers, corpus.tags.ids == OUTSIDE)
        return Context(
            KeyTable.of(words.take((outside >= max(5, len(numbers) / 10_000)) & (2 * outside > counts)).keys())
        )

    def rescore(self, lattice: Lattice, transitions: Transitions, sentences: Sentences) -> Array:
        """Add the votes to the lattice's scores, in place, and return each token's node on the best path after that."""
        assert sentences.documents is not None
        paths = viterbi(lattice, transitions)
        keys = sentences.tokens.keys()
        tags = transitions.coarse_tags, transitions.is_inside
        documents = np.ascontiguousarray(sentences.documents, np.int64)  # A slice with a step would leave gaps.
        changed = np.zeros(len(documents), bool)
        words = KeyTable.empty(len(keys))
        names = np.empty(len(keys) + 1, np.int64)
        work = np.empty((8, len(keys)), np.int32)
        bonus = np.empty(transitions.coarse_tag_count, np.float32)
        if _rescore(self, keys, documents, lattice, *tags, paths.nodes, changed, words, names, work, bonus):
            return viterbi(lattice, transitions, redo=(paths, changed)).nodes
        return paths.nodes

    def to_stored(self) -> Stored:
        return Stored(dict(zip(self._fields[1:], self[1:], strict=True)), {"plain_words": self.plain_words.keys})

    @staticmethod
    def from_stored(stored: Stored) -> "Context":
        weights = {name: float(stored.number(name, 0, 100)) for name in _WEIGHTS}
        return Context(stored.key_table("plain_words"), reach=int(stored.number("reach", 0, 10_000)), **weights)


class _Mentions(NamedTuple):
    """These are the tokens of the words that are part of some name. The arrays are (mentions,), in the text's order."""

    tokens: Array
    sentences: Array
    coarse_tags: Array
    """This is 0 for O, or else 1 + the type id that the first pass gave."""
    in_longer_name: Array
    previous: Array
    """This is the same word's mention before this one, or -1. `following` has the one after."""
    following: Array


@fixed_kernel
def _rescore(
    context: Context,
    keys: Array,  # (tokens,)
    documents: Array,  # (sentences,)
    lattice: Lattice,
    coarse_tags: Array,  # (states,)
    is_inside: Array,  # (states,)
    path: Array,  # (tokens,) nodes
    changed: Array,  # (sentences,)
    words: KeyTable,  # This comes in empty, with room for every token.
    names: Array,  # (tokens + 1,) scratch
    work: Array,  # (8, tokens) scratch
    bonus: Array,  # (coarse tags,) scratch
) -> bool:
    """Add the votes to the emissions, and return whether any sentence is marked in `changed`."""
    count = _find_names(context.plain_words, keys, lattice.states, coarse_tags, path, names)
    size = len(words.slots)
    while size > 16 * count + 2:  # A smaller table fits the cache, and still has few collisions.
        size //= 2
    words = KeyTable(words.keys, words.slots[:size])
    mentions = _Mentions(work[2], work[3], work[4], work[5], work[6], work[7])
    count = _find_mentions(words, names[:count], keys, lattice, coarse_tags, is_inside, path, work, mentions)
    return _vote(context, mentions, count, documents, lattice, coarse_tags, bonus, changed)


@inline
def _find_names(plain: KeyTable, keys: Array, states: Array, coarse_tags: Array, path: Array, names: Array) -> int:
    """Write the keys of the tokens in entities, but for plain words, into `names`, and return their number.

    `keys` and `path` are (tokens,), `states` is (nodes,), and `coarse_tags` is (states,).
    """
    in_entities = 0
    for token in range(len(path)):
        names[np.uint64(in_entities)] = keys[token]
        in_entities += coarse_tags[states[np.uint64(path[token])]] != 0
    count = 0
    for key in names[:in_entities]:
        names[count] = key
        count += find(plain, key) < 0
    return count


@inline
def _find_mentions(
    words: KeyTable,  # This comes in empty.
    names: Array,
    keys: Array,  # (tokens,)
    lattice: Lattice,
    coarse_tags: Array,  # (states,)
    is_inside: Array,  # (states,)
    path: Array,  # (tokens,) nodes
    work: Array,  # (2, tokens)
    found: _Mentions,
) -> int:
    """Fill in `found` with every mention of the words `names`, and return their number."""
    numbers, latest = work[0], work[1]  # These hold each token's word, and each word's last mention so far.
    word_count = 0
    for key in names:
        latest[word_count] = -1
        word_count += add(words, key, word_count) == word_count
    find_each(words, keys, numbers)
    count = 0
    for token in range(len(keys)):
        found.tokens[np.uint64(count)] = token
        count += numbers[token] >= 0
    sentence = 0
    for mention in range(count):
        token = found.tokens[mention]
        while lattice.offsets[sentence + 1] <= token:
            sentence += 1
        word = numbers[token]
        found.sentences[mention] = sentence
        found.coarse_tags[mention] = coarse_tags[lattice.states[path[token]]]
        onward = path[min(token + 1, len(path) - 1)]
        found.in_longer_name[mention] = is_inside[lattice.states[path[token]]] | is_inside[lattice.states[onward]]
        found.previous[mention] = latest[word]
        found.following[mention] = -1
        if latest[word] >= 0:
            found.following[latest[word]] = mention
        latest[word] = mention
    return count


@inline
def _vote(
    context: Context,
    mentions: _Mentions,
    count: int,
    documents: Array,
    lattice: Lattice,
    coarse_tags: Array,
    bonus: Array,
    changed: Array,
) -> bool:
    """Add the votes to the emissions, and mark in `changed`, (sentences,), where they favour another path.

    `documents` is (sentences,), `coarse_tags` is (states,), and `bonus` is scratch of (types + 1,).
    """
    _, between_types, against_outside, for_outside, reach = context
    is_changed = False
    for mention in range(count):
        token = mentions.tokens[mention]
        sentence = mentions.sentences[mention]
        own_tag = mentions.coarse_tags[mention]
        votes = 0
        for coarse_tag in range(len(bonus)):
            bonus[coarse_tag] = 0
        for links in mentions.previous, mentions.following:
            other = links[mention]
            for _ in range(_MOST_VOTES):
                if other < 0 or abs(mentions.tokens[other] - token) > reach:
                    break
                if documents[mentions.sentences[other]] != documents[sentence]:
                    break
                counts = mentions.in_longer_name[other] >= mentions.in_longer_name[mention]
                bonus[mentions.coarse_tags[other]] += counts
                votes += counts
                other = links[other]
        names = votes - bonus[0]
        if not (names or (own_tag and votes)):  # The word is not a name anywhere near here.
            continue
        bonus[0] *= for_outside / (votes + 0.5)
        for coarse_tag in range(1, len(bonus)):
            bonus[coarse_tag] = (between_types * (bonus[coarse_tag] - names) + against_outside * names) / (votes + 0.5)
        for node in nodes_at(lattice, token):
            lattice.emissions[node] += bonus[coarse_tags[lattice.states[node]]]
            changed[sentence] |= bonus[coarse_tags[lattice.states[node]]] > bonus[own_tag]
        is_changed |= changed[sentence]
    return is_changed
