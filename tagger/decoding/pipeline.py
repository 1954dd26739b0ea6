"""The pipeline builds a batch's final lattice: the model's scores, then the masks, then the document's votes."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from tagger.data.arrays import Array
from tagger.data.sentences import Sentences
from tagger.data.tag_set import TagSet
from tagger.data.tags import Tags
from tagger.decoding.batch import Decoding
from tagger.decoding.calibration import Calibration
from tagger.decoding.constraints import Constraints
from tagger.decoding.context import Context
from tagger.decoding.pinned import PinnedDecoding
from tagger.decoding.scorer import Scorer
from tagger.decoding.search import Search
from tagger.features.scripts import in_other_scripts
from tagger.lattice import Lattice
from tagger.runtime.errors import InputError


@dataclass(kw_only=True)
class Pipeline:
    tag_set: TagSet
    scorer: Scorer
    calibration: Calibration = Calibration()  # noqa: RUF009  (It is a tuple.)
    context: Context | None = None
    scripts: list[str] | None = None
    """These are the writing systems that the model has seen. It finds no entities in text of any other."""

    def reach(self, uses_context: bool) -> int:
        """Return how many tokens of its document the model must see on each side of a sentence."""
        return self.context.reach if self.context and uses_context else 0

    def surroundings(self, offsets: Array, documents: Array | None, rows: slice, search: Search) -> slice:
        """Return the sentences `rows`, widened by those of their documents that are within the model's reach."""
        reach = self.reach(search.context)
        if not reach or documents is None or rows.stop - rows.start in (0, len(documents)):
            return rows
        first = np.searchsorted(offsets[1:], offsets[rows.start] - reach, "right")
        stop = np.searchsorted(offsets[:-1], offsets[rows.stop] + reach)
        before = documents[first : rows.start] != documents[rows.start]
        after = documents[rows.stop : stop] != documents[rows.stop - 1]
        first += np.flatnonzero(before)[-1] + 1 if before.any() else 0
        return slice(int(first), int(rows.stop + after.argmax() if after.any() else max(stop, rows.stop)))

    def decode(
        self,
        sentences: Sentences,
        search: Search,
        first: int = 0,
        wanted: slice | None = None,
        pins: Tags | None = None,
    ) -> Decoding:
        """Return the decoding of the sentences `wanted`, by default all. The others only serve as their context.

        `first` is the number of the first sentence among all the caller's, and `pins` are the matches of rules.
        """
        lattice = self._masked_lattice(sentences, search, first, pins)
        transitions = self.scorer.transitions
        best_nodes = None
        if self.context and search.context and sentences.documents is not None:
            best_nodes = self.context.rescore(lattice, transitions, sentences)
        if wanted is not None and wanted.stop - wanted.start < len(sentences):
            tokens = slice(lattice.offsets[wanted.start], lattice.offsets[wanted.stop])
            best_nodes = None if best_nodes is None else best_nodes[tokens] - lattice.node_offsets[tokens.start]
            lattice, first = lattice.take(wanted), first + wanted.start
            pins = None if pins is None else pins.take(wanted)
        decoding = Decoding(lattice, transitions, self.tag_set, self.calibration, search, best_nodes)
        if search.constraints is not None:
            for i in np.flatnonzero(decoding.best.scores == -np.inf):
                raise InputError(f"no valid tag sequence meets the constraints of sentence {first + i + 1}")
        return decoding if pins is None else PinnedDecoding.of(decoding, pins)

    def _masked_lattice(self, sentences: Sentences, search: Search, first: int, pins: Tags | None) -> Lattice:
        masks, decided = [], []
        if search.constraints is not None:
            given = search.constraints[first : first + len(sentences)]
            masks.append(Constraints.of(given, sentences.offsets, self.tag_set, first))
            decided.append(masks[-1].opened)
        if pins is not None and np.count_nonzero(pins.ids):
            masks.append(Constraints.of_matches(pins, self.tag_set))
            decided.append(pins.ids.nonzero()[0])
        opened = reduce(np.union1d, [mask.opened for mask in masks]) if masks else None
        foreign = in_other_scripts(sentences, self.scripts) if self.scripts else None
        if foreign is not None and len(foreign) and decided:
            foreign = np.setdiff1d(foreign, np.concatenate(decided))
        lattice = self.scorer.lattice(sentences, opened, foreign)
        for mask in masks:
            lattice = mask.apply(lattice, self.scorer.transitions)
        return lattice
