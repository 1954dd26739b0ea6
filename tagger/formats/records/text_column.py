"""Choosing the column of a table that is to be tagged."""

from typing import Any

from tagger.corpus.corpus import format_names
from tagger.formats.base.columns import named_column
from tagger.formats.base.source import Source
from tagger.formats.tables.header import word_count
from tagger.runtime.errors import InputError, option
from tagger.runtime.notices import log

_SEVERAL_WORDS = 1.5  # on average
_LONGEST_NAME = 3  # words


def choose_column(samples: dict[str, list[Any]], source: Source) -> str:
    """Return the column that the user named, one with a usual name, or else the only one that holds running text.

    `samples` has the first values of every column. A column of tokens has lists of them.
    """
    names = list(samples)
    usable = [name for name in names if _holds_strings(samples[name])]
    found = f"the columns with strings are {format_names(usable, 30)}" if usable else "no column holds strings"
    if column := source.options.token_column:
        if (number := named_column(names, column)) is None or names[number] not in usable:
            raise InputError(f"there is no column {column!r} of texts or tokens; {found}", source.name)
        return names[number]
    usual = ("tokens", "words", "text") if source.options.tokenised else ("text", "tokens", "words")
    named = [usable[number] for name in usual if (number := named_column(usable, name)) is not None]
    plain = [name for name in named if name.strip().casefold() == "text" or _holds_tokens(samples[name])][:1]
    plain = plain or (usable if len(usable) == 1 else _wordy({name: samples[name] for name in usable}))
    if len(plain) != 1:
        raise InputError(f"name the column to tag with {option('column')}; {found}", source.name)
    if len(usable) > 1:
        kind = "tokens" if _holds_tokens(samples[plain[0]]) else "texts"
        log.info(
            "%s: taking the %s from column %s (%s takes another).",
            source.name,
            kind,
            format_names(plain),
            option("column"),
        )
    return plain[0]


def _holds_tokens(values: list[Any]) -> bool:
    return any(isinstance(value, list) for value in values)


def _holds_strings(values: list[Any]) -> bool:
    first = next((value for value in values if value is not None and value != []), "")
    return isinstance(first, str) or (isinstance(first, list) and isinstance(first[0], str))


def _wordy(samples: dict[str, list[Any]]) -> list[str]:
    """Return the wordiest column, and any other that holds more than names or a few phrases that come again."""
    texts = {
        name: [text for text in values if isinstance(text, str) and text.strip()] for name, values in samples.items()
    }
    words = {name: sum(map(word_count, cells)) / len(cells) for name, cells in texts.items() if cells}
    ranked = sorted((name for name in words if words[name]), key=lambda name: -words[name])
    if len(ranked) < 2 or words[ranked[0]] < _SEVERAL_WORDS:
        return ranked
    enough = max(_SEVERAL_WORDS, min(_LONGEST_NAME, words[ranked[0]] * 2 / 3))
    rivals = [name for name in ranked[1:] if words[name] > enough and 4 * len(set(texts[name])) > len(texts[name])]
    return [ranked[0], *rivals]
