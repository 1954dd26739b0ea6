"""This module numbers the model format, and has the steps from each earlier format to the next.

A step writes down what its format took for granted, so the values here never change.
"""

from collections.abc import Callable

import numpy as np

from tagger.data.stored import Stored
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike

FORMAT = 2


def migrated(stored: Stored, source: PathLike) -> Stored:
    """Return the stored model in today's format."""
    if (found := stored.header["format"]) > FORMAT:
        cause = f"this model has format {found}, and this release reads up to {FORMAT}"
        raise InputError(f"{cause}; upgrade seqtagger", source)
    for number in range(found, FORMAT):
        _STEPS[number](stored)
    return stored


def _from_format_1(stored: Stored) -> None:
    header, arrays = stored
    header["settings"]["context"] = False
    header.update(context=None, scripts=None, familiarity=None)
    if header["kind"] == "hmm":
        header["smoothing"] = {
            "role_strength": 15.0,
            "state_strength": 4.0,
            "trigram_strength": 4.0,
            "most_states_added": 1500,
            "least_state_count": 2,
            "rare_count": 10,
            "casing_strength": 0.2,
            "guess_strength": 0.2,
            "family_strength": 2.0,
            "affix_strength": 2.0,
            "affix_family_share": 0.65,
            "prefix_power": 0.75,
            "longest_prefix": 6,
            "longest_suffix": 4,
            "most_affix_values": 1 << 19,
            "least_odds": 3e-4 if header["spans"] else 3e-3,
        }
        return
    pieces = header.pop("pieces", None)
    header["vector_tables"] = int(bool(pieces))
    if pieces:
        keys = arrays.pop("pieces")
        table = Stored(
            pieces | {"cutting": "subwords", "step": 1.0, "seeds": [1, 2], "in_bytes": False, "marks_ends": False},
            {
                "rows": arrays.pop("piece_scores"),
                "keys": keys,
                "key_rows": np.arange(len(keys), dtype=np.int32),
                "respelled": np.zeros(0, np.int64),
                "spelling_lengths": np.zeros(0, np.uint8),
                "spellings": np.zeros(0, np.int32),
            },
        )
        stored.put_part("vectors_0", table)


_STEPS: dict[int, Callable[[Stored], None]] = {1: _from_format_1}
