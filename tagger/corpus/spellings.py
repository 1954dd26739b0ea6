"""One name for each entity type or tag, however it was typed."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from tagger.corpus import schemes
from tagger.data.tags import Tags

_SPACED_PREFIX = re.compile(r"^([BIMELSU]) ?([-_]) ?(?=.)", re.IGNORECASE)
_JOINERS = re.compile(r"\b[\u200c\u200d]\b")  # inside a word, they are part of its spelling in Persian or Hindi


def clean_tag(tag: str) -> str:
    """Remove a tag's invisible characters, and the spaces that part no words."""
    kept = {match.start() for match in _JOINERS.finditer(tag)}
    visible = "".join(
        c for i, c in enumerate(tag) if i in kept or unicodedata.category(c) not in ("Cf", "Cc") or c == "\t"
    )
    return _SPACED_PREFIX.sub(r"\1\2", " ".join(visible.split())) or tag


def spelling_key(name: str, has_spans: bool) -> str:
    """Return what all spellings of an entity type, or else of a token's tag, share.

    Case tells tags apart in many sets (Ncmsn and NCMSN, or the one-letter types of Czech), so it is ignored only in
    longer types, and in the tags of Universal Dependencies and the Penn Treebank.
    """
    name = unicodedata.normalize("NFC", _JOINERS.sub("", clean_tag(name)))
    ignores_case = len(name) > 1 if has_spans else schemes.are_parts_of_speech([name.upper()])
    return name.casefold() if ignores_case else name


def to_commonest(parts: list[Tags], has_spans: bool) -> dict[str, str]:
    """Map each rarer spelling to the commonest, among the types of span tags or else among the tags."""

    def named(tag: str) -> str:
        return schemes.type_of(tag) if has_spans else tag

    names = {named(tag) for tags in parts for tag in tags.names}
    if len({spelling_key(name, has_spans) for name in names}) == len(names):
        return {}
    counts = Counter[str]()
    for tags in parts:
        for tag, count in schemes.tag_counts(tags).items():
            counts[named(tag)] += count
    return to_known(names, sorted(names, key=lambda name: (-counts[name], name)), has_spans)


def to_known(names: Iterable[str], known: list[str], has_spans: bool) -> dict[str, str]:
    """Map each name that has another spelling among `known` to the first of those."""
    firsts = {spelling_key(name, has_spans): name for name in reversed(known)}
    spelled = {name: firsts.get(spelling_key(name, has_spans), name) for name in sorted(names)}
    return {old: new for old, new in spelled.items() if old != new}


def respelled(tags: Tags, spellings: dict[str, str], has_spans: bool) -> Tags:
    """Return the same tags with new names for some types, or else for some tags."""

    def respell(tag: str) -> str:
        old = schemes.type_of(tag) if has_spans else tag
        return spellings.get(old, old).join(tag.rsplit(old, 1))

    return renamed(tags, [*map(respell, tags.names)])


def renamed(tags: Tags, names: list[str]) -> Tags:
    """Return the tags with a new name for each old one. Those that come to share a name are merged."""
    return Tags(names, tags.ids, tags.offsets).numbered_as(list(dict.fromkeys(names)))


def describe_spellings(spellings: dict[str, str]) -> str:
    return ", ".join(f"{old!r} as {new!r}" for old, new in list(spellings.items())[:8])
