"""What a reader sees of mail, as passages: each message's main headers and body, and then its attachments."""

from collections.abc import Iterator
from dataclasses import replace
from email.message import Message

import numpy as np

from tagger.formats.base.shown import ShownText
from tagger.formats.base.source import Source
from tagger.formats.mail import messages
from tagger.formats.passages import passages_of
from tagger.formats.prose.html_text import html_pieces
from tagger.formats.registry import recognise
from tagger.runtime.errors import InputError
from tagger.runtime.notices import log
from tagger.text import Passage, Tokenisation, split_rows

_SHOWN_HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")
_SIGNATURES = ("pgp-signature", "pkcs7-signature", "x-pkcs7-signature")


def read_mail(source: Source, tokenisation: Tokenisation) -> Iterator[Passage]:
    """Yield the passages of all messages and attachments, each of which is a document of its own."""
    first = 0
    for passages in _parts(source, tokenisation):
        last = shift = None
        for passage in passages:
            documents = passage.sentences.documents
            documents = np.zeros(len(passage.sentences), np.int64) if documents is None else documents
            shift = first - documents[0] if shift is None else shift
            last = documents[-1] + shift
            yield replace(passage, sentences=replace(passage.sentences, documents=documents + shift), is_part=True)
        first = first if last is None else last + 1


def _parts(source: Source, tokenisation: Tokenisation) -> Iterator[Iterator[Passage]]:
    """Yield the passages of each run of messages, which are split together for speed, and of each attachment."""
    options = source.options
    is_mailbox = messages.is_mailbox(source)
    texts: list[str] = []
    size = 0

    def split(stop: int) -> Iterator[Passage]:
        rows = split_rows(texts, stop - len(texts), tokenisation, source.name, options.lines, options.piece_size)
        return rows if is_mailbox else (replace(passage, rows=None) for passage in rows)

    stop = 0
    for stop, (message, _) in enumerate(messages.read_messages(source), 1):
        place = messages.place_of(source, stop - 1)
        attachments: list[Message] = []
        texts.append("\n\n".join(_paragraphs(message, source, place, attachments)))
        size += len(texts[-1])
        if attachments or size > options.piece_size:
            yield split(stop)
            texts, size = [], 0
        for part in attachments:
            yield iter(_attached(part, source, place, tokenisation))
    if texts:
        yield split(stop)


def _paragraphs(part: Message, source: Source, place: str, attachments: list[Message]) -> Iterator[str]:
    """Yield the texts that a part shows, and add its other parts to `attachments`."""
    for name in _SHOWN_HEADERS:
        yield from (f"{name}: {messages.header_text(value)}" for value in part.get_all(name, ()))
    if children := messages.children(part):
        if part.get_content_subtype() == "alternative":
            chosen = max(reversed(children), key=_preference)
            children = [each for child in children for each in ([child] if child is chosen else _files_in(child))]
        for child in children:
            yield from _paragraphs(child, source, place, attachments)
    elif messages.is_body(part) or part.get_content_maintype() == "multipart":
        try:
            data = messages.body_text(part, source)
        except InputError as error:
            log.warning("%s: a body is not read, since %s.", place, error)
            return
        pieces = html_pieces(data) if part.get_content_subtype() == "html" else messages.plain_pieces(part, data)
        yield ShownText.of(pieces).text.decode().replace("\r\n", "\n").strip()
    elif part.get_content_subtype() not in _SIGNATURES:
        attachments.append(part)


def _preference(alternative: Message) -> int:
    """Rank HTML first, since plain text beside it is often a stub or is strewn with links, and an empty body last."""
    bodies = [part for part in alternative.walk() if messages.is_body(part) and str(part.get_payload()).strip()]
    return max((1 + (part.get_content_subtype() == "html") for part in bodies), default=0)


def _files_in(alternative: Message) -> list[Message]:
    return [part for part in alternative.walk() if messages.file_name(part) and not part.is_multipart()]


def _attached(part: Message, source: Source, place: str, tokenisation: Tokenisation) -> list[Passage]:
    try:
        attachment = messages.open_attachment(part, source, place)
        return [each for each in passages_of(attachment, recognise(attachment), tokenisation) if len(each.sentences)]
    except InputError as error:
        log.warning("%s/%s is not read: %s.", place, messages.attachment_name(part), messages.cause_of(error))
        return []
