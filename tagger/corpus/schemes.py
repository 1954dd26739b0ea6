"""Tag schemes: telling span tags from others, and converting between any scheme and IOB2."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.tag_set import OUTSIDE, TagSet
from tagger.data.tags import UNLABELLED, Tags

_PREFIXES = {"iob2": "BIIB", "io": "IIII", "bioes": "BIES", "bilou": "BILU", "bmes": "BMES"}
"""Each scheme's prefix for a span's first, inner, last and only token. IOB1's depend on the token before."""
UNPREFIXED = "unprefixed"
"""The scheme of O and bare types, where a run of one type is one span."""
BARE_TYPE = "ENTITY"
"""The type given to the spans of bare B, I and O."""

_BEGIN, _INSIDE, _END, _SINGLE, _OUTSIDE, _UNKNOWN = range(6)
_ROLES = {"B": _BEGIN, "I": _INSIDE, "M": _INSIDE, "E": _END, "L": _END, "S": _SINGLE, "U": _SINGLE, "O": _OUTSIDE}
_OUTSIDE_NAMES = ("O", "o", "0")
"""Among bare types, the first of these that occurs marks the tokens outside any span."""
_WORDS_FOR_OUTSIDE = re.compile(r"o(ut(side)?|th(ers?)?)?|0|-+|n(o|one|ull|il|/?a|an)?|no.?(tag|entity)|\u043e", re.I)
_FEATURES = re.compile(r"[\w\[\]]+=[^|=]+(\|[\w\[\]]+=[^|=]+)*")
_NO_LABEL = ("_", "?")
_PREFIXED = re.compile(r"([BIMELSU])(?:[-_](.+))?|(.+)[-_]([BIES])|O", re.IGNORECASE)
_ENTITY_TYPE = re.compile(r"(per(s|son)?|loc(ation)?|org(ani[sz]ation)?|misc|gpe|date)\b", re.IGNORECASE)
_PART_OF_SPEECH = re.compile(
    r"AD[JPV]|AUX|[CS]?CONJ|DET|INTJ|NOUN|NUM|PART|PRON|PROPN|PUNCT|SYM|VERB"
    r"|CC|CD|W?DT|IN|JJ[RS]?|MD|NNP?S?|PRP\$?|RB[RS]?|TO|VB[DGNPZ]?"
)


def _parse(name: str) -> tuple[str, str] | None:
    """A span tag's prefix and type."""
    if not (match := _PREFIXED.fullmatch(name)):
        return None
    return (match[1] or match[4] or "O").upper(), match[2] or match[3] or BARE_TYPE


def is_prefixed(name: str) -> bool:
    """Whether a name is O or spelled like B-PER."""
    return _parse(name) is not None


def type_of(tag: str) -> str:
    """The entity type of a span tag in any scheme."""
    parsed = _parse(tag)
    return parsed[1] if parsed else tag


def are_entity_types(names: list[str]) -> bool:
    """Whether any is a well-known type, such as PER."""
    return any(map(_ENTITY_TYPE.match, names))


def are_parts_of_speech(names: list[str]) -> bool:
    """Whether most are tags of Universal Dependencies or the Penn Treebank."""
    return 2 * sum(bool(_PART_OF_SPEECH.fullmatch(name)) for name in names) > len(names)


def are_features(names: Sequence[str]) -> bool:
    """Such as Number=Plur. Among them, _ is the value of a word that has none."""
    return all(name == "_" or _FEATURES.fullmatch(name) for name in names)


def other_words_for_outside(written: Tags) -> list[str]:
    """The tags that stand for O: B-O beside real types, or the likes of Other in a corpus that lacks O."""
    counts = tag_counts(written)
    parsed = {name: _parse(name) for name in counts}
    types = {tag[1] for tag in parsed.values() if tag} - {"O", BARE_TYPE}
    if prefixed := [name for name, tag in parsed.items() if tag and tag[1] == "O"]:
        return prefixed if types and min(map(len, types)) > 1 else []
    if "O" in counts or len(counts) < 2:
        return []
    commonest = max(counts, key=lambda name: counts[name])
    odd = [name for name, tag in parsed.items() if not tag]
    if len(odd) == 1 and types and any(name[:2] in ("B-", "I-", "B_", "I_") for name in counts):
        return odd if _WORDS_FOR_OUTSIDE.fullmatch(odd[0]) else []
    is_most = 2 * counts[commonest] > sum(counts.values()) and commonest not in _OUTSIDE_NAMES
    return [commonest] if is_most and _WORDS_FOR_OUTSIDE.fullmatch(commonest) and are_entity_types(odd) else []


