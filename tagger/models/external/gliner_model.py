"""A GLiNER model (Zaratiana et al. 2024) as an annotator. Each type's description is the label that it looks for."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import transformers
from gliner import GLiNER
from huggingface_hub import snapshot_download

from tagger.models.external.annotator import fingerprint_files
from tagger.models.external.encoder import cover
from tagger.models.external.hardware import DEVICE
from tagger.models.external.hugging_face import loading
from tagger.models.external.names import ExternalName
from tagger.models.external.spans import Span, SpanAnnotator
from tagger.runtime.errors import InputError

_CONFIG = "gliner_config.json"
_WINDOW_WORDS = 200  # With the descriptions, these fit into an encoder's 512 subwords.


class GlinerAnnotator(SpanAnnotator):
    reads_documents = False

    def __init__(self, name: ExternalName) -> None:
        assert name.description
        super().__init__(name.description.types)
        self._type_of = {words: kind for kind, words in sorted(name.description.types.items())}
        if len(self._type_of) < len(self.types):
            raise InputError("two types have the same description, so this model cannot tell them apart", str(name))
        with loading(name):
            folder = name.folder or Path(snapshot_download(name.location, ignore_patterns=["*.onnx*", "*.py"]))
            _check_has_no_code(json.loads((folder / _CONFIG).read_bytes()), name)
            self._model = GLiNER.from_pretrained(str(folder), map_location=str(DEVICE), strict=True).eval()
        self.fingerprint = f"{fingerprint_files(folder, ['*'])} {self._type_of}"

    def find(self, texts: list[str]) -> list[list[Span]]:
        windows = [(i, *window) for i, text in enumerate(texts) for window in self._windows(text)]
        windows.sort(key=lambda window: window[2] - window[1])  # Batches then need little padding.
        parts = [texts[i][start:end] for i, start, end, _ in windows]
        spans: list[list[Span]] = [[] for _ in texts]
        answers = self._model.inference(parts, list(self._type_of)) if parts else []
        for (i, start, _, kept), entities in zip(windows, answers, strict=True):
            found = ((start + each["start"], start + each["end"], self._type_of[each["label"]]) for each in entities)
            spans[i] += [span for span in found if span[0] in kept]
        return spans

    def _windows(self, text: str) -> Iterator[tuple[int, int, range]]:
        """Yield the start and end of overlapping parts, since GLiNER cuts a long text off, and where each one counts."""
        if words := list(self._model.data_processor.words_splitter(text)):
            _, starts, ends = zip(*words, strict=True)
            for start, stop, first, last in cover(0, len(words), min(_WINDOW_WORDS, self._model.config.max_len)):
                yield starts[start], ends[stop - 1], range(starts[first], ends[last - 1])


def _check_has_no_code(config: dict[str, Any], name: ExternalName) -> None:
    """Refuse an encoder or decoder that names classes of its own, which GLiNER would import without asking."""
    parts = {"model_name": "encoder_config", "labels_encoder": "labels_encoder_config"}
    for base, own in (parts | {"labels_decoder": "labels_decoder_config"}).items():
        if config.get(base) and not config.get(own):
            config[own] = transformers.PretrainedConfig.get_config_dict(config[base])[0]
    if '"auto_map"' in json.dumps(config):
        raise InputError("this model needs code of its own, and no model's code is run", str(name))
