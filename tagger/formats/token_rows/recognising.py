"""Telling a file with a token on each row from running text."""

import re

from tagger.corpus import schemes
from tagger.formats.base.source import Source
from tagger.formats.tables.header import are_token_headings
from tagger.formats.tables.table import is_named_table
from tagger.runtime.files import unpacked_name
from tagger.runtime.notices import log

_TOKENISED = (".conll", ".conllu", ".iob", ".iob2", ".bio", "_conll")
_TAGGED = re.compile(r"\d+(\t[^\t]*){9}|([^\t]+\t|(\S+ +){1,9})(\S+\t)*(O|[BIESLU]-\S+)\s*")
_TWO_WORDS = re.compile(r"\S\s+[^\s\d#]")  # unlike an id such as "Sentence: 1"
_HAN_PHRASE = re.compile("[\u3041-\u3096\u4e00-\u9fff]{6}")
_SENTENCE_ENDS = frozenset(".!?。।؟")
_SAMPLE = 4096  # characters


def has_token_rows(source: Source) -> bool:
    """Return what the user says, or else judge by the file's name and the start of its text."""
    if source.options.tokenised is not None:
        return source.options.tokenised
    if unpacked_name(source.path).name.lower().endswith(_TOKENISED):
        return True
    lines = source.head[:_SAMPLE].split("\n")[:-1]
    rows = [line.rstrip() for line in lines if line.strip() and not line.startswith(("#", "-DOCSTART-"))]
    is_table = is_named_table(source) and source.options.lines == "auto"  # and it holds no texts
    found = is_table or (len(rows) > 2 and _are_token_rows(rows))
    if found:
        log.info(
            "%s: read as columns with a token on each row (`tagger tag --raw` takes it as running text).", source.name
        )
    return found


def _are_token_rows(rows: list[str]) -> bool:
    """Return whether rows have a header, known tags, a full stop as a token, or tabs between single words."""
    if are_token_names([cell.strip('"') for cell in re.split("[,;\t]", rows[0])]):
        return True
    has_tabs = all("\t" in row for row in rows)
    table = [row.split("\t" if has_tabs else None) for row in rows]
    if 2 * sum(any(map(is_text, cells)) for cells in table) > len(table):
        return False
    if all(map(_TAGGED.fullmatch, rows)) or (has_tabs and not any(" " in cell for row in table for cell in row[1:])):
        return True
    width = len(table[-1])
    regular = [cells for cells in table if len(cells) == width]
    if len(regular) < 0.95 * len(table):
        return False
    columns = list(zip(*regular, strict=True))
    tokens = columns[width > 1 and all(map(str.isdecimal, columns[0]))]
    are_tagged = any(len(set(cells)) > 1 and schemes.are_parts_of_speech(list(cells)) for cells in columns[1:])
    return are_tagged or (len(set(tokens)) > 2 and not _SENTENCE_ENDS.isdisjoint(tokens))


def are_token_names(cells: list[str]) -> bool:
    """Return whether a header is for a token on each row. A column named text is likelier to hold whole texts."""
    return are_token_headings([cell.strip() for cell in cells if cell.strip().lower() != "text"])


def is_text(cell: str) -> bool:
    """Return whether a cell is a text rather than a token. Some scripts have no spaces to tell by."""
    return bool(_TWO_WORDS.search(cell)) or (len(cell) > 12 and not cell.isascii()) or bool(_HAN_PHRASE.search(cell))
