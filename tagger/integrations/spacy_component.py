"""This spaCy component cuts each text as its model's training corpus was cut, whatever the pipeline's tokens."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import srsly
from spacy import util
from spacy.scorer import Scorer
from spacy.tokens import Doc

from tagger.features.rules.matching import Rules
from tagger.integrations import spacy_docs
from tagger.models import Tagger, load
from tagger.models.inputs import RulesLike
from tagger.models.options import TagOptions
from tagger.models.rules_model import RulesModel
from tagger.results import Document
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike
from tagger.text import split_texts

_FILE, _RULES_FILE = "model", "rules.toml"
_LANGUAGE_CHECK_TOKENS = 2000  # After so many, the language of further texts is not checked.


class Component:
    def __init__(self, name: str, source: str, rules: RulesLike | None, retokenize: bool, options: TagOptions) -> None:
        self.name = name
        self._source = source
        self._rules_source = rules
        self._retokenize = retokenize
        self._options = options
        self._on_error: Callable[..., Any] = util.raise_error
        self._model: Tagger | None = None
        self._rules: Rules | None = None
        self._tokens_checked = 0
        spacy_docs.add_extension()
        with suppress(InputError, OSError):  # A saved pipeline brings its own copy later.
            self._open(source, rules)

    def _open(self, source: PathLike, rules: RulesLike | None) -> Tagger:
        model = load(source)
        self._rules = model.all_rules(rules)
        self._model = model
        return model

    @property
    def _tagger(self) -> Tagger:
        """Return the model. spaCy probes for the name `model` while it loads a pipeline, whose source may be gone."""
        return self._model or self._open(self._source, self._rules_source)

    @property
    def labels(self) -> tuple[str, ...]:
        """Return the entity types or tags, as spaCy's own components list them."""
        if self._model is None:  # spaCy asks while it is still loading a pipeline.
            return ()
        tag_set = self._tagger.tag_set_with(self._rules)
        return tuple(tag_set.types if tag_set.has_spans else tag_set.names)

    def __call__(self, doc: Doc) -> Doc:
        return self._annotate([doc])[0]

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for batch in util.minibatch(docs, batch_size):
            try:
                annotated = self._annotate(batch)
            except Exception as error:
                self._on_error(self.name, self, batch, error)
            else:
                yield from annotated

    def _annotate(self, docs: list[Doc]) -> list[Doc]:
        texts = [doc.text for doc in docs]
        model = self._tagger
        options = model.checked_options(replace(self._options, rules=self._rules))
        passage = split_texts(texts, model.tokenisation_for(options.rules), options.lines)
        if self._tokens_checked < _LANGUAGE_CHECK_TOKENS:
            is_foreign = model.notice_foreign_text(passage)
            self._tokens_checked += _LANGUAGE_CHECK_TOKENS if is_foreign else len(passage.starts)
        tagged = Document(passage, model.tag_passage(passage, options))
        tags = tagged.prediction.tags
        spans = tagged.prediction.spans
        assert passage.rows is not None
        token_offsets = passage.sentences.offsets[np.searchsorted(passage.rows, np.arange(len(docs) + 1))]
        if spans is None:
            for doc, text, (first, stop) in zip(docs, texts, pairwise(token_offsets), strict=True):
                spacy_docs.set_tags(doc, text, passage.starts[first:stop], tags.ids[first:stop], tags.names)
            return docs
        entity_offsets = np.searchsorted(spans.starts, token_offsets)
        return [
            spacy_docs.add_entities(doc, tagged.entities[first:stop], self._retokenize)
            for doc, (first, stop) in zip(docs, pairwise(entity_offsets), strict=True)
        ]

    def score(self, examples: Iterable[Any], **settings: Any) -> dict[str, Any]:
        """Return the scores that `nlp.evaluate` shows."""
        if self._tagger.tag_set.has_spans:
            return Scorer.score_spans(examples, "ents")
        return Scorer.score_token_attr(examples, "tag") | Scorer.score_token_attr(examples, "pos")

    def get_error_handler(self) -> Callable[..., Any]:
        return self._on_error

    def set_error_handler(self, handler: Callable[..., Any]) -> None:
        self._on_error = handler

    def to_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        model = None if isinstance(self._tagger, RulesModel) else self._tagger
        for name, part in (_FILE, model), (_RULES_FILE, self._rules):
            if part:
                part.save(Path(path, name))
            else:
                Path(path, name).unlink(missing_ok=True)

    def from_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> Self:
        model, rules = Path(path, _FILE), Path(path, _RULES_FILE)
        if rules.exists():
            self._open(model if model.exists() else rules, rules)
        else:
            self._open(model, None)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Return the model's file, or it and the rules by name. It is no pickle, so loading it runs no code."""
        with TemporaryDirectory() as folder:
            self.to_disk(folder)
            files = {path.name: path.read_bytes() for path in sorted(Path(folder).iterdir())}
        return srsly.msgpack_dumps(files) if self._rules else files[_FILE]

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        files = {_FILE: data} if data.startswith(b"PK") else srsly.msgpack_loads(data)
        with TemporaryDirectory() as folder:
            for name in {_FILE, _RULES_FILE} & set(files):
                Path(folder, name).write_bytes(files[name])
            return self.from_disk(folder)
