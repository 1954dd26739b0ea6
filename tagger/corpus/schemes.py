"""Tag schemes: telling span tags from others, and converting between any scheme and IOB2."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.tag_set import OUTSIDE, TagSet
from tagger.data.tags import UNLABELLED, Tags

_PREFIXES = {"iob2": "BIIB", "io": "IIII", "bioes": "BIES", "bilou": "BILU", "bmes": "BMES"}
"""These are the prefixes of a span's first, inner, last and only token. IOB1's depend on the token before."""
UNPREFIXED = "unprefixed"
"""In this scheme of O and bare types, a run of one type is one span."""
BARE_TYPE = "ENTITY"
"""The spans of bare B, I and O get this type."""

_BEGIN, _INSIDE, _END, _SINGLE, _OUTSIDE, _UNKNOWN = range(6)
_POSITIONS = {"B": _BEGIN, "I": _INSIDE, "M": _INSIDE, "E": _END, "L": _END, "S": _SINGLE, "U": _SINGLE, "O": _OUTSIDE}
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
    """Return a span tag's prefix and type, or None for any other tag."""
    if not (match := _PREFIXED.fullmatch(name)):
        return None
    return (match[1] or match[4] or "O").upper(), match[2] or match[3] or BARE_TYPE


def is_prefixed(name: str) -> bool:
    """Return whether a name is O or is spelled like B-PER."""
    return _parse(name) is not None


def type_of(tag: str) -> str:
    """Return the entity type of a span tag in any scheme."""
    parsed = _parse(tag)
    return parsed[1] if parsed else tag


def are_entity_types(names: list[str]) -> bool:
    """Return whether any name is a well-known type, such as PER."""
    return any(map(_ENTITY_TYPE.match, names))


def are_parts_of_speech(names: list[str]) -> bool:
    """Return whether most names are tags of Universal Dependencies or the Penn Treebank."""
    return 2 * sum(bool(_PART_OF_SPEECH.fullmatch(name)) for name in names) > len(names)


def are_features(names: Sequence[str]) -> bool:
    """Return whether all names are features such as Number=Plur, or _ for a word that has none."""
    return all(name == "_" or _FEATURES.fullmatch(name) for name in names)


def other_words_for_outside(written: Tags) -> list[str]:
    """Return the tags that stand for O: B-O beside real types, or the likes of Other in a corpus that lacks O."""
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
    """Count the tokens of each tag that occurs."""
    counts = np.bincount(tags.ids + 1, minlength=len(tags.names) + 1)[1:].tolist()
    return {name: count for name, count in zip(tags.names, counts, strict=True) if count and name not in _NO_LABEL}


def detect(written: Tags) -> str | None:
    """Return the scheme that the tags are in, or None where they are not span tags."""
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
    """Return whether the tags are O and entity types. Some parts of speech, as for tweets, have an O as well."""
    types = [name for name in counts if name not in _OUTSIDE_NAMES]
    if "O" not in counts and 2 * (counts.get("o", 0) + counts.get("0", 0)) > sum(counts.values()):
        return "o" in counts or are_entity_types(types)
    if "O" not in counts or are_parts_of_speech(types):
        return False
    if 2 * sum(len(name) == 1 for name in types) > len(types):
        return 3 * counts["O"] > 2 * sum(counts.values())
    return counts["O"] == max(counts.values()) or are_entity_types(types)


def unprefixed_tags(written: Tags) -> list[str]:
    """Return the tags without a prefix in what is otherwise a column of prefixed span tags."""
    counts = tag_counts(written)
    odd = [name for name in counts if not _parse(name)]
    prefixed = sum(name.startswith(("B-", "I-", "B_", "I_", "S-", "U-")) for name in counts)
    if "O" not in counts and not any(name.startswith(("B-", "B_")) for name in counts):
        return []  # S-NOM and I-excl are parts of speech
    mostly = len(odd) == 1 or 2 * sum(counts[name] for name in odd) < sum(counts.values())
    return odd if (prefixed and mostly) or 2 * prefixed >= len(counts) else []


def strict_scheme(own: str, gold: str) -> str:
    """Return the scheme for strict scoring of a system's tags: the gold one, unless their prefixes show another."""
    # Spans that open with I may be faulty IOB2. Spans that all open with B are sound IOB2, never faulty IOB1.
    return gold if own in ("io", "iob1") and gold in ("io", "iob1", "iob2") else own


class _ParsedTags(NamedTuple):
    """Each array has a value for each token, which says what its tag means after the one before it."""

    types: list[str]
    positions: Array
    type_ids: Array
    follows: Array
    """The token before, in the same sentence, has the same type."""
    continues: Array
    """The token goes on with a span that is open, or that an unlabelled token may have opened."""
    first: Array
    """The token starts a sentence. One more True stands for the end."""


