"""All the text of mail as fields: every header, every body and every attachment that can be searched."""

import base64
import io
import quopri
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from email.generator import BytesGenerator
from email.message import Message
from functools import partial
from itertools import chain
from typing import IO, Any, NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of
from tagger.data.strings import Strings
from tagger.formats.base.editor import Editor, FieldBatch, one_document
from tagger.formats.base.edits import Edits
from tagger.formats.base.foreign import binary_format
from tagger.formats.base.source import ReadOptions, Source
from tagger.formats.mail import headers, messages
from tagger.formats.mail.headers import Field, Run
from tagger.formats.prose.html_text import html_pieces
from tagger.formats.prose.markup_fields import MarkupEditor
from tagger.formats.registry import editable_format
from tagger.runtime.errors import InputError
from tagger.runtime.notices import log

_BATCH_SIZE = 1 << 20  # bytes of mail
_ENCODED_BLOCK = re.compile(
    rb"-----BEGIN [A-Z ]*(?:MESSAGE|KEY|KEY BLOCK|CERTIFICATE|SIGNATURE)-----(?:.*?-----END [A-Z ]+-----|.*)"
    rb"|^begin [0-7]{3} [^\n]+\nM(?:.*?^end\b|.*)",
    re.DOTALL | re.MULTILINE,
)
_OVERLONG_LINE = re.compile(rb"^[^\r\n]{999}", re.MULTILINE)  # RFC 5322 allows 998 bytes.
_REMOVED = b"(removed)\n"


class _Section(NamedTuple):
    """A section is the headers or the content of one part. `write` takes each of its batches with their edits."""

    batches: list[FieldBatch]
    write: Callable[[list[tuple[FieldBatch, Edits]]], None]


@dataclass(eq=False)
class _Mail:
    """This holds one message while it is edited."""

    number: int
    place: str
    message: Message
    sections: list[_Section]
    notices: list[tuple[Message | None, str]]
    """Each says what became of a part."""


@dataclass(eq=False, kw_only=True)
class MailBatch(FieldBatch):
    """The buffer holds those of all the sections' batches in turn, and each message is a document."""

    mails: list[_Mail]
    inner: list[FieldBatch]
    bounds: Array

    @staticmethod
    def of(mails: list[_Mail]) -> "MailBatch":
        numbered = [(mail.number, batch) for mail in mails for section in mail.sections for batch in section.batches]
        inner = [batch for _, batch in numbered]
        bounds = offsets_of([len(batch.texts.data) + 1 for batch in inner])
        shifts = np.repeat(bounds[:-1], [len(batch.texts) for batch in inner])
        names = {name: at for at, name in enumerate(dict.fromkeys(name for batch in inner for name in batch.names))}
        structure: defaultdict[str, list[bytes]] = defaultdict(list)
        for noun, part in chain.from_iterable(batch.structure.items() for batch in inner):
            structure[noun].append(part)
        return MailBatch(
            Strings(
                b"".join(batch.texts.data.tobytes() + b"\n" for batch in inner),
                np.concatenate([batch.texts.starts for batch in inner]) + shifts,
                np.concatenate([batch.texts.ends for batch in inner]) + shifts,
            ),
            np.concatenate([batch.kinds for batch in inner]),
            np.concatenate([np.full(len(batch.texts), number) for number, batch in numbered]),
            np.concatenate([np.array([*map(names.get, batch.names)], np.int64)[batch.columns] for batch in inner]),
            tuple(names),
            {noun: b"".join(parts) for noun, parts in structure.items()},
            mails=mails,
            inner=inner,
            bounds=bounds,
        )

    def split(self, edits: Edits) -> Iterator[tuple[FieldBatch, Edits]]:
        """Yield each inner batch with the edits of its own buffer."""
        cuts = np.searchsorted(edits.starts, self.bounds)
        for at, batch in enumerate(self.inner):
            starts, ends, texts = edits.take(slice(cuts[at], cuts[at + 1]))
            yield batch, Edits(starts - self.bounds[at], ends - self.bounds[at], texts)

    def offsets(self, edits: Edits) -> tuple[Array, Array]:
        places = [batch.offsets(own) for batch, own in self.split(edits) if len(own.starts)]
        starts, ends = np.hstack([np.zeros((2, 0), np.int64), *places])
        return starts, ends


