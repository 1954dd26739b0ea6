"""Picking the token and tag columns, whatever kind of source they came from."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tagger.corpus import schemes
from tagger.corpus.corpus import format_names
from tagger.corpus.origin import Origin
from tagger.data import render
from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.data.tags import Tags
from tagger.runtime.errors import InputError
from tagger.runtime.lazy import lazy

TOKEN_NAME = re.compile(r"(gold[ _-]?)?(tokens?|words?|forms?|chars?|text)([ _-]?(text|form))?", re.IGNORECASE)
TAG_NAME = re.compile(
    r"((gold|true|ner?|bio|iob2?|entity|[ux]?pos)[ _-]?)?(tags?|labels?)|ner?|bio|iob2?|entity|gold|class|[ux]?pos"
    r"|ne-(coarse|fine|nested)(-\w+)?",
    re.IGNORECASE,
)
GROUP_NAME = re.compile(r"(s(ent(ence)?)?|doc(ument)?)[ _.-]?(id|idx|index|no|nr|num(ber)?|#)|sent(ence)?", re.I)
ENTITY_NAME = re.compile(r"(ner?|entity)([ _-]?(tags?|labels?))?", re.IGNORECASE)
_CHUNK = re.compile(r".-(NP|VP|PP|ADJP|ADVP|SBAR|PRT|CONJP|INTJ|LST|[NVP]C)")
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"[-+\d.,:e ]+")
_FILLERS = ("", "_", "-", "?", "*", "--")
_SAMPLE = 600

WORDS, CODES, NUMBERS, EMPTY, PARTS_OF_SPEECH, SPANS = range(6)
"""A column seems to hold one of these. The first is the likeliest to be the tokens."""


class NoSuchColumn(InputError):
    """The user named a column that the source lacks."""


@dataclass(eq=False)
class Column:
    """A column has a cell for each token, which is fetched only when it is needed."""

    name: str
    """The name comes from a header, or else is the column's number."""
    cells: Callable[[slice], Strings]
    """This returns the cells of a slice of the tokens."""
    size: int
    unnamed_ids: bool = False
    """This is true if it holds integers whose tag names are unknown."""

    @staticmethod
    def of(name: str, cells: Strings) -> "Column":
        return Column(name, cells.take, len(cells))

    @lazy
    def sample(self) -> Tags:
        values, ids = self.cells(slice(0, None, self.size // _SAMPLE | 1)).distinct()
        return Tags(values.to_list(), ids, np.array([0, len(ids)]))

    @property
    def commonest(self) -> str:
        return self.sample.names[np.bincount(self.sample.ids).argmax()]

    @lazy
    def holds(self) -> int:
        """Return what a sample of the cells seems to be, from WORDS to SPANS."""
        names = [name for name in self.sample.names[:40] if name not in _FILLERS]
        if not names:
            return EMPTY
        if 10 * sum(map(schemes.is_prefixed, names)) >= 7 * len(names) and len(max(names, key=len)) > 1:
            return SPANS
        if 10 * sum(bool(_DIGIT.search(name)) for name in names) >= 9 * len(names):
            head = self.cells(slice(50)).keys()
            in_runs = 2 * np.count_nonzero(head[1:] == head[:-1]) >= len(head) > 2  # as the ids of sentences are
            return NUMBERS if in_runs or all(map(_NUMBER.fullmatch, names)) else CODES
        few = len(self.sample.names) < 40 or self.commonest == "O"
        if few and (schemes.detect(self.sample) or schemes.unprefixed_tags(self.sample)):
            return SPANS
        return PARTS_OF_SPEECH if schemes.are_parts_of_speech(names) else WORDS


def named_column(names: Sequence[str], column: str | int) -> int | None:
    """Return a column's index, given its name in any case, its number from 1, or -1 for the last."""
    column = str(column)
    if column in names:
        return names.index(column)
    folded = [name.strip().casefold() for name in names]
    if column.strip().casefold() in folded:
        return folded.index(column.strip().casefold())
    if column == "-1" and names:
        return len(names) - 1
    return int(column) - 1 if column.isdecimal() and 1 <= int(column) <= len(names) else None


def find_column(columns: list[Column], wanted: str | int, source: str) -> Column:
    names = [column.name for column in columns]
    if (place := named_column(names, wanted)) is not None:
        return columns[place]
    raise NoSuchColumn(f"there is no column {str(wanted)!r}; the columns are {format_names(names, 20)}", source)


def token_column(columns: list[Column], tokens: str | int | None, tags: str | int | None, source: str) -> Column:
    """Return the column that the user named, or else the first that is named or varied like words."""
    if tokens is not None:
        return find_column(columns, tokens, source)
    free = [c for c in columns if tags is None or c is not find_column(columns, tags, source)] or columns
    if named := [column for column in free if TOKEN_NAME.fullmatch(column.name)]:
        return min(named, key=lambda column: column.name.lower() == "text")
    first, *later = [c for c in _word_columns(columns) if c in free] or [min(free, key=lambda column: column.holds)]
    for column in later:  # tags of an unknown set may come first
        names = column.sample.names
        natural = 2 * sum(name.isupper() or bool(_DIGIT.search(name)) for name in names[:40]) < len(names[:40])
        if natural and len(names) > 2 * len(first.sample.names):
            first = column
    return first


def _word_columns(columns: list[Column]) -> list[Column]:
    """Return the columns of words. Codes such as w17 are ids, unless tokens or tags would be lacking without them."""
    enough = sum(column.holds in (WORDS, PARTS_OF_SPEECH, SPANS) for column in columns) > 1
    return [column for column in columns if column.holds == WORDS or (column.holds == CODES and not enough)]


def tag_columns(columns: list[Column], tokens: Column) -> list[Column]:
    """Return the other columns that look like tags, in their order."""
    others = [column for column in columns if column is not tokens]
    words = [column for column in _word_columns(columns) if column is not tokens]
    varied = [column for column in words if len(column.sample.names) > 1 and column.commonest not in _FILLERS]
    few = [column for column in varied if 2 * len(column.sample.names) <= len(tokens.sample.names)]
    likely = [c for c in others if c.holds > EMPTY or c in few or TAG_NAME.fullmatch(c.name) or "_tag" in c.name]
    return likely or varied or words or [column for column in others if column.holds == EMPTY][-1:]


def main_layer(layers: list[Column]) -> Column | None:
    """Return the layer to take, if anything decides: entities, chunks, then a telling name, then the first."""
    if named := [column for column in layers if ENTITY_NAME.fullmatch(column.name)]:
        return named[0]
    spans = [column for column in layers if column.holds == SPANS]
    entities = [column for column in spans if not _are_chunks(column.sample.names)]
    likely = entities or spans or [column for column in layers if column.holds != EMPTY] or layers
    likely = [column for column in likely if TAG_NAME.fullmatch(column.name)] or likely
    if len(likely) == 1:
        return likely[0]
    if spans:  # an inner layer is far sparser than the outer one
        sizes = [np.count_nonzero(~is_among(column.cells(slice(None)), "O", *_FILLERS)) for column in likely]
        return next(column for column, size in zip(likely, sizes, strict=True) if 3 * size >= max(sizes))
    return next((c for c in likely if c.holds == PARTS_OF_SPEECH or TAG_NAME.fullmatch(c.name)), None)


def name_integers(column: Column, names: dict[int, str] | None, origin: Origin, lines: Array, is_chosen: bool) -> None:
    """Give a column's integers their names. A negative one is unlabelled, as on the hub."""
    values, ids = column.cells(slice(None)).distinct()
    numbers = [int(value) if value.isdecimal() else -1 for value in values.to_list()]
    unnamed = [i for i, number in enumerate(numbers) if number >= 0 and number not in (names or {})]
    if names and unnamed and (is_chosen or TAG_NAME.fullmatch(column.name)):
        message = f"the tag number {numbers[unnamed[0]]} in {format_names([column.name])} has no name"
        raise origin.error(f"{message}; there are {len(names)} names, from 0", lines[np.argmax(ids == unnamed[0])])
    column.unnamed_ids = bool(unnamed)
    known = names if names and not unnamed else {}
    column.cells = render.choose(["_" if n < 0 else known.get(n, str(n)) for n in numbers], ids).take
    for guess in ("sample", "holds"):
        vars(column).pop(guess, None)


def _are_chunks(names: list[str]) -> bool:
    return 2 * sum(bool(_CHUNK.fullmatch(name)) for name in names) > sum(name != "O" for name in names)


def is_among(cells: Strings, *values: str) -> Array:
    keys = cells.keys()
    return np.logical_or.reduce([keys == key for key in Strings.from_list(values).keys().tolist()])


def passes(cells: Strings, test: Callable[[str], object]) -> Array:
    """Return whether each cell passes a test, which is run once for each distinct one."""
    values, ids = cells.distinct()
    return np.array([bool(test(value)) for value in values.to_list()], bool)[ids]
