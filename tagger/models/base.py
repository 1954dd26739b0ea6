"""A trained model is described, saved and asked what it knows in the same way, whatever its kind."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from tagger.data.arrays import Array
from tagger.data.sentences import Sentences
from tagger.data.stored import Stored
from tagger.data.tag_set import TagSet
from tagger.models.language_check import describe_foreign
from tagger.models.trained import Trained
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike
from tagger.runtime.notices import log
from tagger.runtime.settings import Settings
from tagger.text import Passage, Tokenisation


@dataclass(eq=False, kw_only=True)
class BaseModel(Settings):
    """This is all of a model but its methods of tagging, which `Tagger` adds."""

    kind: ClassVar[str]
    if TYPE_CHECKING:
        trained_: Trained = field(init=False)

    @property
    def trained(self) -> Trained:
        try:
            return self.trained_
        except AttributeError:
            raise NotTrainedError(f"this {type(self).__name__} is not trained; call fit, or use tagger.load") from None

    @property
    def tag_set(self) -> TagSet:
        return self.trained.tag_set

    @property
    def labels(self) -> list[str]:
        """These are the model's tags, with span tags as IOB2, in the order of the marginals' columns."""
        return list(self.tag_set.names)

    @property
    def finds_spans(self) -> bool:
        return self.tag_set.has_spans

    @property
    def tokenisation_(self) -> Tokenisation:
        return self.trained.tokenisation

    @property
    def classes_(self) -> list[str]:
        return self.labels

    def __sklearn_tags__(self) -> Any:
        """Tell scikit-learn that this is no classifier, or it would take each sentence's list of tags for a class."""
        from sklearn import utils

        return utils.Tags(None, utils.TargetTags(required=True), input_tags=utils.InputTags(string=True))

    def describe(self) -> dict[str, Any]:
        """Return the facts that `tagger inspect` shows, as JSON values."""
        return {"kind": self.kind, "settings": self._plain_settings(), **self.trained.describe()}

    def save(self, path: PathLike) -> None:
        """Write the model to `path`, where it appears whole or not at all. `tagger.load` opens it."""
        self.to_stored().write(path)

    def to_stored(self) -> Stored:
        raise InputError("only a model that seqtagger trained can be saved")

    def digest(self) -> str:
        """Return a digest that two models share only if they give the same answers."""
        stored = self.to_stored()
        digest = hashlib.sha256(json.dumps(stored.header, sort_keys=True).encode())
        for name in sorted(stored.arrays):
            digest.update(stored.arrays[name].tobytes())
        return digest.hexdigest()

    def prepared_for(self, sentences: Sentences) -> Self:
        """Return the model to tag these sentences with. Only an external model needs to see them all first."""
        return self

    def knows_sentences(self, sentences: Sentences) -> Array | None:
        """Return whether each of the `sentences` was trained on, or None if the model cannot tell."""
        return familiarity.knows_sentences(sentences) if (familiarity := self.trained.familiarity) else None

    def foreign_language(self, sentences: Sentences) -> str | None:
        """Return a clause that names the text's language and the way out, or None if the model can read it."""
        familiarity = self.trained.familiarity
        code = familiarity.language_check.foreign_language(sentences) if familiarity else None
        return describe_foreign(code, self.trained.tag_set.has_spans) if code else None

    def notice_foreign_text(self, passage: Passage) -> bool:
        """Warn if a text is not in the model's language, and say whether it is not."""
        if reason := self.foreign_language(passage.sentences):
            log.warning("%s: do not trust the tags, since %s.", passage.source, reason)
        return bool(reason)

    def _plain_settings(self) -> dict[str, Any]:
        """Return the settings as JSON values."""
        settings = self.get_params().items()
        return {name: value.item() if isinstance(value, np.generic) else value for name, value in settings}


class NotTrainedError(InputError, AttributeError):
    """This is also an AttributeError, so that `hasattr(model, "labels")` has an answer."""
