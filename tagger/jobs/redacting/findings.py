"""What the finder hands to the job for one batch of fields."""

from typing import NamedTuple

from tagger.data.arrays import Array
from tagger.formats.base.edits import Edits


class Findings(NamedTuple):
    edits: Edits
    """The spans in the batch's buffer, each within one field, with their placeholders."""
    types: list[str]
    type_ids: Array
    """(edits,): places in `types`."""
    reasons: list[str]
    """Why a span goes, such as "model" or "heading". They are logged, so they hold nothing from the text."""
    reason_ids: Array
    """(edits,): places in `reasons`."""
    is_certain: Array
    """(edits,): whether the same text must be gone wherever it stands as whole words in the same document."""
