"""Where a tagged sentence came from."""

import numpy as np

from tagger.data import render
from tagger.data.strings import Strings
from tagger.formats.base.numbers import format_integers
from tagger.text import Passage


def format_places(passage: Passage) -> Strings:
    """Return each sentence's source, with its row if that is a table."""
    if passage.rows is None:
        return render.choose([passage.source], np.zeros(len(passage.sentences), int))
    return render.join(f"{passage.source}#", format_integers(passage.rows))
