"""What a user tells a model that finds whichever types are described to it."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import row_of
from tagger.data.spans import Spans
from tagger.data.tags import UNLABELLED
from tagger.models.external.mentions import Mention
from tagger.models.external.spans import RunningText
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike
from tagger.runtime.parsing import read_toml

TypesLike: TypeAlias = PathLike | Mapping[str, str] | Iterable[str]
Example = tuple[str, list[Mention]]

_EXAMPLES_OF_A_TYPE, _MOST_EXAMPLES = 2, 10
_LONGEST_EXAMPLE = 60  # tokens


class Description(NamedTuple):
    types: dict[str, str]
    """This says in words what each type is."""
    endpoint: str | None = None
    examples: tuple[Example, ...] = ()

    @staticmethod
    def of(types: TypesLike | None, endpoint: str | None = None) -> "Description":
        """Read a TOML file or a dict of descriptions, or take a list of names that speak for themselves."""
        form = 'SKILL = "a programming language, tool or method"'
        source = types if isinstance(types, str | os.PathLike) else None
        given = read_toml(source) if source else types or {}
        described = dict(given) if isinstance(given, Mapping) else {name: name for name in given}  # type: ignore[union-attr]
        if not described:
            raise InputError(f"{option('describe')} must give the types to find, as in {form}", source)
        for name, words in described.items():
            if not (isinstance(name, str) and re.fullmatch(r"\S+", name)) or name == "O":
                raise InputError(f"{name!r} cannot name a type, which is one word and not O", source)
            if not (isinstance(words, str) and words.strip()):
                raise InputError(f"{name} needs a description in words, as in {form}", source)
        return Description(described, endpoint)

    def with_examples(self, corpus: Corpus) -> "Description":
        """Add the first few short sentences of each type. The prompt then stays the same while the corpus grows."""
        ours = {name.casefold(): name for name in self.types}
        spans, offsets = Spans.of(corpus.tags), corpus.sentences.offsets
        kinds = np.array([ours.get(name.casefold(), "") for name in spans.types], str)[spans.type_ids]
        owners = row_of(offsets)
        rows = owners[spans.starts]
        suits = (np.diff(offsets)[rows] <= _LONGEST_EXAMPLE) & ~np.isin(rows, owners[corpus.tags.ids == UNLABELLED])
        firsts = [np.unique(rows[suits & (kinds == name)]) for name in sorted(self.types)]
        chosen = dict.fromkeys(int(each[i]) for i in range(_EXAMPLES_OF_A_TYPE) for each in firsts if i < len(each))

        def example(row: int) -> Example:
            text, starts, ends = RunningText.of(corpus.sentences.take(slice(row, row + 1)))
            own = (rows == row) & (kinds != "")
            bounds = zip(
                starts[spans.starts[own] - offsets[row]], ends[spans.ends[own] - offsets[row] - 1], strict=True
            )
            return text, list(zip((text[start:end] for start, end in bounds), kinds[own].tolist(), strict=True))

        return self._replace(examples=tuple(map(example, list(chosen)[:_MOST_EXAMPLES])))