class MailEditor:
    def __init__(self) -> None:
        self._message_ids: dict[str, int] = {}
        self._editors: dict[tuple[int, int], Editor[Any]] = {}
        """An attachment's copy is checked by the editor of its original, found by the numbers of message and part."""
        self._written_as_text: set[tuple[int, int]] = set()

    def read(self, source: Source) -> Iterator[MailBatch]:
        mails: list[_Mail] = []
        size = 0
        for number, (message, data) in enumerate(messages.read_messages(source)):
            mail = _Mail(number, messages.place_of(source, number), message, [], [])
            for index, part in enumerate(message.walk()):
                content = [] if part.is_multipart() else [self._content(mail, part, index, source)]
                mail.sections += [self._headers(mail, part), *content]
            mails.append(mail)
            if (size := size + len(data)) > _BATCH_SIZE:
                yield MailBatch.of(mails)
                mails, size = [], 0
        if mails:
            yield MailBatch.of(mails)

    def write(self, edited: Iterator[tuple[MailBatch, Edits]], source: Source, output: IO[bytes]) -> None:
        is_mailbox = messages.is_mailbox(source)
        for batch, edits in edited:
            inner = batch.split(edits)
            for mail in batch.mails:
                for section in mail.sections:
                    section.write([next(inner) for _ in section.batches])
                output.write(_as_bytes(mail.message, is_mailbox))
                for part, notice in dict.fromkeys(mail.notices):
                    log.warning("%s%s: %s.", mail.place, f"/{messages.attachment_name(part)}" if part else "", notice)

    def _headers(self, mail: _Mail, part: Message) -> _Section:
        """Return the section of a part's headers, and of the text around its own parts."""
        items = [(name, value) for name, value in part.items() if not headers.is_opaque(name, value)]
        if len(items) < len(part):
            mail.notices.append((None, "headers that hold encoded data, such as signatures, are removed"))
        unixfrom = part.get_unixfrom()
        lines: list[tuple[str | None, list[Run]]] = [(unixfrom, headers.envelope_runs(unixfrom) if unixfrom else [])]
        lines += [(text, headers.text_runs(text)) for text in (part.preamble, part.epilogue)]
        for name, value in items:
            lines += [(name, headers.name_runs(name)), (value, headers.value_runs(name, value, self._message_ids))]
        fields = [run for _, runs in lines for run in runs if isinstance(run, Field)]
        batch = FieldBatch(*one_document(fields), {"parts": b"%d " % len(messages.children(part))})

        def write(edited: list[tuple[FieldBatch, Edits]]) -> None:
            new_texts = iter(edited[0][1].apply_to(batch.texts).to_list())
            envelope, part.preamble, part.epilogue, *rest = (headers.joined(*line, new_texts) for line in lines)
            part.set_unixfrom(envelope)  # type: ignore[arg-type]
            # The public way, which deletes each header in turn, takes quadratic time.
            part._headers = list(zip(rest[::2], rest[1::2], strict=True))  # type: ignore[attr-defined]

        return _Section([batch], write)

    def _content(self, mail: _Mail, part: Message, index: int, source: Source) -> _Section:
        """Return the section of a part's content. What cannot be searched is removed, but for a picture."""
        key = mail.number, index
        try:
            if messages.is_body(part):
                return _body(mail, part, source)
            attachment = messages.open_attachment(part, source, mail.place)
            if binary_format(attachment.first_bytes) == "an image":
                mail.notices.append((part, "this picture is kept, and is not searched"))
                return _section(part, attachment, None)
            if _ENCODED_BLOCK.match(attachment.first_bytes.lstrip()):
                raise InputError("it is encoded or encrypted")
            if key in self._written_as_text and not attachment.is_binary:
                return _body(mail, part, source)
            if key not in self._editors:
                format = editable_format(attachment.reopened())
                assert format.editor
                editor = format.editor(attachment.reopened())
                if format.is_edited_as_text:
                    self._written_as_text.add(key)
                    return _as_text(mail, part, attachment, editor, source)
                self._editors[key] = editor
            return _section(part, attachment, self._editors[key])
        except InputError as error:
            self._editors.pop(key, None)
            mail.notices.append((part, f"this is removed, since it cannot be searched ({messages.cause_of(error)})"))
            _replace_by_text(part, _REMOVED)
            return _Section([], lambda edited: None)


