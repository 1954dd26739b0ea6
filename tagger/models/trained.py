"""`Trained` holds all that training leaves behind, and writes the part of the file that all models share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tagger.data.stored import Stored, require
from tagger.data.strings import Strings
from tagger.data.tag_set import TagSet
from tagger.decoding.calibration import Calibration
from tagger.decoding.context import Context
from tagger.decoding.pipeline import Pipeline
from tagger.decoding.scorer import Scorer
from tagger.models.familiarity import Familiarity
from tagger.models.tokenising import restore_tokenisation, store_tokenisation
from tagger.text import Tokenisation
from tagger.values.grammar import FIGURE_TYPES


@dataclass(kw_only=True)
class Trained(Pipeline):
    tokenisation: Tokenisation
    familiarity: Familiarity | None = None
    """This is None for a model whose training text we did not see."""
    trained_on: dict[str, Any] = field(default_factory=dict)
    figures: tuple[str, ...] = ()
    """If the grammar of English dates and amounts pins its matches, these are the model's names for its types."""

    def describe(self) -> dict[str, Any]:
        return {
            "labels": list(self.tag_set.names),
            "spans": self.tag_set.has_spans,
            "tokenisation": self.tokenisation.settings(),
            "calibration": self.calibration._asdict(),
            "context": self.context and self.context.to_stored().header,
            "scripts": self.scripts,
            "trained_on": dict(self.trained_on),
        }

    def store(self, stored: Stored) -> None:
        """Store everything but the scorer."""
        assert self.familiarity
        stored.header.update(self.describe())
        if self.figures:
            stored.header["figures"] = list(self.figures)
        store_tokenisation(self.tokenisation, stored)
        self.familiarity.store(stored)
        if self.context:
            stored.put_part("context", self.context.to_stored())

    @staticmethod
    def restore(stored: Stored, restore_scorer: Callable[[Stored, TagSet, Strings], Scorer]) -> "Trained":
        header, familiarity = stored.header, Familiarity.restore(stored)
        labels = header["labels"]
        require(isinstance(labels, list) and all(isinstance(name, str) for name in labels), "labels")
        tag_set = TagSet(tuple(labels), bool(header["spans"]))
        require(len(tag_set) and tag_set == tag_set.including([]), "labels")
        calibration = Calibration(**header["calibration"])
        require(np.isfinite(calibration).all() and calibration.slope > 0, "calibration values")
        require(isinstance(header["trained_on"], dict), "notes on training")
        require(tag_set.has_spans or not (header["context"] or header["scripts"]), "settings for entities")
        figures = tuple(header.get("figures", ()))
        require(figures in ((), FIGURE_TYPES) and set(figures) <= set(tag_set.types), "types of figures")
        return Trained(
            tag_set=tag_set,
            scorer=restore_scorer(stored, tag_set, familiarity.words),
            calibration=calibration,
            context=None if header["context"] is None else Context.from_stored(stored.part("context")),
            scripts=None if header["scripts"] is None else [*map(str, header["scripts"])],
            tokenisation=restore_tokenisation(stored),
            familiarity=familiarity,
            trained_on=header["trained_on"],
            figures=figures,
        )
