"""WebAnno TSV 3, which INCEpTION writes too: a token a row, and a column for each feature of each layer."""

import re
from typing import NamedTuple

import numpy as np

from tagger.corpus import schemes
from tagger.corpus.origin import Origin
from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.formats.base.columns import Column
from tagger.formats.base.format import Format
from tagger.formats.base.source import Source
from tagger.formats.base.token_spans import span_column
from tagger.formats.base.token_table import TokenTable, check_token_column
from tagger.runtime.errors import InputError

_ROW = re.compile(r"(\d+)-\d+(\.\d+)?\t\d+-\d+\t")
_ANNOTATION = re.compile(r"((?:\\.|[^\\|[])+)(?:\[(\d+)\])?")
_ESCAPE = re.compile(r"\\([\\\[\]|_;*tnr]|->)")
_BUILT_IN = {("NamedEntity", "value"): "ner", ("POS", "coarseValue"): "upos", ("POS", "PosValue"): "xpos"}
_NO_LABELS = re.compile(r"identifier|ROLE_.*|.*\..*")
"""These features link to a knowledge base or to other spans."""


class _Feature(NamedTuple):
    layer: str
    name: str
    column: int


class _Row(NamedTuple):
    token: int
    """The row of a part of a token has the same flat position as the whole token."""
    cells: list[str]


def _recognises(source: Source) -> bool:
    return bool(source.options.tokenised) and source.head.lstrip().startswith("#FORMAT=WebAnno TSV 3")


def _unescape(cell: str) -> str:
    return _ESCAPE.sub(lambda match: " " if match[1] in "tnr" else match[1], cell) if "\\" in cell else cell


def _read_corpus(source: Source) -> TokenTable:
    origin = Origin(source.name, "WebAnno TSV")
    check_token_column("token", source)
    features: list[_Feature] = []
    width = 3
    rows: list[_Row] = []
    words: list[str] = []
    numbers = []
    starts = []
    texts: list[str] = []
    text: list[str] = []
    within_tokens = []
    sentence = None
    for line, row in enumerate(source.utf8.decode().split("\n"), 1):
        if row.startswith("#FORMAT="):
            sentence = None
        elif row.startswith("#T_") and not rows:
            layer, *names = row[6:].strip().split("|")
            for name in names or [""]:
                features += _tag_features(layer, name, width) if row.startswith("#T_SP=") else []
                width += 1
        elif row.startswith("#Text="):
            text.append(_unescape(row[6:]))
        elif match := _ROW.match(row):
            if len(cells := row.split("\t")) <= max((feature.column for feature in features), default=2):
                raise origin.error(f"this row has {len(cells)} columns where the header declares {width}", line)
            if match[2] and words:
                within_tokens.append(line)
            else:
                if match[1] != sentence:
                    sentence = match[1]
                    starts.append(len(words))
                    texts.append(" ".join(text))
                    text = []
                words.append(_unescape(cells[2]))
                numbers.append(line)
            rows.append(_Row(len(words) - 1, cells))
        elif row.strip() and not row.startswith("#"):
            raise origin.error(f"{row[:60]!r} is not a token's row, which starts as 1-1, 0-3 does", line)
    if not words:
        raise InputError("there are no tokens here", source.name)
    origin.note("spans on a part of a token, widened to the whole", within_tokens)

    lines = np.array(numbers, np.int32)
    tokens = Column.of("token", Strings.from_list(words))
    layers = [_tag_column(feature, rows, origin, lines) for feature in features]
    used = [
        column
        for f, column in zip(features, layers, strict=True)
        if any(label for row in rows for label, _ in _labels(row, f))
    ]
    offsets = np.array([*starts, len(words)])
    raw = Strings.from_list(texts) if all(texts) else None
    return TokenTable(origin, [tokens, *layers], offsets, lines, tokens, used or layers[:1], raw)


def _tag_features(layer: str, name: str, column: int) -> list[_Feature]:
    """Return the feature in a list if it may hold tags, and else an empty list."""
    short = layer.rpartition(".")[2]
    if (short, name) in _BUILT_IN:
        return [_Feature(short, _BUILT_IN[short, name], column)]
    if "dkpro" in layer or _NO_LABELS.fullmatch(name):
        return []
    return [_Feature(short, name, column)]


def _labels(row: _Row, feature: _Feature) -> list[tuple[str, str]]:
    """Return each annotation's value, and the number that joins a span's tokens. * stands for no value."""
    cell = row.cells[feature.column].strip()
    if cell in ("_", ""):
        return []
    unnamed = "" if feature.name else feature.layer
    return [(unnamed if value == "*" else _unescape(value), number) for value, number in _ANNOTATION.findall(cell)]


def _tag_column(feature: _Feature, rows: list[_Row], origin: Origin, lines: Array) -> Column:
    name = feature.layer if feature.name in ("", "value") else feature.name
    spans: dict[str | tuple[int, str], tuple[int, int, str]] = {}
    for row in rows:
        for label, number in _labels(row, feature):
            key = number or (row.token, label)
            spans[key] = (spans[key][0] if key in spans else row.token, row.token + 1, label)
    labels = {label for _, _, label in spans.values()}
    is_iob = any(label[:2] == "B-" for label in labels) and all(map(schemes.is_prefixed, labels - {""}))
    if feature.layer != "POS" and not is_iob:
        return span_column(name, list(spans.values()), origin, lines)
    tags = ["O" if is_iob else "_"] * len(lines)
    for start, end, label in spans.values():
        tags[start:end] = [label or "_"] * (end - start)
    return Column.of(name, Strings.from_list(tags))


FORMAT = Format(recognises=_recognises, read_corpus=_read_corpus)
