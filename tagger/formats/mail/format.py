"""Mail as a format. The library that parses it is imported only when mail comes."""

import re
from collections.abc import Iterator
from typing import Any

from tagger.formats.base.editor import Editor
from tagger.formats.base.format import Format
from tagger.formats.base.source import Source
from tagger.text import Passage, Tokenisation

_SUFFIXES = (".eml", ".mbox", ".mbx")
_START = re.compile(rb"(From .*\n)?([\w-]+:.*\n([ \t].*\n)*+)*?(?i:Received|MIME-Version|Message-ID): ")


def _recognises(source: Source) -> bool:
    """Return whether a file is mail. Mail programs keep theirs under any name, so its headers count too."""
    if source.options.tokenised is not None or source.suffix in (".txt", ".md"):
        return False
    return source.suffix in _SUFFIXES or bool(_START.match(b"\n".join(source.first_bytes.splitlines())))


def _read_text(source: Source, tokenisation: Tokenisation) -> Iterator[Passage]:
    from tagger.formats.mail.reading import read_mail

    return read_mail(source, tokenisation)


def _editor(source: Source) -> Editor[Any]:
    from tagger.formats.mail.editor import MailEditor

    return MailEditor()


FORMAT = Format(_SUFFIXES, _recognises, read_text=_read_text, editor=_editor)
