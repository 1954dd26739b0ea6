"""Finding the words of a script without spaces, as tagging: a CRF marks each run of characters that is one word.

Xue (2003), "Chinese word segmentation as character tagging"; Peng, Feng and McCallum (2004) use a CRF. Words are spans
here, so the CRF's memory of its entities serves as a dictionary of the corpus's words. A span's type is the word's own
tag, as in Ng and Low (2004), since a person's name is built otherwise than a verb. Only the bounds are used.
"""

from typing import Any

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array, batches, offsets_of, row_of
from tagger.data.sentences import Sentences
from tagger.data.stored import Stored
from tagger.data.strings import Strings
from tagger.data.tag_set import TagSet
from tagger.data.tags import Tags
from tagger.decoding.scorer import ChainScorer
from tagger.lattice import viterbi
from tagger.models.crf.fitting import crf_states, fit_scorer
from tagger.models.crf.stored import restore_crf, store_crf
from tagger.runtime.threads import parallel_map
from tagger.text import Tokenisation, split_texts

_MOST_TYPES = 7  # All rarer tags share the last type.
_EPOCHS = 10
_WEIGHT_STEP = 1 / 16  # Weights so coarse segment as well, and take a quarter of the room in the file.
_MOST_TOKENS = 1_000_000  # A larger corpus is sampled.


class CharacterTagger:
    def __init__(self, scorer: ChainScorer, characters: Strings) -> None:
        self._scorer = scorer
        self._characters = characters

    @staticmethod
    def fit(corpus: Corpus, tokenisation: Tokenisation) -> "CharacterTagger":
        sample = corpus.take(np.arange(0, len(corpus), 1 + len(corpus.tags.ids) // _MOST_TOKENS))
        spelled = _character_corpus(sample, tokenisation)
        scorer = fit_scorer(spelled, characters=True, epochs=_EPOCHS)
        stored = CharacterTagger(scorer, spelled.sentences.tokens.distinct()[0]).to_stored()
        steps = np.round(stored.arrays["weights"] / _WEIGHT_STEP)
        stored.arrays["weights"] = steps * _WEIGHT_STEP + 0  # Adding 0 turns -0 into 0.
        return CharacterTagger.from_stored(stored)

    def word_starts(self, characters: Sentences) -> Array:
        transitions = self._scorer.transitions

        def labels(rows: slice) -> Array:
            lattice = self._scorer.lattice(characters.take(rows))
            return transitions.labels[lattice.states[viterbi(lattice, transitions).nodes]]

        parts = parallel_map(labels, batches(characters.offsets, self._scorer.batch_tokens))
        return ~TagSet.is_inside(np.concatenate(list(parts)))

    def to_stored(self) -> Stored:
        stored = Stored({"types": len(self._scorer.states.tag_set.types)}, {})
        stored.put_strings("characters", self._characters)
        store_crf(self._scorer, stored)
        return stored

    @staticmethod
    def from_stored(stored: Stored) -> "CharacterTagger":
        characters = stored.strings("characters")
        states = crf_states(_tag_set(stored.number("types", 1, _MOST_TYPES)))
        return CharacterTagger(restore_crf(stored, states, characters), characters)

    def __reduce__(self) -> tuple[Any, ...]:
        return CharacterTagger.from_stored, (self.to_stored(),)


def _tag_set(type_count: int) -> TagSet:
    return TagSet.of_types(map(str, range(type_count)))


def _character_corpus(corpus: Corpus, tokenisation: Tokenisation) -> Corpus:
    """Return the characters that raw text would be split into, with a span on each word."""
    words = corpus.sentences.tokens
    is_space = words.keys() == Strings.from_list([tokenisation.space]).keys()
    words = Strings(words.data, words.starts, np.where(is_space, words.starts, words.ends))
    characters = split_texts(words, Tokenisation("characters-no-spaces", tokenisation.lang), "sentences").sentences
    assert characters.documents is not None
    word_of = characters.documents[row_of(characters.offsets)]
    bounds = offsets_of(np.bincount(word_of, minlength=len(words)))

    _, tags, counts = np.unique(corpus.tags.ids[word_of], return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    type_ids = np.minimum(ranks, _MOST_TYPES - 1)[tags]
    is_start = np.diff(word_of, prepend=-1) > 0
    labels = np.where(is_start, TagSet.begin(type_ids), TagSet.inside(type_ids)).astype(np.int32)
    offsets = np.unique(bounds[corpus.sentences.offsets])
    return Corpus.of(
        Sentences(characters.tokens, offsets), Tags(list(_tag_set(type_ids.max() + 1).names), labels, offsets)
    )
