"""A spaCy pipeline as an annotator. It gives entities if it has a component for them, and otherwise tags."""

import warnings
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from spacy.tokens import Doc

from tagger.data.arrays import Array
from tagger.data.sentences import Sentences
from tagger.data.tag_set import TagSet
from tagger.models.external.annotator import Annotator, fingerprint_files
from tagger.models.external.names import ExternalName
from tagger.models.external.spans import RunningText
from tagger.runtime.errors import InputError
from tagger.runtime.notices import progress
from tagger.text import Tokenisation

_UNTAGGED = "X"
_LEARNED = ("ner", "beam_ner", "tagger", "morphologizer")
"""The components of these factories read only the words, and the encoder that they listen to."""


class PipelineAnnotator(Annotator):
    def __init__(self, name: ExternalName) -> None:
        with progress(f"Loading {name}"):
            self._nlp = nlp = _open(name)
        self._name = name
        self.tokenisation = _tokenisation(nlp.lang)
        self.fingerprint = fingerprint_files(Path(nlp.path), ["config.cfg", "*/*"])
        self.vectors = f"spacy:{Path(nlp.path).resolve()}"
        if makers := _assigning(nlp, "doc.ents"):
            self._attribute, self._types = "ents", _labels(nlp, makers)
            self.labels = list(TagSet.of_types(self._types).names)
        elif makers := _assigning(nlp, "token.tag"):
            self._attribute, self.labels = "tag_", _labels(nlp, makers)
        elif makers := _assigning(nlp, "token.pos"):
            features = [spacy.morphology.Morphology.feats_to_dict(label) for label in _labels(nlp, makers)]
            self._attribute, self.labels = "pos_", sorted({each.get("POS", _UNTAGGED) for each in features})
        else:
            raise InputError("this pipeline has no component that gives entities or tags", str(name))
        needed = _needed(nlp, makers)
        nlp.select_pipes(disable=[each for each in nlp.pipe_names if each not in needed])

    def probabilities(self, sentences: Sentences) -> Array:
        docs = list(self._docs(sentences))
        texts = [_running_text(doc) for doc in docs]
        labels = [*map(self._token_labels, texts, self._nlp.pipe(docs, batch_size=64))]
        return np.eye(len(self.labels), dtype=np.float32)[np.concatenate(labels)]

    def _docs(self, sentences: Sentences) -> Iterator[Doc]:
        """Yield a Doc for each sentence that has words, with a space wherever its text had white space."""
        words = [word or " " for word in sentences.tokens.to_list()]
        if sentences.spaces is None:
            spaces = [self.tokenisation.spaced] * len(words)
        else:
            spaces = (sentences.spaces.ends > sentences.spaces.starts).tolist()
        for first, stop in pairwise(np.unique(sentences.offsets).tolist()):
            yield Doc(self._nlp.vocab, words[first:stop], [*spaces[first : stop - 1], False])

    def _token_labels(self, text: RunningText, doc: Doc) -> Array:
        """Return the labels of our tokens. They are matched by offset, since a component may merge or split tokens."""
        if doc.text != text.text:
            raise InputError(
                "a component of this pipeline changes the text, so its answers fit no token", str(self._name)
            )
        if self._attribute == "ents":
            return text.labels([(span.start_char, span.end_char, span.label_) for span in doc.ents], self._types)
        tags = [getattr(token, self._attribute) or _UNTAGGED for token in doc]
        for tag in set(tags) - set(self.labels):
            raise InputError(f"this pipeline gave the tag {tag!r}, which is not among its labels", str(self._name))
        owners = np.searchsorted([token.idx for token in doc], text.starts, "right") - 1
        return np.array([*map(self.labels.index, tags)])[owners]


def _running_text(doc: Doc) -> RunningText:
    starts, lengths = doc.to_array(["IDX", "LENGTH"]).astype(np.int64).T
    return RunningText(doc.text, starts, starts + lengths)


def _open(name: ExternalName) -> Any:
    if not name.folder and name.location not in spacy.util.get_installed_models():  # spaCy would import anything.
        remedy = f"try: python -m spacy download {name.location}"
        raise InputError(f"no such folder or installed pipeline; {remedy}", str(name))
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            return spacy.load(name.folder or name.location)
    except MemoryError:
        raise
    except Exception as error:  # Each component has its own ways to fail.
        cause = " ".join(str(error).split()[:60])
        raise InputError(f"this pipeline cannot be loaded ({cause})", str(name)) from None


def _assigning(nlp: Any, attribute: str) -> list[str]:
    """Return the names of the components that set an attribute and have labels."""
    makers = [name for name in nlp.pipe_names if attribute in nlp.get_pipe_meta(name).assigns]
    if attribute == "doc.ents":  # A span ruler may set them, though it does not say so.
        makers += [name for name, component in nlp.pipeline if getattr(component, "annotate_ents", False)]
    return [name for name in makers if _labels(nlp, [name])]


def _labels(nlp: Any, makers: list[str]) -> list[str]:
    return sorted({label for name in makers for label in getattr(nlp.get_pipe(name), "labels", ())})


def _needed(nlp: Any, makers: list[str]) -> list[str]:
    """Return the components that must run for these to work. A ruler's patterns may read whatever came before it."""
    if any(nlp.get_pipe_meta(name).factory not in _LEARNED for name in makers):
        return nlp.pipe_names[: max(map(nlp.pipe_names.index, makers)) + 1]
    encoders = [name for name, each in nlp.pipeline if set(makers) & set(getattr(each, "listening_components", ()))]
    return [*encoders, *makers]


def _tokenisation(lang: str) -> Tokenisation:
    try:
        return Tokenisation(lang=lang)
    except InputError:  # A plug-in may add a language that we lack.
        return Tokenisation(lang="xx")
