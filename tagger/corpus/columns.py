"""Picking the token and tag columns, whatever kind of source they came from."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from tagger.corpus import schemes
from tagger.corpus.corpus import Corpus, Origin, number_tags, some
from tagger.data.arrays import Array
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.data.tags import Tags
from tagger.runtime.errors import InputError

TOKEN_NAME = re.compile(r"(tokens?|words?|forms?|chars?|text)([ _-]?(text|form))?", re.IGNORECASE)
TAG_NAME = re.compile(
    r"((gold|true|ner?|bio|iob2?|entity|[ux]?pos)[ _-]?)?(tags?|labels?)|ner?|bio|iob2?|entity|gold|class|[ux]?pos",
    re.IGNORECASE,
)
CONLLU = "CoNLL-U"
_CHUNK = re.compile(r".-(NP|VP|PP|ADJP|ADVP|SBAR|PRT|CONJP|INTJ|LST|[NVP]C)")
_DIGIT = re.compile(r"\d")
_FILLERS = ("", "_", "-", "?", "*", "--")
_SAMPLE = 600

WORDS, NUMBERS, EMPTY, PARTS_OF_SPEECH, SPANS = range(5)
"""What a column seems to hold, from the likeliest to be the tokens."""


@dataclass(eq=False)
class Column:
    name: str
    """From a header, or else the column's number."""
    cells: Callable[[slice], Strings]
    """The cells of some of the tokens."""
    size: int
    unnamed_ids: bool = False
    """It holds integers whose tag names are unknown."""

    @cached_property
    def sample(self) -> Tags:
        values, ids = self.cells(slice(0, None, self.size // _SAMPLE | 1)).distinct()
        return Tags(values.to_list(), ids, np.array([0, len(ids)]))

    @cached_property
    def holds(self) -> int:
        names = [name for name in self.sample.names[:40] if name not in _FILLERS]
        if not names:
            return EMPTY
        if 10 * sum(map(schemes.is_prefixed, names)) >= 7 * len(names) and len(max(names, key=len)) > 1:
            return SPANS
        if 10 * sum(bool(_DIGIT.search(name)) for name in names) >= 9 * len(names):
            return NUMBERS
        few = len(self.sample.names) < 40 or self.sample.names[np.bincount(self.sample.ids).argmax()] == "O"
        if few and (schemes.detect(self.sample) or schemes.strays(self.sample)):
            return SPANS
        return PARTS_OF_SPEECH if schemes.are_parts_of_speech(names) else WORDS


def find_column(columns: list[Column], wanted: str | int, source: str) -> Column:
    """By name, or by number from 1."""
    wanted = str(wanted)
    named = [c for c in columns if c.name == wanted] or [c for c in columns if c.name.lower() == wanted.lower()]
    if named:
        return named[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(columns):
        return columns[int(wanted) - 1]
    raise InputError(f"there is no column {wanted!r}; the columns are {some([c.name for c in columns], 20)}", source)


def token_column(columns: list[Column], tokens: str | int | None, tags: str | int | None, source: str) -> Column:
    """The column that the user named, or else the first that is named or varied like words. Lemmas come later."""
    if tokens is not None:
        return find_column(columns, tokens, source)
    if tags is not None and len(columns) > 1:
        columns = [column for column in columns if column is not find_column(columns, tags, source)]
    named = [column for column in columns if TOKEN_NAME.fullmatch(column.name)]
    if named:
        return min(named, key=lambda column: column.name.lower() == "text")
    kind = min(column.holds for column in columns)
    likely = [column for column in columns if column.holds == kind]
    most = max(len(column.sample.names) for column in likely)
    return next(column for column in likely if 2 * len(column.sample.names) >= most)


def tag_columns(columns: list[Column], tokens: Column) -> list[Column]:
    """The other columns that look like tags, in their order."""
    others = [column for column in columns if column is not tokens]
    if len(others) == 1:
        return [column for column in others if column.holds != NUMBERS or TAG_NAME.fullmatch(column.name)]
    words = [column for column in others if column.holds == WORDS and len(column.sample.names) > 1]
    few = [column for column in words if 2 * len(column.sample.names) <= len(tokens.sample.names)]
    likely = [c for c in others if c.holds > EMPTY or c in few or TAG_NAME.fullmatch(c.name) or "_tag" in c.name]
    return likely or words or [column for column in others if column.holds == WORDS]


def main_layer(layers: list[Column]) -> Column | None:
    """Entities before chunks before other tags, then a telling name, then the first. None if nothing decides."""
    spans = [column for column in layers if column.holds == SPANS]
    entities = [
        c
        for c in spans
        if 2 * sum(bool(_CHUNK.fullmatch(n)) for n in c.sample.names) < len(c.sample.names) - 1
        or c.sample.names == ["O"]
    ]
    likely = entities or spans or [column for column in layers if column.holds != EMPTY] or layers
    likely = [column for column in likely if TAG_NAME.fullmatch(column.name)] or likely
    if len(likely) == 1:
        return likely[0]
    if spans:  # an inner layer is far sparser than the outer one
        outside = Strings.from_list(["O"]).keys()
        sizes = [np.count_nonzero(column.cells(slice(None)).keys() != outside) for column in likely]
        return next(column for column, size in zip(likely, sizes, strict=True) if 3 * size >= max(sizes))
    return next((c for c in likely if c.holds == PARTS_OF_SPEECH or TAG_NAME.fullmatch(c.name)), None)


@dataclass
class Sheet:
    """Sentences with a cell for each token in each column: what every reader makes."""

    origin: Origin
    columns: list[Column]
    offsets: Array
    lines: Array
    tokens: Column
    layers: list[Column] = field(default_factory=list)
    texts: Strings | None = None
    paragraph_starts: Array | None = None

    @cached_property
    def sentences(self) -> Sentences:
        return Sentences(self.tokens.cells(slice(None)), self.offsets)

    def corpus(self, tag_column: str | int | None = None, chosen: bool = True) -> Corpus:
        """With the tags of the given column, or else of the main layer. `chosen` rules out the other layers."""
        source, first_line = self.origin.name, int(self.lines[0])
        column = self._default() if tag_column is None else find_column(self.columns, tag_column, source)
        if column is self.tokens:
            raise InputError(f"column {column.name} is taken for the tokens; name them with --token-column", source)
        if column.unnamed_ids:
            message = "holds integers without names; give the tags as strings, or put a label.json beside the data"
            raise InputError(f"column {column.name} {message}", source)
        cells = column.cells(slice(None))
        for at in np.flatnonzero(cells.starts == cells.ends)[:1]:
            message = f"{self.sentences.tokens[at]!r} has no tag in column {column.name}; write one, or _ if unknown"
            raise InputError(message, source, int(self.lines[at]))
        written = number_tags(cells, self.offsets, source, blanks=("", "_"))
        if 2 * sum(name.count(" ") > 1 for name in written.names) > len(written.names):
            message = "seems to hold a whole sentence's tags in a cell; give a token a row, or JSONL with lists"
            raise InputError(f"column {column.name} {message}", source, first_line)
        origin = replace(self.origin, token_column=self.tokens.name, tag_column=column.name)
        corpus = Corpus.from_written(self.sentences, written, origin, self.lines)
        if corpus.tags.ids.max() < 0:
            raise InputError(f"column {column.name} is unlabelled; choose another with --tag-column", source)
        corpus.texts, corpus.paragraph_starts = self.texts, self.paragraph_starts
        corpus.layers = [] if tag_column is not None and chosen else [layer.name for layer in self.layers]
        corpus.open_layer = lambda name: self.corpus(name, chosen=False)
        return corpus

    def _default(self) -> Column:
        source, first_line = self.origin.name, int(self.lines[0])
        if not self.layers:
            raise InputError(
                "no column holds tags; each token needs one, such as O, B-PER or NOUN (numbers count only with "
                "--tag-column)",
                source,
                first_line,
            )
        if self.origin.layout == CONLLU:
            return self.layers[0]
        if (column := main_layer(self.layers)) is None:
            names = some([layer.name for layer in self.layers])
            raise InputError(f"columns {names} could each hold the tags; choose with --tag-column", source, first_line)
        return column
