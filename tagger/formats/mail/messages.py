"""A file's messages, and the decoded text of their headers and parts."""

import codecs
import email
import io
import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from email import errors
from email.header import decode_header
from email.message import Message
from email.policy import Compat32
from itertools import chain
from typing import Any, cast

import webencodings

from tagger.formats.base.shown import Piece
from tagger.formats.base.source import ARCHIVE_SUFFIXES, ReadOptions, Source
from tagger.runtime import files
from tagger.runtime.errors import InputError

MOST_DEPTH = 30  # parts within parts, and messages within messages
_SEPARATOR = re.compile(
    rb"\nFrom (?:.{0,400}\d:\d\d.{0,99}\n[!-9;-~]{1,99}|.{0,500}\n(?i:from|to|date|subject|received|\w+-[\w-]{1,99})):"
)
"""A line of a body may start with From too, so this asks for a time in the line, or a usual header after it."""
_SEPARATOR_REACH = 1000  # bytes
_ENCODED_WORDS = re.compile(r"=\?[^?\s]+\?[bq]\?[^?]*\?=(?:\s*=\?[^?\s]+\?[bq]\?[^?]*\?=)*", re.IGNORECASE)
_QUOTE_MARKS = rb"(?:> ?)+"
_DAMAGE = (
    errors.MissingHeaderBodySeparatorDefect,
    errors.MultipartInvariantViolationDefect,
    errors.InvalidBase64LengthDefect,
)


class AsWritten(Compat32):
    """This policy reads and writes a header's value without changing it."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value

    def fold_binary(self, name: str, value: str) -> bytes:
        return re.sub(r"\r?\n", self.linesep, f"{name}: {value}\n").encode(errors="surrogateescape")


@dataclass(eq=False)
class Attachment(Source):
    """Its path lies under that of its mail, so that no file on the disk is taken for it."""

    depth: int = 0


def is_mailbox(source: Source) -> bool:
    return source.suffix in (".mbox", ".mbx") or source.first_bytes.startswith(b"From ")


def place_of(source: Source, number: int) -> str:
    return f"{source.name}#{number}" if is_mailbox(source) else source.name


def read_messages(source: Source) -> Iterator[tuple[Message, bytes]]:
    """Yield each message with its bytes."""
    for number, data in enumerate(_split(source)):
        source.advance(len(data))
        policy = AsWritten(linesep="\r\n" if data.partition(b"\n")[0].endswith(b"\r") else "\n")
        try:
            message = email.message_from_bytes(data.removeprefix(codecs.BOM_UTF8).lstrip(b"\r\n"), policy=policy)
            _check_depth(message, depth_of(source))
        except RecursionError:
            raise InputError(f"this mail has parts more than {MOST_DEPTH} deep", source.name) from None
        if number == 0 and not message.keys():
            raise InputError("this is not mail, since it starts with no header", source.name)
        if not is_mailbox(source) and _is_damaged(message):
            raise InputError("this mail is damaged", source.name)
        yield message, data


def _split(source: Source) -> Iterator[bytes]:
    has_many = is_mailbox(source)
    has_newlines = b"\n" in source.first_bytes or b"\r" not in source.first_bytes
    held = bytearray()
    for block in files.read_blocks(source.file, source.name):
        searched = max(len(held) - _SEPARATOR_REACH, 0)
        held += block if has_newlines else block.replace(b"\r", b"\n")  # An old Mac ends lines in CR.
        while has_many and (found := _SEPARATOR.search(held, searched)):
            if (message := bytes(held[: found.start() + 1])).strip():
                yield message
            del held[: found.start() + 1]
            searched = 0
        if len(held) > files.MOST_UNPACKED_BYTES:
            raise InputError(
                f"a message takes more than the limit of {files.MOST_UNPACKED_BYTES >> 20} MB", source.name
            )
    if held:
        yield bytes(held)


def depth_of(source: Source) -> int:
    return source.depth if isinstance(source, Attachment) else 0


def _check_depth(part: Message, depth: int) -> None:
    if depth > MOST_DEPTH:
        raise RecursionError
    for child in children(part):
        _check_depth(child, depth + 1)


def _is_damaged(part: Message) -> bool:
    """Return whether a part cannot be decoded, so that it may hold encoded text."""
    return any(isinstance(defect, _DAMAGE) for defect in part.defects)


def children(part: Message) -> list[Message]:
    return cast(list[Message], part.get_payload()) if part.is_multipart() else []


def _charset(label: str | None) -> str | None:
    """Return the codec that a label means in practice, or None where it says no more than ASCII."""
    if not label or label.lower() in ("us-ascii", "ascii"):
        return None
    known = webencodings.lookup(label)
    with suppress(LookupError, ValueError):
        codec = known.codec_info.name if known and known.name != "replacement" else label
        b"a".decode(codec, "replace")
        return codec
    return None


def decoded(data: bytes, label: str | None = None) -> str:
    """Return text in its declared charset. Mail that declares none is in UTF-8 or, if it is old, in Windows-1252."""
    if codec := _charset(label):
        return data.decode(codec, "replace").encode(errors="replace").decode()
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def header_text(value: str) -> str:
    """Return a header's value on one line, with its encoded words decoded."""

    def decode(words: re.Match[str]) -> str:
        try:
            parts = decode_header(" ".join(words[0].split()))
        except errors.HeaderParseError:
            return "\ufffd"
        return "".join(decoded(data, label and label.partition("*")[0]) for data, label in parts)

    return " ".join(_ENCODED_WORDS.sub(decode, decoded(value.encode(errors="surrogateescape"))).split())


