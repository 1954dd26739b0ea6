"""A model that another library runs."""

import hashlib
from dataclasses import dataclass
from typing import Any, ClassVar

from tagger.decoding.roles import Detail, Roles
from tagger.decoding.scorer import ChainScorer
from tagger.models.external.names import ExternalName
from tagger.models.external.scores import Classifier, ExternalScores
from tagger.models.tagger import Tagger
from tagger.models.trained import Trained
from tagger.runtime.errors import InputError

_BATCH_TOKENS = 4096  # some seconds of a transformer's work, which an interrupt may have to wait for


@dataclass(eq=False, kw_only=True)
class ExternalModel(Tagger):
    """It tags each sentence alone, and its confidences are its own probabilities, uncalibrated."""

    name: ExternalName

    kind: ClassVar[str] = "outside"

    def __post_init__(self) -> None:
        classifier = _classifier(self.name)
        source = ExternalScores(classifier, self.name)
        scorer = ChainScorer(Roles(source.tag_set, Detail.PLAIN), source)
        scorer.batch_tokens = min(scorer.batch_tokens, _BATCH_TOKENS)
        self.trained_ = Trained(tag_set=source.tag_set, scorer=scorer, tokenisation=classifier.tokenisation)
        self.folder = classifier.folder.resolve()
        files = sorted(path for each in classifier.file_patterns for path in self.folder.glob(each) if path.is_file())
        stamps = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        self._digest = hashlib.sha256(repr([self.name.options, stamps]).encode()).hexdigest()

    def digest(self) -> str:
        """Of the options, and of the names, sizes and times of the model's files as it was loaded."""
        return self._digest

    def _plain_settings(self) -> dict[str, Any]:
        return {"name": str(self.name)}

    def __getstate__(self) -> ExternalName:
        """Another process loads the model for itself, and may have another working folder."""
        return self.name._replace(place=str(self.folder)) if self.name.folder else self.name

    def __setstate__(self, name: ExternalName) -> None:
        self.name = name
        self.__post_init__()


def _classifier(name: ExternalName) -> Classifier:
    if name.library == "spacy":
        from tagger.models.external.spacy_pipeline import PipelineClassifier

        return PipelineClassifier(name)
    try:
        from tagger.models.external.hugging_face import TokenClassifier
    except ModuleNotFoundError as error:
        remedy = "install it with: pip install 'seqtagger[transformers]'"
        raise InputError(f"a Hugging Face model needs {error.name}; {remedy}", str(name)) from None
    return TokenClassifier(name)
