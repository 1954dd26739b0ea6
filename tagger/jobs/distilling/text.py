"""The text that a teacher labels, and the part of it that is held out."""

from typing import Any, NamedTuple

import numpy as np

from tagger.data.arrays import Array, batches, ranges
from tagger.data.sentences import Sentences
from tagger.formats.passages import open_input, passages_of
from tagger.formats.unlabelled import gather_sentences
from tagger.jobs.sources import each_source
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike
from tagger.text import Tokenisation, split_texts

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 25_000  # tokens
_LARGEST_SHARE = 0.2  # of the text, for a document that is held out


class Text(NamedTuple):
    sentences: Sentences
    """None of them is empty."""
    names: list[str]
    is_raw: bool
    """This says whether any of it was cut into tokens here."""

    @staticmethod
    def read(sources: Any, texts: Any, tokenisation: Tokenisation, lines: str = "auto", **reading: Any) -> "Text":
        """Read a path or a corpus, a list of them, or tokenised sentences, and cut the raw documents `texts`."""
        parts = [] if texts is None else [Text(_cut(texts, tokenisation, lines), ["the texts"], True)]
        for source in each_source(sources):
            if isinstance(source, Sentences):
                parts.append(Text(source, ["the sentences"], False))
            else:
                parts.append(_of_file(source, tokenisation, reading | {"lines": lines}))
        sentences = Sentences.concat([part.sentences for part in parts] or [Sentences.of([])])
        sentences = sentences.take(np.flatnonzero(np.diff(sentences.offsets)))
        if len(sentences) < 2:
            raise InputError("there is too little text to learn from; give some hundred thousand words of it")
        return Text(sentences, [name for part in parts for name in part.names], any(part.is_raw for part in parts))

    def held_out(self) -> Array:
        """Return the numbers of the sentences of some whole documents, since a document repeats its names.

        Where each is too much of the text, as a book in one file is, unbroken runs stand in for them.
        """
        offsets, bounds = self.sentences.offsets, self.sentences.document_offsets()
        wanted = min(_MOST_HELD_OUT, _HELD_OUT_SHARE * offsets[-1])
        sizes = np.diff(offsets[bounds])
        largest = _LARGEST_SHARE * offsets[-1]
        if sizes[sizes <= largest].sum() < wanted / 2:
            bounds = np.union1d(bounds, [part.start for part in batches(offsets, int(wanted / 4) + 1)])
            sizes = np.diff(offsets[bounds])
        order = np.random.default_rng(0).permutation(len(sizes))
        order = order[sizes[order] <= max(largest, sizes.min())]
        count = np.searchsorted(np.cumsum(sizes[order]), wanted) + 1
        chosen = np.sort(order[: min(count, len(sizes) - 1)])
        return ranges(bounds[chosen], bounds[chosen + 1])[0]


def _cut(texts: Any, tokenisation: Tokenisation, lines: str) -> Sentences:
    return split_texts([texts] if isinstance(texts, str) else texts, tokenisation, lines).sentences


def _of_file(path: PathLike, tokenisation: Tokenisation, reading: dict[str, Any]) -> Text:
    with open_input(path, **reading) as (source, format):
        sentences = gather_sentences(passages_of(source, format, tokenisation), path)
    return Text(sentences, [source.name], bool(format.read_text or format.read_rows))
