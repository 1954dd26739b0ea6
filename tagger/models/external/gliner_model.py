"""A GLiNER model (Zaratiana et al. 2024) as an annotator. Each type's description is the label that it looks for."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from unittest.mock import Mock, patch

from gliner import GLiNER
from huggingface_hub import snapshot_download
from transformers import dynamic_module_utils

from tagger.models.external.annotator import fingerprint_files
from tagger.models.external.encoder import cover
from tagger.models.external.hardware import DEVICE
from tagger.models.external.hugging_face import loading
from tagger.models.external.names import ExternalName
from tagger.models.external.spans import Span, SpanAnnotator
from tagger.runtime.errors import InputError

_WINDOW_WORDS = 200  # With the descriptions, these fit into an encoder's 512 subwords.


class GlinerAnnotator(SpanAnnotator):
    reads_documents = False

    def __init__(self, name: ExternalName) -> None:
        assert name.description
        super().__init__(name.description.types)
        self._type_of = {words: kind for kind, words in sorted(name.description.types.items())}
        if len(self._type_of) < len(self.types):
            raise InputError("two types have the same description, so this model cannot tell them apart", str(name))
        with loading(name), _without_remote_code():
            folder = name.folder or Path(snapshot_download(name.location, ignore_patterns=["*.onnx*", "*.py"]))
            self._model = GLiNER.from_pretrained(
                str(folder), map_location=str(DEVICE), strict=True, local_files_only=bool(name.folder)
            ).eval()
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
        """Yield overlapping parts, since GLiNER cuts a long text off: each one's start, end and kept offsets."""
        if words := list(self._model.data_processor.words_splitter(text)):
            _, starts, ends = zip(*words, strict=True)
            for start, stop, first, last in cover(0, len(words), min(_WINDOW_WORDS, self._model.config.max_len)):
                yield starts[start], ends[stop - 1], range(starts[first], ends[last - 1])


def _without_remote_code() -> AbstractContextManager[object]:
    """Stop transformers from fetching a model's own classes, or offering to, since GLiNER tells it to trust them."""
    refuse = Mock(side_effect=ValueError("trust_remote_code"))
    return patch.multiple(dynamic_module_utils, get_cached_module_file=refuse, TIME_OUT_REMOTE_CODE=0)
