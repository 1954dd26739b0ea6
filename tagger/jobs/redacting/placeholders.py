"""The placeholders, such as [PER 1]: numbered in each document, or derived from the value and a secret key."""

import hmac
import re
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from tagger.data.arrays import Array, run_offsets
from tagger.data.keys import distinct
from tagger.data.strings import Strings
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike
from tagger.runtime.notices import log
from tagger.text.names import Name, link_people, parse_name

_ADDRESSES = ("EMAIL", "URL", "IP")
_SEPARATORS = re.compile(r"[\W_]+")
_SMALLEST = 10**19
"""A keyed number has 20 digits, which is more than any card or phone has, and 66 bits."""
_SHORT_KEY, _LONGEST_KEY = 16, 1 << 16  # bytes


def read_key(key: PathLike | bytes) -> bytes:
    """Return the secret in a file or in bytes, without the whitespace that an editor may put around it."""
    if not isinstance(key, bytes):
        if not Path(key).exists() or Path(key).is_dir():  # The message leaves out the name, which may be the secret.
            raise InputError(f"{option('key')} is a file that holds a secret, and there is no such file")
        with Path(key).open("rb") as file:
            key = file.read(_LONGEST_KEY + 1)
    secret = key.strip()
    if not secret or len(key) > _LONGEST_KEY:
        raise InputError(f"{option('key')} needs a secret of 1 to {_LONGEST_KEY:,} bytes, such as 32 random ones")
    if len(secret) < _SHORT_KEY:
        log.warning(f"A key of under {_SHORT_KEY} bytes can be guessed, and the placeholders then reversed.")
    return secret


def placeholders(
    values: Strings, type_ids: Array, documents: Array, types: list[str], person: int, key: bytes | None
) -> Strings:
    """Return the placeholder of each value. `type_ids` and `documents` are (values,), which are in order."""
    texts, numbers = values.distinct()
    uses, firsts = distinct(numbers.astype(np.int64) * len(types) + type_ids)
    pairs = [*zip(texts.take(numbers[firsts]).to_list(), type_ids[firsts].tolist(), strict=True)]
    identities = [_identity(text, types[type_id], type_id == person) for text, type_id in pairs]
    if key is not None:
        keyed = zip(type_ids[firsts].tolist(), identities, strict=True)
        return Strings.from_list(f"[{types[type_id]} {_keyed(name, key)}]" for type_id, name in keyed).take(uses)
    counts = _counted(identities, uses, documents * len(types) + type_ids, type_ids == person)
    labels, places = np.unique(counts * len(types) + type_ids, return_inverse=True)
    spelled = (f"[{types[label % len(types)]} {label // len(types)}]" for label in labels.tolist())
    return Strings.from_list(spelled).take(places)


def _identity(text: str, type_name: str, is_person: bool) -> Name:
    """Return what the spellings of one value share. Keyed placeholders depend on it, so it must never change."""
    if is_person:
        return parse_name(text)
    if type_name in _ADDRESSES:
        return ("".join(unquote(text).split()).casefold(),)
    return (_SEPARATORS.sub("", text).casefold() or text,)


def _keyed(identity: Name, key: bytes) -> int:
    digest = hmac.digest(key, " ".join(identity).encode(), "sha256")
    return _SMALLEST + int.from_bytes(digest) % (9 * _SMALLEST)


def _counted(identities: list[Name], numbers: Array, groups: Array, is_person: Array) -> Array:
    """Return each value's number in its group, from 1. Value i is `identities[numbers[i]]`."""
    order = np.argsort(groups, kind="stable")
    counts = np.ones(len(order), np.int64)
    for first, stop in pairwise(run_offsets(groups[order]).tolist()):
        if stop - first > 1:
            places = order[first:stop]
            mentions = [identities[number] for number in numbers[places].tolist()]
            seen: dict[Name, int] = {}
            linked = link_people(mentions) if is_person[places[0]] and _may_be_linked({*mentions}) else mentions
            counts[places] = [seen.setdefault(name, len(seen) + 1) for name in linked]
    return counts


def _may_be_linked(names: set[Name]) -> bool:
    """Return whether a name may be short for another. Few are in a table's rows, where linking would take long."""
    words = [word for name in names for word in name]
    has_lone_word = min(map(len, names)) == 1
    return len(words) > len(names) > 1 and (has_lone_word or len({*words}) < len(words))
