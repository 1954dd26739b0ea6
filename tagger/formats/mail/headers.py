"""Each header as fields to search, and the header again once they are edited."""

import mimetypes
import re
from collections.abc import Callable, Iterator
from email.header import Header
from email.message import Message
from email.utils import encode_rfc2231, quote, unquote
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from tagger.formats.base.editor import FieldKind
from tagger.formats.mail.messages import AsWritten, decoded, header_text, parameter_text
from tagger.formats.registry import all_formats

_OF_ADDRESSES = re.compile(r"(?:(?:x|resent|original|delivered|errors|reply)-)*(?:from|to|b?cc|sender)|return-path")
_OF_MESSAGE_IDS = ("message-id", "in-reply-to", "references")
_OF_PROSE = ("subject", "thread-topic", "comments", "keywords", "content-description")
_OF_SYNTAX = re.compile(r"(?:mime-version|content-transfer-encoding|content-length):\s*[\w.-]*\s*")
_STANDARD_NAME = re.compile(r"content-\w+|received|date|subject|x-mailer|user-agent")
_ADDRESS_PART = re.compile(r"""("(?:\\.|[^"\\])*"|=\?[^?\s]+\?\w\?[^?]*\?=)|[<>(),;:]""")
_OF_SERVICES = re.compile(
    r"(?i)\b(?:the|via|team|support|services?|news\w*|mail|notifications?|no-?reply|admin\w*|office|list|inc|ltd)\b"
)
"""A sender with such a word is searched as any text is. As a person's name, each of its words would go everywhere."""
_OPAQUE = re.compile(r"[A-Za-z0-9+/]{40}")
_PLACEHOLDER = re.compile(r"\[(\S+) (\w+)\]")
_DOMAIN = "@redacted.invalid"


class Field(NamedTuple):
    """A run of a header is `written` while its `text` stays the same, and `spell` writes any other text."""

    written: str
    text: str
    kind: FieldKind
    name: str
    spell: Callable[[str], str]


Run = str | Field
"""A str is syntax."""


def is_opaque(name: str, value: str) -> bool:
    """Return whether a header holds encoded data or a digest, as a signature or a public key does."""
    name = name.lower()
    is_needed = name.startswith("content-") or name in (*_OF_MESSAGE_IDS, *_OF_PROSE) or _OF_ADDRESSES.fullmatch(name)
    return name == "content-md5" or (not is_needed and bool(_OPAQUE.search(header_text(value))))


def name_runs(name: str) -> list[Run]:
    key = name.lower()
    is_standard = key in _OF_MESSAGE_IDS or _OF_SYNTAX.fullmatch(f"{key}:") or _OF_ADDRESSES.fullmatch(key)
    return [name if is_standard or _STANDARD_NAME.fullmatch(key) else Field(name, name, FieldKind.KEY, "", _token)]


def value_runs(name: str, value: str, message_ids: dict[str, int]) -> list[Run]:
    """Return a header's value in runs. `message_ids` numbers those that are replaced, so that threads hold."""
    key = name.lower()
    if _OF_SYNTAX.fullmatch(f"{key}:{value}"):
        return [value]
    if _OF_ADDRESSES.fullmatch(key):
        return _address_runs(name, value)
    if key in _OF_MESSAGE_IDS:

        def numbered(old: str, _: str) -> str:
            return f"ID-{message_ids.setdefault(old, len(message_ids) + 1)}{_DOMAIN}"

        runs = re.split(r"([<>]\s*)", value)
        return [_field(run, FieldKind.HIDDEN, name, partial(numbered, run)) for run in runs]
    if key in ("content-type", "content-disposition") and (with_parameters := _parameter_runs(name, value)):
        return with_parameters
    return [_field(value, FieldKind.SHOWN if key in _OF_PROSE else FieldKind.HIDDEN, name, _unstructured)]


def envelope_runs(line: str) -> list[Run]:
    """Return the runs of the line that starts a message in a mailbox."""
    sender, space, date = line.removeprefix("From ").partition(" ")
    address = _field(sender, FieldKind.HIDDEN, "From email", _address)
    return ["From ", address, space, _field(date, FieldKind.HIDDEN, "Date", str)]


