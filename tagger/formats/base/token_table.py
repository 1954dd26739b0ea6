"""What every reader makes, and how one of its columns becomes a corpus's tags."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tagger.corpus import schemes
from tagger.corpus.corpus import Corpus, format_names, number_tags
from tagger.corpus.origin import Origin
from tagger.corpus.treebank import Treebank
from tagger.data.arrays import Array
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.formats.base.columns import (
    SPANS,
    TAG_NAME,
    Column,
    NoSuchColumn,
    find_column,
    main_layer,
    name_integers,
    named_column,
    passes,
)
from tagger.formats.base.plausibility import check_tags, check_tokens, check_varies
from tagger.formats.base.source import Source
from tagger.runtime.errors import InputError, option
from tagger.runtime.lazy import lazy

CONLLU = "CoNLL-U"
_INTEGER = re.compile(r"-?\d{1,9}|_")


class Unlabelled(InputError):
    """The source has tokens but no tags."""


class NoSpans(Unlabelled):
    """The source has texts but no spans."""


@dataclass
class TokenTable:
    """The table has a cell for each token in each column, and the cell _ means unlabelled."""

    origin: Origin
    columns: list[Column]
    offsets: Array
    lines: Array
    tokens: Column
    layers: list[Column]
    """These are the columns that look like tags."""
    texts: Strings | None = None
    paragraph_starts: Array | None = None
    may_be_blank: bool = False
    """An empty tag means unlabelled in lists, whereas in a table it is a slip."""
    documents: Array | None = None
    """This has each sentence's document. A source that marks none is one."""
    treebank: Callable[[], Treebank] | None = None

    @lazy
    def sentences(self) -> Sentences:
        documents = np.zeros(len(self.offsets) - 1, np.int64) if self.documents is None else self.documents
        return Sentences(self.tokens.cells(slice(None)), self.offsets, documents)

    def corpus(self, tag_column: str | int | None = None) -> Corpus:
        """Return the corpus with the tags of the column that the user named, or else of the main layer."""
        check_tokens(self.tokens, self.origin, self.lines)
        if tag_column is None:
            column = self._main_layer()
            corpus = self._with_tags(column)
            check_varies(column, self.offsets, self.origin, self.lines)
            return corpus
        return replace(self._with_column(tag_column), layers=[])

    def name_tags(self, names: dict[int, str], tag_column: str | int | None, ids: list[Column]) -> None:
        """Name the integers in the column that the user named, or else in the likeliest. Other tags stay.

        `ids` are the columns that number documents, sentences or tokens.
        """
        if tag_column is not None:
            likely = [find_column(self.columns, tag_column, self.origin.name)]
        else:
            likely = [column for column in self.layers if TAG_NAME.fullmatch(column.name)]
            others = [column for column in self.columns if column is not self.tokens and column not in ids]
            likely += [] if any(column.holds == SPANS for column in self.layers) else others[-1:]
        for column in likely:
            if column is not self.tokens and passes(column.cells(slice(None)), _INTEGER.fullmatch).all():
                name_integers(column, names, self.origin, self.lines, is_chosen=True)
                self.layers = [column, *(layer for layer in self.layers if layer is not column)]
                return

    def _with_column(self, name: str | int) -> Corpus:
        return self._with_tags(find_column(self.columns, name, self.origin.name))

    def _main_layer(self) -> Column:
        if not self.layers:
            remedy = (
                f"if they are numbers, give {option('label_names')}, or name their column with {option('tag_column')}"
            )
            raise Unlabelled(f"no column holds tags, such as O, B-PER or NOUN; {remedy}", self.origin.name)
        if column := self.layers[0] if self.origin.layout == CONLLU else main_layer(self.layers):
            return column
        names = format_names([layer.name for layer in self.layers])
        raise self.origin.error(
            f"columns {names} could each hold the tags; choose with {option('tag_column')}", self.lines[0]
        )

    def _with_tags(self, column: Column) -> Corpus:
        source = self.origin.name
        name = format_names([column.name])
        tokens = self.sentences.tokens
        if column is self.tokens:
            raise InputError(
                f"column {name} is taken for the tokens; name theirs with {option('token_column')}", source
            )
        cells = column.cells(slice(None))
        values, ids = cells.distinct()
        check_tags(values, ids, column.name, self.origin, self.lines)
        written = number_tags(values, ids, self.offsets, source)
        if "_" in written.names and not (column.name.lower() == "feats" or schemes.are_features(written.names)):
            written = written.numbered_as([tag for tag in written.names if tag != "_"])
        if set(written.names) <= {"?", "_"}:
            raise Unlabelled(
                f"column {name} is unlabelled; if another has the tags, use {option('tag_column')}", source
            )
        if column.unnamed_ids:
            remedy = f"give them in order, as in {option('label_names', 'O,B-PER,I-PER')}"
            raise InputError(f"column {name} holds integers without names; {remedy}", source)
        for at in () if self.may_be_blank else np.flatnonzero(cells.starts == cells.ends)[:1]:
            message = f"{tokens[at]!r} has no tag in column {name}; write one, or _ if it is unknown"
            raise self.origin.error(message, self.lines[at])

        origin = replace(self.origin, token_column=self.tokens.name, tag_column=column.name)
        corpus = Corpus.from_written(self.sentences, written, origin, self.lines)
        origin = corpus.origins[0]
        origin.note("empty tokens, kept", self.lines[tokens.starts == tokens.ends])
        origin.note("unlabelled tokens, which are not taken for O", self.lines[corpus.tags.ids < 0])
        if origin.scheme:
            broken = schemes.invalid(corpus.written, origin.scheme)
            origin.note(f"tags that {origin.scheme.upper()} does not allow there, read leniently", self.lines[broken])
        corpus.texts = self.texts
        corpus.paragraph_starts = self.paragraph_starts
        corpus.treebank = self.treebank
        corpus.layers = [layer.name for layer in self.layers]
        corpus.open_layer = self._with_column
        return corpus


def check_token_column(name: str, source: Source) -> None:
    """Refuse any other token column than `name`, in a format that leaves no choice."""
    wanted = source.options.token_column
    if wanted is not None and named_column([name], wanted) is None:
        message = f"this format fixes where the tokens are, and has no column {str(wanted)!r}"
        raise NoSuchColumn(f"{message}; leave out {option('token_column')}", source.name)
