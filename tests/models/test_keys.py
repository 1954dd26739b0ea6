"""Every key that a saved model holds, against plain Python, whose integers no optimiser can change."""

import unicodedata

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from tagger.data.keys import running_keys
from tagger.data.strings import Strings
from tagger.features import spelling
from tagger.features.index import FeatureIndex
from tagger.features.templates import Template, Templates
from tagger.features.vectors.subwords import Normaliser, Subwords

LETTERS = "abzABZéÉßñ019'.,:-$한강語Жж"
words = st.lists(st.text(LETTERS, min_size=1, max_size=20), min_size=1, max_size=30)


def signed(number):
    return (number + 2**63) % 2**64 - 2**63


def mix(key):
    bits = key % 2**64
    for _ in range(2):
        bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93 % 2**64
    return signed(bits ^ bits >> 32)


def combine(key, other):
    return mix(key * 0x2545F4914F6CDD1D + other + 1)


def fingerprint(word):
    data, key = word.encode(), 0
    while len(data) >= 8:
        key, data = combine(key, int.from_bytes(data[:8], "little")), data[8:]
    return combine(key, int.from_bytes(data, "little") | len(data) << 56)


def running(points, key=1):
    for point in points:
        key = signed((key ^ key >> 29 ^ point) * 0x100000001B3F5A37)
    return key


def shape(word):
    marks = [{"Lu": 1, "Ll": 2, "Lo": 3, "Nd": 4}.get(unicodedata.category(letter), ord(letter) + 8) for letter in word]
    return running(mark for mark, before in zip(marks, [None, *marks], strict=False) if mark != before)


@given(words, st.booleans())
@example(["'s", "5,000", "10:20"], False)
def test_the_keys_of_spelling(words, by_shape):
    for word, keys in zip(words, spelling.spelling_keys(Strings.from_list(words), by_shape).tolist(), strict=True):
        folded = [ord("0" if letter.isdigit() else letter.lower()) for letter in word]
        seed = shape(word) * spelling.KEYS * by_shape
        assert keys[:3] == [fingerprint(word), combine(1, running(folded)), combine(2, shape(word))]
        for columns, points in (spelling.PREFIXES, folded), (spelling.SUFFIXES, folded[::-1]):
            for length, column in enumerate(columns, 1):
                assert keys[column] == (combine(seed + column, running(points[:length])) if length <= len(word) else 0)


@given(words)
def test_the_keys_of_features_names_and_pieces(words):
    strings, templates = Strings.from_list(words), Templates([Template([1, 2], [0])], [Template([1, 2], [0])])
    keys = spelling.spelling_keys(strings)

    def feature(template, *values):
        key = mix(template + 1)
        for value in values:
            key = signed((key + value) * 0x100000001B3F5A37)
        return key

    lowered, shapes = keys[:, 1].tolist(), keys[:, 2].tolist()
    expected = [feature(0, *pair) for pair in zip(lowered, shapes, strict=True)]
    expected += [feature(1, *pair) for pair in zip(lowered, shapes[1:], strict=False)]
    index = FeatureIndex.select(templates, keys, np.ones(len(keys)), keys, [1, 1], 1000)
    assert index.keys.tolist() == list(dict.fromkeys(expected))

    name = 0
    for key in lowered:
        name = combine(name, key)
    assert running_keys(keys[:, 1].copy(), np.array([0, len(keys)]))[-1] == name

    pieces = Subwords.of(strings, np.zeros(len(words), bool), np.arange(len(words)), Normaliser.of({}))
    assert pieces.pieces.keys.tolist() == [running(map(ord, word), pieces.seeds[0]) for word in dict.fromkeys(words)]