def text_runs(text: str | None) -> list[Run]:
    """Return the runs of the text before or after a multipart's parts, which no mail program shows."""
    return [Field(text, decoded(text.encode(errors="surrogateescape")), FieldKind.SHOWN, "", _in_bytes)] if text else []


def joined(written: str | None, runs: list[Run], new_texts: Iterator[str]) -> str | None:
    """Return what was written as `runs`, with the next of `new_texts` in each field."""
    parts = []
    is_edited = False
    for run in runs:
        if isinstance(run, str):
            parts.append(run)
        elif (text := next(new_texts)) == run.text:
            parts.append(run.written)
        else:
            parts.append(run.spell(text))
            is_edited = True
    return "".join(parts) if is_edited else written


def _field(written: str, kind: FieldKind, name: str, spell: Callable[[str], str]) -> Run:
    return Field(written, header_text(written), kind, name, spell) if written.strip("<> \t\r\n") else written


def _address_runs(name: str, value: str) -> list[Run]:
    """Return the runs of a list of addresses. The fields' names say that each is a name or an address as a whole."""
    runs: list[Run] = []
    start = 0
    marks = [mark.span() for mark in _ADDRESS_PART.finditer(value) if not mark[1]]
    for end, following in [*marks, (len(value), len(value))]:
        run, mark = value[start:end], value[end:following]
        before, written, after = run.partition(run.strip()) if run.strip() else (run, "", "")
        if mark == ">" or re.fullmatch(r'[^\s"]+@\S+', written):
            field = _field(written, FieldKind.SHOWN, f"{name} email", _address)
        else:
            text = header_text(unquote(written))
            is_person = mark != ":" and not _OF_SERVICES.search(text)  # A colon follows the name of a group.
            field = written and Field(written, text, FieldKind.SHOWN, f"{name} full name" * is_person, _phrase)
        runs += [before, field, after + mark]
        start = following
    return runs


def _parameter_runs(name: str, value: str) -> list[Run] | None:
    """Return the runs of a type with parameters, or None if the value is more than that."""
    holder = Message(AsWritten())
    holder[name] = value
    (kind, rest), *parameters = holder.get_params([("", "")], name)
    if rest or not all(re.fullmatch(r"[\w.+/-]*", key) for key in (kind, *dict(parameters))):
        return None
    runs: list[Run] = [kind]
    for key, written in filter(any, parameters):
        text = parameter_text(written)
        if key in ("charset", "format", "delsp") and re.fullmatch(r"[\w-]+", text):
            runs.append(f"; {key}={text}")
        elif key in ("name", "filename"):
            suffix = _suffix(text)
            stem = text.removesuffix(suffix)
            words = stem if "@" in stem else re.sub("_|(?<=[a-z]{3})(?=[A-Z])", " ", stem)
            runs.append(Field(parameter(key, "", text), words, FieldKind.SHOWN, key, partial(parameter, key, suffix)))
        else:
            spell = _boundary if key == "boundary" else partial(parameter, key, "")
            runs.append(Field(parameter(key, "", text), text, FieldKind.HIDDEN, key, spell))
    return runs


def _suffix(name: str) -> str:
    """Return the suffix that tells a file's type. What follows the dot in mira.novak is none."""
    suffix = PurePosixPath(name).suffix
    is_ours = any(suffix.lower() in format.suffixes for format in all_formats().values())
    return suffix if is_ours or mimetypes.guess_type(f"a{suffix}")[0] else ""


def parameter(key: str, suffix: str, text: str) -> str:
    text += suffix
    return f';\n {key}="{quote(text)}"' if text.isascii() else f";\n {key}*={encode_rfc2231(text, 'utf-8')}"


def _in_bytes(text: str) -> str:
    return text.encode().decode("ascii", "surrogateescape")


def _token(text: str) -> str:
    return _PLACEHOLDER.sub(r"\1-\2", text)


def _address(text: str) -> str:
    """Return a redacted address in a form that mail programs still take for one."""
    return _token(text) + _DOMAIN * ("@" not in text)


def _boundary(_: str) -> str:
    """Return no parameter, so that the library makes up a boundary that is in none of the parts."""
    return ""


def _phrase(text: str) -> str:
    return f'"{quote(text)}"' if text.isascii() else _unstructured(text)


def _unstructured(text: str) -> str:
    return Header(text, "us-ascii", maxlinelen=900).encode() if text.isascii() else Header(text, "utf-8").encode()
