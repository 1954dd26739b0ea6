"""What a source holds besides tokens and tags, and CoNLL-U can keep."""

from typing import NamedTuple

from tagger.data.strings import Strings


class Treebank(NamedTuple):
    comments: Strings
    """Each sentence has whole lines, with their ends."""
    cells: dict[str, Strings]
    """Each column has a cell for each token. Under "multiword" is the row that stands before it, if any."""

    @staticmethod
    def concat(parts: "list[Treebank]") -> "Treebank":
        shared = [name for name in parts[0].cells if all(name in part.cells for part in parts)]
        cells = {name: Strings.concat([part.cells[name] for part in parts]) for name in shared}
        return Treebank(Strings.concat([part.comments for part in parts]), cells)