def _parse_tags(written: Tags, scheme: str) -> _ParsedTags:
    outside = min(set(written.names) & set(_OUTSIDE_NAMES), key=_OUTSIDE_NAMES.index, default=None)
    parse = _parse if scheme != UNPREFIXED else lambda name: ("O" if name == outside else "I", name)
    parsed = [None if name in _NO_LABEL else parse(name) for name in written.names]
    types = sorted({tag[1] for tag in parsed if tag and tag[0] != "O"})
    place = {name: i for i, name in enumerate(types)}
    positions = np.array([_POSITIONS[tag[0]] if tag else _UNKNOWN for tag in (*parsed, None)], np.int8).take(
        written.ids
    )
    type_ids = np.array([place[tag[1]] if tag and tag[0] != "O" else -1 for tag in (*parsed, None)], np.int32)
    type_ids = type_ids.take(written.ids)
    first = np.zeros(len(positions) + 1, bool)
    first[written.offsets] = True
    before = np.roll(positions, 1)
    follows = (type_ids == np.roll(type_ids, 1)) & ~first[:-1]
    is_open = follows & (before <= _INSIDE) | (before == _UNKNOWN) & ~first[:-1]
    return _ParsedTags(
        types, positions, type_ids, follows, is_open & ((positions == _INSIDE) | (positions == _END)), first
    )


def _violations(parsed_tags: _ParsedTags, scheme: str) -> Array:
    _, positions, _, follows, continues, first = parsed_tags
    if scheme in ("io", UNPREFIXED):
        return np.zeros(len(positions), bool)
    if scheme == "iob1":
        return (positions == _BEGIN) & ~follows & (first[:-1] | (np.roll(positions, 1) != _UNKNOWN))
    orphans = ((positions == _INSIDE) | (positions == _END)) & ~continues
    if scheme == "iob2":
        return orphans
    return orphans | (positions <= _INSIDE) & (first[1:] | ~np.roll(continues | (positions == _UNKNOWN), -1))


def invalid(written: Tags, scheme: str) -> Array:
    """Return the flat positions of the tags that the scheme does not allow where they stand."""
    return np.flatnonzero(_violations(_parse_tags(written, scheme), scheme))


def to_iob2(written: Tags, scheme: str, strict: bool = False) -> Tags:
    """Return valid IOB2. Ill-formed spans are repaired as in seqeval's default mode, or dropped as in its strict."""
    parsed_tags = _parse_tags(written, scheme)
    types, positions, type_ids, follows, continues, first = parsed_tags
    if strict and scheme == "iob1":
        # seqeval drops a misplaced B, though not the rest of its span, and a lone B just before another type's B.
        cut_short = (positions == _BEGIN) & np.roll((positions == _BEGIN) & ~follows, -1) & ~first[1:]
        dropped = _violations(parsed_tags, scheme) | cut_short
        type_ids, continues = np.where(dropped, -1, type_ids), continues & ~np.roll(dropped, 1)
    elif strict:
        span = np.cumsum(~continues)
        type_ids = np.where(np.isin(span, span[_violations(parsed_tags, scheme)]), -1, type_ids)
    ids = np.where(type_ids < 0, OUTSIDE, np.where(continues, TagSet.inside(type_ids), TagSet.begin(type_ids))).astype(
        np.int32
    )
    ids[positions == _UNKNOWN] = UNLABELLED
    return Tags(list(TagSet.of_types(types).names), ids, written.offsets)


def from_iob2(tags: Tags, scheme: str) -> Tags:
    """Convert valid IOB2 to any scheme that has prefixes."""
    tag_set = TagSet.of_iob2(tags.names)
    _, positions, type_ids, follows, continues, first = _parse_tags(tags.numbered_as(tag_set.names), "iob2")
    if scheme == "iob1":
        prefixes = "BIII"
        place = np.where(follows & ~continues, _BEGIN, _INSIDE)
    else:
        prefixes = _PREFIXES[scheme]
        goes_on = np.roll(continues, -1) & ~first[1:]
        place = np.where(continues, np.where(goes_on, _INSIDE, _END), np.where(goes_on, _BEGIN, _SINGLE))
    spelled = ["O", *(f"{prefix}-{name}" for name in tag_set.types for prefix in prefixes)]
    ids = np.where(type_ids >= 0, 4 * type_ids + 1 + place, np.where(positions == _UNKNOWN, UNLABELLED, 0))
    return Tags(spelled, ids.astype(np.int32), tags.offsets).numbered_as(list(dict.fromkeys(spelled)))
