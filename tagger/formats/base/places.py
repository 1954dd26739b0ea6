"""Where a tagged sentence came from."""

from json.encoder import encode_basestring

import numpy as np

from tagger.data import render
from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.formats.base.numbers import format_integers
from tagger.text import Passage


def format_places(passage: Passage) -> Strings:
    """Return each sentence's source, with its row if that is a table."""
    if passage.rows is None:
        return render.choose([passage.source], np.zeros(len(passage.sentences), int))
    return render.join(f"{passage.source}#", format_integers(passage.rows))


def json_place(passage: Passage, which: Array | slice = slice(None)) -> list[Strings | str]:
    """Return the source, the row and the page of the sentences `which`, as the parts of a JSON object's members."""
    parts: list[Strings | str] = [f'"source": {encode_basestring(passage.source)}']
    if passage.rows is not None:
        parts += [', "row": ', format_integers(passage.rows[which])]
    if passage.pages is not None:
        parts += [', "page": ', format_integers(passage.pages[passage.sentences.offsets[:-1][which]])]
    return parts


def json_bounds(passage: Passage, firsts: Array, stops: Array) -> list[Strings | str]:
    """Return the start and the end of each run of tokens in the same way."""
    starts, ends = passage.bounds(firsts, stops)
    return ['"start": ', format_integers(starts), ', "end": ', format_integers(ends)]