def tag_counts(tags: Tags) -> dict[str, int]:
    """How many tokens have each tag that occurs."""
    counts = np.bincount(tags.ids + 1, minlength=len(tags.names) + 1)[1:].tolist()
    return {name: count for name, count in zip(tags.names, counts, strict=True) if count and name not in _NO_LABEL}


def detect(written: Tags) -> str | None:
    """The scheme that the tags are in, or None where they are not span tags."""
    counts = tag_counts(written)
    parsed = [tag for tag in map(_parse, counts) if tag]
    prefixes = {prefix for prefix, _ in parsed}
    if len(parsed) < len(counts):
        return UNPREFIXED if _are_bare_types(counts) else None
    letters = all(len(name) == 1 for name in counts)  # which could be a few classes of any kind
    if letters and not ("O" in prefixes or prefixes >= {"B", "I"} or prefixes >= {"B", "E"}):
        return None
    for scheme, marks in (("bilou", "LU"), ("bmes", "M"), ("bioes", "ES")):
        if prefixes & set(marks):
            return scheme
    if "I" not in prefixes:
        return "iob2"
    if "B" not in prefixes:
        return "io"
    return "iob1" if len(invalid(written, "iob1")) < len(invalid(written, "iob2")) else "iob2"


def _are_bare_types(counts: dict[str, int]) -> bool:
    """Some sets for parts of speech have an O as well, such as the pronoun among one-letter tags for tweets."""
    types = [name for name in counts if name not in _OUTSIDE_NAMES]
    if "O" not in counts and 2 * (counts.get("o", 0) + counts.get("0", 0)) > sum(counts.values()):
        return "o" in counts or are_entity_types(types)
    if "O" not in counts or are_parts_of_speech(types):
        return False
    if 2 * sum(len(name) == 1 for name in types) > len(types):
        return 3 * counts["O"] > 2 * sum(counts.values())
    return counts["O"] == max(counts.values()) or are_entity_types(types)


def strays(written: Tags) -> list[str]:
    """The tags without a prefix in what is otherwise a column of prefixed span tags."""
    counts = tag_counts(written)
    odd = [name for name in counts if not _parse(name)]
    prefixed = sum(name.startswith(("B-", "I-", "B_", "I_", "S-", "U-")) for name in counts)
    if "O" not in counts and not any(name.startswith(("B-", "B_")) for name in counts):
        return []  # S-NOM and I-excl are parts of speech
    mostly = len(odd) == 1 or 2 * sum(counts[name] for name in odd) < sum(counts.values())
    return odd if (prefixed and mostly) or 2 * prefixed >= len(counts) else []


def scheme_to_hold_to(own: str, gold: str) -> str:
    """The scheme for strict scoring of a system's tags: the gold one, unless their prefixes show another."""
    # Spans that open with I may be faulty IOB2. Spans that all open with B are sound IOB2, never faulty IOB1.
    return gold if own in ("io", "iob1") and gold in ("io", "iob1", "iob2") else own


class _Reading(NamedTuple):
    """What each token's tag says, given the one before it."""

    types: list[str]
    roles: Array
    kinds: Array
    follows: Array
    """The token before, in the same sentence, has the same type."""
    continues: Array
    """The token goes on with a span that is open, or that an unlabelled token may have opened."""
    first: Array
    """Whether each token starts a sentence, and True for the end."""


