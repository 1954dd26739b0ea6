"""A Hugging Face token classifier. A word has the probabilities of its first subword (Devlin et al. 2019)."""

import logging
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

from tagger.data.arrays import Array, offsets_of, ranges
from tagger.data.sentences import Sentences
from tagger.models.external.names import ExternalName
from tagger.runtime.errors import InputError
from tagger.runtime.notices import progress
from tagger.text import Tokenisation
from tagger.text.tokenisation import UNSPACED_LETTER

_LONGEST_INPUT = 512  # subwords
_DEVICE, _BATCH_SUBWORDS = ("cuda", 16_384) if torch.cuda.is_available() else ("cpu", 1024)


class Window(NamedTuple):
    """The model reads the subwords `start:stop`, and its answers are kept for `first:last`."""

    start: int
    stop: int
    first: int
    last: int


class TokenClassifier:
    file_patterns: tuple[str, ...] = ("*.json", "*.safetensors")

    def __init__(self, name: ExternalName) -> None:
        with _quietly(), progress(f"Loading {name}"):
            self.folder, self._tokenizer, self._network = _open(name)
        config, tokenizer = self._network.config, self._tokenizer
        self.labels = [str(label) for _, label in sorted(config.id2label.items())]
        self.tokenisation = _tokenisation(tokenizer.get_vocab())
        # To a byte-level tokenizer the space before a word is part of it.
        self._space = "" if tokenizer.tokenize("a a") == 2 * tokenizer.tokenize("a") else " "
        sample = tokenizer("a", return_special_tokens_mask=True)
        own = np.flatnonzero(np.equal(sample["special_tokens_mask"], 0))
        self._opening, self._closing = sample["input_ids"][: own[0]], sample["input_ids"][own[-1] + 1 :]
        longest = min(_LONGEST_INPUT, tokenizer.model_max_length, _positions(self._network))
        self._room = longest - len(self._opening) - len(self._closing)

    def probabilities(self, sentences: Sentences) -> Array:
        subwords, word_offsets = self._subwords(sentences)
        bounds = word_offsets[sentences.offsets].tolist()
        result = np.empty((len(sentences.tokens), len(self.labels)), np.float32)

        def words_of(window: Window) -> slice:
            return slice(*np.searchsorted(word_offsets, [window.first, window.last]))

        every = chain.from_iterable(windows(start, stop, self._room) for start, stop in pairwise(bounds))
        for batch in _by_length([window for window in every if len(result[words_of(window)])]):
            answers = self._run([subwords[window.start : window.stop].tolist() for window in batch])
            for window, answer in zip(batch, answers, strict=True):
                words = words_of(window)
                result[words] = answer[word_offsets[words] - window.start]
        return result

    def _subwords(self, sentences: Sentences) -> tuple[Array, Array]:
        """Their ids, and the offsets of the tokens among them. A token that has none is an unknown word."""
        words, numbers = sentences.word_types
        texts = [self._space + word for word in words.to_list()]
        cut = self._tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
        cut = [ids or [self._tokenizer.unk_token_id or 0] for ids in cut]
        offsets = offsets_of([*map(len, cut)])
        places, token_offsets = ranges(offsets[numbers], offsets[numbers + 1])
        return np.concatenate(cut)[places], token_offsets

    def _run(self, inputs: list[list[int]]) -> Array:
        """(inputs, subwords of the longest or more, labels)"""
        rows = [self._opening + row + self._closing for row in inputs]
        width, padding = max(map(len, rows)), self._tokenizer.pad_token_id or 0
        ids = torch.tensor([row + [padding] * (width - len(row)) for row in rows], device=_DEVICE)
        mask = torch.tensor([[1] * len(row) + [0] * (width - len(row)) for row in rows], device=_DEVICE)
        with torch.inference_mode():
            logits = self._network(input_ids=ids, attention_mask=mask).logits
            return logits[:, len(self._opening) :].float().softmax(-1).cpu().numpy()


