"""Tokens and tags as the cells of a row."""

from tagger.corpus.schemes import are_features
from tagger.data import render
from tagger.data.strings import Strings
from tagger.data.tag_set import TagSet
from tagger.data.tags import Tags
from tagger.formats.base.documents import DocumentMarks

UNIVERSAL_TAGS = frozenset(
    {"ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN", "PUNCT", "SCONJ"}
    | {"SYM", "VERB", "X"}
)


def as_cells(strings: Strings) -> Strings:
    """Put a space for each tab or line end, which no cell can hold. Return the same object if there is none."""
    return render.replace_ascii(strings, dict.fromkeys("\t\r\n", " "))


def tag_cells(tags: Tags) -> Strings:
    return as_cells(Strings.from_list([*tags.names, "_"])).take(tags.ids)


def conllu_column(tag_set: TagSet) -> str:
    """Return the column in which CoNLL-U keeps a tag set: upos, xpos, feats, or misc for entities."""
    if tag_set.has_spans:
        return "misc"
    return "upos" if UNIVERSAL_TAGS.issuperset(tag_set.names) else "feats" if are_features(tag_set.names) else "xpos"


def document_lines(marks: DocumentMarks | None, line: str) -> Strings | str:
    """Return `line` for each sentence that opens a document, and nothing for the others."""
    return "" if marks is None else render.choose(["", line], marks.opens.astype(int))