def _read(written: Tags, scheme: str) -> _Reading:
    outside = min(set(written.names) & set(_OUTSIDE_NAMES), key=_OUTSIDE_NAMES.index, default=None)
    parse = _parse if scheme != UNPREFIXED else lambda name: ("O" if name == outside else "I", name)
    parsed = [None if name in _NO_LABEL else parse(name) for name in written.names]
    types = sorted({tag[1] for tag in parsed if tag and tag[0] != "O"})
    place = {kind: i for i, kind in enumerate(types)}
    roles = np.array([_ROLES[tag[0]] if tag else _UNKNOWN for tag in (*parsed, None)], np.int8).take(written.ids)
    kinds = np.array([place[tag[1]] if tag and tag[0] != "O" else -1 for tag in (*parsed, None)], np.int32)
    kinds = kinds.take(written.ids)
    first = np.zeros(len(roles) + 1, bool)
    first[written.offsets] = True
    before = np.roll(roles, 1)
    follows = (kinds == np.roll(kinds, 1)) & ~first[:-1]
    is_open = follows & (before <= _INSIDE) | (before == _UNKNOWN) & ~first[:-1]
    return _Reading(types, roles, kinds, follows, is_open & ((roles == _INSIDE) | (roles == _END)), first)


def _breaks(reading: _Reading, scheme: str) -> Array:
    _, roles, _, follows, continues, first = reading
    if scheme in ("io", UNPREFIXED):
        return np.zeros(len(roles), bool)
    if scheme == "iob1":
        return (roles == _BEGIN) & ~follows & (first[:-1] | (np.roll(roles, 1) != _UNKNOWN))
    orphans = ((roles == _INSIDE) | (roles == _END)) & ~continues
    if scheme == "iob2":
        return orphans
    return orphans | (roles <= _INSIDE) & (first[1:] | ~np.roll(continues | (roles == _UNKNOWN), -1))


def invalid(written: Tags, scheme: str) -> Array:
    """The flat positions of the tags that the scheme does not allow where they stand."""
    return np.flatnonzero(_breaks(_read(written, scheme), scheme))


def to_iob2(written: Tags, scheme: str, strict: bool = False) -> Tags:
    """Valid IOB2. Ill-formed spans are repaired as in seqeval's default mode, or dropped as in its strict mode."""
    reading = _read(written, scheme)
    types, roles, kinds, follows, continues, first = reading
    if strict and scheme == "iob1":
        # seqeval drops a misplaced B, though not the rest of its span, and a lone B just before another type's B.
        cut_short = (roles == _BEGIN) & np.roll((roles == _BEGIN) & ~follows, -1) & ~first[1:]
        dropped = _breaks(reading, scheme) | cut_short
        kinds, continues = np.where(dropped, -1, kinds), continues & ~np.roll(dropped, 1)
    elif strict:
        span = np.cumsum(~continues)
        kinds = np.where(np.isin(span, span[_breaks(reading, scheme)]), -1, kinds)
    ids = np.where(kinds < 0, OUTSIDE, np.where(continues, TagSet.inside(kinds), TagSet.begin(kinds))).astype(np.int32)
    ids[roles == _UNKNOWN] = UNLABELLED
    return Tags(list(TagSet.of_types(types).names), ids, written.offsets)


def from_iob2(tags: Tags, scheme: str) -> Tags:
    """Valid IOB2 in any scheme that has prefixes."""
    tag_set = TagSet.of_iob2(tags.names)
    _, roles, kinds, follows, continues, first = _read(tags.numbered_as(tag_set.names), "iob2")
    if scheme == "iob1":
        prefixes = "BIII"
        place = np.where(follows & ~continues, _BEGIN, _INSIDE)
    else:
        prefixes = _PREFIXES[scheme]
        goes_on = np.roll(continues, -1) & ~first[1:]
        place = np.where(continues, np.where(goes_on, _INSIDE, _END), np.where(goes_on, _BEGIN, _SINGLE))
    spelled = ["O", *(f"{prefix}-{kind}" for kind in tag_set.types for prefix in prefixes)]
    ids = np.where(kinds >= 0, 4 * kinds + 1 + place, np.where(roles == _UNKNOWN, UNLABELLED, 0))
    return Tags(spelled, ids.astype(np.int32), tags.offsets).numbered_as(list(dict.fromkeys(spelled)))