def windows(start: int, stop: int, room: int) -> list[Window]:
    """Cover the subwords `start:stop`, so that each is answered with a quarter of a window on either side of it."""
    last_start = max(start, stop - room)
    starts = [*range(start, last_start, max(1, room // 2)), last_start]
    seams = [start, *((left + room + right) // 2 for left, right in pairwise(starts)), stop]
    return [Window(at, min(at + room, stop), *kept) for at, kept in zip(starts, pairwise(seams), strict=True)]


def _by_length(every: list[Window]) -> Iterator[list[Window]]:
    """Batches with little padding, which costs as much as words do."""
    batch: list[Window] = []
    for window in sorted(every, key=lambda window: window.start - window.stop):
        longest = batch[0].stop - batch[0].start if batch else 0
        if (len(batch) + 1) * longest > _BATCH_SUBWORDS or window.stop - window.start < 0.85 * longest - 2:
            yield batch
            batch = []
        batch.append(window)
    yield batch


def _open(name: ExternalName) -> tuple[Path, Any, Any]:
    """The folder, the tokenizer and the network."""
    safely: dict[str, Any] = {"trust_remote_code": False, "local_files_only": bool(name.folder)}
    try:
        config = transformers.AutoConfig.from_pretrained(name.place, **safely)
        _check_config(config, name)
        folder = _weights(name).parent
        tokenizer = transformers.AutoTokenizer.from_pretrained(name.place, split_special_tokens=True, **safely)
        network, loading = transformers.AutoModelForTokenClassification.from_pretrained(
            name.place, config=config, use_safetensors=True, output_loading_info=True, **safely
        )
    except (InputError, MemoryError):
        raise
    except Exception as error:  # the libraries have many ways to fail on a missing or damaged model
        if "trust_remote_code" in str(error):
            raise InputError("this model needs code of its own, and no model's code is run", str(name)) from None
        cause = " ".join(str(error).split()[:60])
        raise InputError(f"this model cannot be loaded ({cause})", str(name)) from None
    if missing := sorted(loading["missing_keys"]):
        raise InputError(f"its weights lack {missing[0]}, so it would tag at random", str(name))
    if len(tokenizer) <= len(set(tokenizer.all_special_ids)):
        raise InputError("its tokenizer's files are missing; save the tokenizer into the same folder", str(name))
    if len(tokenizer) > network.get_input_embeddings().num_embeddings:
        raise InputError("its tokenizer has more subwords than its weights, so it is another model's", str(name))
    return folder, tokenizer, network.to(_DEVICE, torch.bfloat16 if "bfloat16" in name.options else torch.float32)


def _check_config(config: Any, name: ExternalName) -> None:
    kinds = config.architectures
    if kinds and not any(kind.endswith("ForTokenClassification") for kind in kinds):
        raise InputError(f"this is a {kinds[0]}, and not a model for token classification", str(name))
    if all(re.fullmatch(r"(LABEL_)?\d+", str(label)) for label in config.id2label.values()):
        remedy = "write their names, such as O and B-PER, under id2label in the config.json of a copy of it"
        raise InputError(f"its labels are only numbered (LABEL_0); {remedy}", str(name))


def _weights(name: ExternalName) -> Path:
    """Looked for here, since transformers would ask an online service to convert pickled ones."""
    for file in "model.safetensors", "model.safetensors.index.json":
        if path := transformers.utils.cached_file(name.place, file, _raise_exceptions_for_missing_entries=False):
            return Path(path)
    remedy = "if you trust them, load the model with transformers and write a copy with save_pretrained"
    cause = "there is no model.safetensors; pickled weights are not read, as they can run code"
    raise InputError(f"{cause}; {remedy}", str(name))


def _positions(network: Any) -> int:
    """How many subwords the network has positions for. RoBERTa's count from past its padding id."""
    table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    count = getattr(network.config, "max_position_embeddings", None) or _LONGEST_INPUT
    return _LONGEST_INPUT if count < 0 else count if padding is None else count - padding - 1


def _tokenisation(vocabulary: dict[str, int]) -> Tokenisation:
    """In a script without spaces an entity may start at any character, so a model that knows one gets characters."""
    letter = re.compile(UNSPACED_LETTER)
    share = sum(bool(letter.search(subword)) for subword in vocabulary) / len(vocabulary)
    if share > 0.5:
        return Tokenisation("characters-no-spaces")
    # The rules for Chinese leave the words of other scripts whole, which suits a multilingual model.
    return Tokenisation(lang="zh" if share > 0.05 else "en")


@contextmanager
def _quietly() -> Iterator[None]:
    """Without the libraries' notes and bars. What matters in them is checked here."""
    with ExitStack() as undo:
        for library in "transformers", "huggingface_hub":
            logger = logging.getLogger(library)
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        if transformers.logging.is_progress_bar_enabled():
            undo.callback(transformers.logging.enable_progress_bar)
            transformers.logging.disable_progress_bar()
        yield