def parameter_text(value: Any) -> str:
    """Return the text of a header's parameter, which the library gives as a tuple if it names its charset."""
    if isinstance(value, tuple):
        return " ".join(decoded(value[2].encode("latin-1", "replace"), value[0]).split())
    return header_text(value)


def file_name(part: Message) -> str:
    return parameter_text(part.get_param("filename", "", "content-disposition") or part.get_param("name", ""))


def is_body(part: Message) -> bool:
    """Return whether a part is text that is shown as the message itself."""
    is_text = part.get_content_type() in ("text/plain", "text/html")
    return is_text and not file_name(part) and part.get_content_disposition() != "attachment"


def content(part: Message) -> bytes:
    """Return a part's bytes, without their transfer encoding."""
    written = part.get("content-transfer-encoding", "")
    if (found := re.search("base64|quoted-printable", written.lower())) and found[0] != written.lower():
        part.replace_header("content-transfer-encoding", found[0])  # The library would not decode "base64 ".
    data = cast(bytes, part.get_payload(decode=True))
    if _is_damaged(part):
        raise InputError("it is damaged")
    return data


def body_text(part: Message, source: Source) -> bytes:
    """Return a body in UTF-8."""
    return decoded(content(part), part.get_content_charset() or source.options.encoding).replace("\0", "").encode()


def plain_pieces(part: Message, data: bytes, *_: object) -> Iterator[Piece]:
    """Yield a plain body's text, without the marks of quoted lines or the line breaks that its format calls soft."""
    hidden = b"^" + _QUOTE_MARKS
    if parameter_text(part.get_param("format", "")).lower() == "flowed":
        space = b" " if parameter_text(part.get_param("delsp", "")).lower() == "yes" else b"(?<= )"
        hidden += rb"|%b(?<!^-- )(?<!> )\r?\n(?:%b)?" % (space, _QUOTE_MARKS)
    edges = [0, *chain.from_iterable(map(re.Match.span, re.finditer(hidden, data, re.MULTILINE))), len(data)]
    return ((start, end, data[start:end]) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end)


def attachment_name(part: Message) -> str:
    """Return a part's file name, with the suffix of its type if it has none."""
    name = re.sub(r"[/\\\0]", "_", file_name(part)).lstrip(".") or "attachment"
    return name if "." in name else name + (mimetypes.guess_extension(part.get_content_type()) or "")


def open_attachment(part: Message, mail: Source, place: str) -> Attachment:
    """Return a part as a source of its own. `place` names its message."""
    name = attachment_name(part)
    if files.is_compressed(name) or files.suffix_of(name) in ARCHIVE_SUFFIXES:
        raise InputError("archives in mail are not unpacked")
    ours = mail.options
    options = ReadOptions(encoding=_charset(part.get_content_charset()), lines=ours.lines, piece_size=ours.piece_size)
    path = mail.path / name[-50:]  # A file system refuses even to look for a long name.
    return Attachment(f"{place}/{name}", path, io.BytesIO(content(part)), options, depth=depth_of(mail) + 1)


def cause_of(error: InputError) -> str:
    return str(error).removeprefix(f"{error.source}").lstrip(":, ")
