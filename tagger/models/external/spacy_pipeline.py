"""A spaCy pipeline: its entities if it has a component for them, or else its tags. Each answer has probability 1."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from spacy.tokens import Doc

from tagger.data.arrays import Array
from tagger.data.sentences import Sentences
from tagger.data.tag_set import TagSet
from tagger.models.external.names import ExternalName
from tagger.runtime.errors import InputError
from tagger.runtime.notices import progress
from tagger.text import Tokenisation

_UNTAGGED = "X"
_LEARNED = ("ner", "beam_ner", "tagger", "morphologizer")
"""The factories whose components read nothing but the words, and the encoder that they listen to."""


class PipelineClassifier:
    file_patterns: tuple[str, ...] = ("config.cfg", "*/*")

    def __init__(self, name: ExternalName) -> None:
        with progress(f"Loading {name}"):
            self._nlp = nlp = _open(name)
        self.folder = Path(nlp.path)
        self.tokenisation = _tokenisation(nlp.lang)
        if makers := _assigning(nlp, "doc.ents"):
            self.labels = list(TagSet.of_types(_labels(nlp, makers)).names)
            self._tag_of = lambda token: f"{token.ent_iob_}-{token.ent_type_}" if token.ent_type else "O"
        elif makers := _assigning(nlp, "token.tag"):
            self.labels = _labels(nlp, makers)
            self._tag_of = lambda token: token.tag_
        elif makers := _assigning(nlp, "token.pos"):
            features = [spacy.morphology.Morphology.feats_to_dict(label) for label in _labels(nlp, makers)]
            self.labels = sorted({each.get("POS", _UNTAGGED) for each in features})
            self._tag_of = lambda token: token.pos_ or _UNTAGGED
        else:
            raise InputError("this pipeline has no component that gives entities or tags", str(name))
        needed = _needed(nlp, makers)
        nlp.select_pipes(disable=[each for each in nlp.pipe_names if each not in needed])

    def probabilities(self, sentences: Sentences) -> Array:
        docs = (Doc(self._nlp.vocab, [word or " " for word in words]) for words in sentences if words)
        place = {label: i for i, label in enumerate(self.labels)}
        chosen = [place[self._tag_of(token)] for doc in self._nlp.pipe(docs, batch_size=64) for token in doc]
        return np.eye(len(self.labels), dtype=np.float32)[chosen]


def _open(name: ExternalName) -> Any:
    if not name.folder and name.place not in spacy.util.get_installed_models():  # spaCy would import any package
        remedy = f"try: python -m spacy download {name.place}"
        raise InputError(f"no such folder or installed pipeline; {remedy}", str(name))
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            return spacy.load(name.folder or name.place)
    except MemoryError:
        raise
    except Exception as error:  # each component has its own ways to fail
        cause = " ".join(str(error).split()[:60])
        raise InputError(f"this pipeline cannot be loaded ({cause})", str(name)) from None


def _assigning(nlp: Any, attribute: str) -> list[str]:
    """The components that set it, and have labels."""
    makers = [name for name in nlp.pipe_names if attribute in nlp.get_pipe_meta(name).assigns]
    if attribute == "doc.ents":  # a span ruler may set them, though it does not say so
        makers += [name for name, component in nlp.pipeline if getattr(component, "annotate_ents", False)]
    return [name for name in makers if _labels(nlp, [name])]


def _labels(nlp: Any, makers: list[str]) -> list[str]:
    return sorted({label for name in makers for label in getattr(nlp.get_pipe(name), "labels", ())})


def _needed(nlp: Any, makers: list[str]) -> list[str]:
    """The components to run for the sake of these. A ruler's patterns may read whatever came before it."""
    if any(nlp.get_pipe_meta(name).factory not in _LEARNED for name in makers):
        return nlp.pipe_names[: max(map(nlp.pipe_names.index, makers)) + 1]
    encoders = [name for name, each in nlp.pipeline if set(makers) & set(getattr(each, "listening_components", ()))]
    return [*encoders, *makers]


def _tokenisation(lang: str) -> Tokenisation:
    try:
        return Tokenisation(lang=lang)
    except InputError:  # a language that a plug-in adds
        return Tokenisation(lang="xx")