def _body(mail: _Mail, part: Message, source: Source) -> _Section:
    text, blocks = _ENCODED_BLOCK.subn(_REMOVED, messages.body_text(part, source))
    if blocks:
        mail.notices.append((None, "a block of encoded data, such as a key, is removed from a body"))
        _set_content(part, text, "utf-8")
    pieces = html_pieces if part.get_content_subtype() == "html" else partial(messages.plain_pieces, part)
    body = Source(source.name, source.path / "body", io.BytesIO(text), ReadOptions())
    return _section(part, body, MarkupEditor(pieces, "utf-8"), "utf-8")


def _as_text(mail: _Mail, part: Message, attachment: Source, editor: Editor[Any], source: Source) -> _Section:
    """Return the section of an attachment that is written back only as its text."""
    editor.write(
        ((batch, Edits.none()) for batch in editor.read(attachment.reopened())), attachment, text := io.BytesIO()
    )
    _replace_by_text(part, text.getvalue())
    mail.notices.append((part, "this is the text of an attachment that cannot be redacted in its own format"))
    return _body(mail, part, source)


def _section(part: Message, source: Source, editor: Editor[Any] | None, charset: str | None = None) -> _Section:
    def write(edited: list[tuple[FieldBatch, Edits]]) -> None:
        original = source.reopened().file.read()
        output = io.BytesIO()
        if editor:
            editor.write(iter(edited), source.reopened(), output)
        data = output.getvalue() if editor else original
        # Bytes that the decoder passed over are not searched, and the generator changes unencoded line ends.
        if data != original or part.defects or part.get("content-transfer-encoding", "").lower() == "binary":
            _set_content(part, data, charset)

    return _Section(list(editor.read(source.reopened())) if editor else [], write)


def _replace_by_text(part: Message, text: bytes) -> None:
    """Make a part a plain text. An attachment keeps its name, with .txt after it."""
    name = messages.file_name(part)
    del part["content-type"], part["content-disposition"]
    part["Content-Type"] = "text/plain"
    if name:
        part["Content-Disposition"] = "attachment" + headers.parameter("filename", ".txt", name)
    _set_content(part, text, "utf-8")


def _set_content(part: Message, data: bytes, charset: str | None) -> None:
    """Give a part new bytes, in its own transfer encoding if that can hold them."""
    if charset and not (data.isascii() and part.get_content_charset("us-ascii") == "us-ascii"):
        part.set_param("charset", charset)
    own = part.get("content-transfer-encoding", "7bit").strip().lower()
    is_text = part.get_content_maintype() == "text"
    has_lines = b"\0" not in data and (own in ("7bit", "8bit") or (is_text and own != "base64"))
    if has_lines and own != "quoted-printable" and not _OVERLONG_LINE.search(data):
        encoding = "7bit" if own == "7bit" and data.isascii() else "8bit"
    elif has_lines and is_text:
        encoding = "quoted-printable"
        data = re.sub(rb"(?m)^-", b"=2D", quopri.encodestring(data))  # A soft break could lay a boundary bare.
    else:
        encoding = "base64"
        data = base64.encodebytes(data)
    if encoding != own:
        del part["content-transfer-encoding"]
        part["Content-Transfer-Encoding"] = encoding
    part.set_payload(data.decode("ascii", "surrogateescape"))


def _as_bytes(message: Message, is_in_mailbox: bool) -> bytes:
    for part in message.walk():
        del part["content-length"]  # It would lead a reader past the end of the edited message.
    file = io.BytesIO()
    BytesGenerator(file, is_in_mailbox, policy=message.policy).flatten(message, unixfrom=bool(message.get_unixfrom()))
    data = file.getvalue()
    newline = message.policy.linesep.encode()
    return data + newline if is_in_mailbox and not data.endswith(newline) else data
