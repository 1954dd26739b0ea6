"""Running a Hugging Face token classifier. A word has the probabilities of its first subword (Devlin et al. 2019)."""

from collections.abc import Iterator
from contextlib import nullcontext
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch

from tagger.data.arrays import Array, offsets_of, ranges
from tagger.data.sentences import Sentences
from tagger.models.external.annotator import Annotator
from tagger.models.external.hardware import DEVICE, speed_up
from tagger.models.external.packs import pack_offsets

_LONGEST_INPUT = 512  # subwords
_BATCH_SUBWORDS = 512 if DEVICE.type == "cpu" else 16_384


class Window(NamedTuple):
    """The model reads the subwords `start:stop`, and its answers are kept for `first:last`."""

    start: int
    stop: int
    first: int
    last: int

    @property
    def length(self) -> int:
        return self.stop - self.start


class Subwords(NamedTuple):
    ids: Array
    offsets: Array
    """Token t is the subwords `offsets[t]:offsets[t + 1]`."""

    def tokens_in(self, window: Window) -> slice:
        """Return the tokens whose first subwords a window answers for."""
        return slice(*np.searchsorted(self.offsets, [window.first, window.last]))


class Encoder(Annotator):
    """A tokenizer and a network with a head for token classification."""

    may_be_iob1 = True
    pack_tokens = 0
    """If the network has learned to, it reads neighbouring sentences together, up to so many tokens."""

    def __init__(self, tokenizer: Any, network: Any, bfloat16: bool) -> None:
        self.tokenizer, self.network, self.bfloat16 = tokenizer, network.to(DEVICE), bfloat16
        speed_up(network, bfloat16)
        self.labels = [str(label) for _, label in sorted(network.config.id2label.items())]
        self._space = " " if needs_prefix_space(tokenizer) else ""
        sample = tokenizer("a", return_special_tokens_mask=True)
        own = np.flatnonzero(np.equal(sample["special_tokens_mask"], 0))
        self._opening, self._closing = sample["input_ids"][: own[0]], sample["input_ids"][own[-1] + 1 :]
        longest = min(_LONGEST_INPUT, tokenizer.model_max_length, _position_count(network))
        self._room = longest - len(self._opening) - len(self._closing)

    @property
    def separator(self) -> list[int]:
        """Return the subwords that stand between the sentences of a pack."""
        return self._closing if self.pack_tokens else []

    def unit_offsets(self, sentences: Sentences) -> Array:
        return pack_offsets(sentences, self.pack_tokens) if self.pack_tokens else super().unit_offsets(sentences)

    def probabilities(self, sentences: Sentences) -> Array:
        subwords = self.subwords(sentences)
        result = np.empty((len(sentences.tokens), len(self.labels)), np.float32)
        windows = self.windows(subwords, sentences.offsets[self.unit_offsets(sentences)])
        longest_first = sorted(windows, key=lambda window: -window.length)
        for batch in _unpadded_batches(longest_first):
            with torch.inference_mode():
                answers = self.logits(subwords.ids, batch).softmax(-1).cpu().numpy()
            for window, answer in zip(batch, answers, strict=True):
                tokens = subwords.tokens_in(window)
                result[tokens] = answer[subwords.offsets[tokens] - window.start]
        return result

    def subwords(self, sentences: Sentences) -> Subwords:
        """Cut each token into subwords. One that has none is unknown. A sentence's last ends in the separator."""
        words, numbers = sentences.word_types
        texts = [self._space + word for word in words.to_list()]
        cut = self.tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
        cut = [ids or [self.tokenizer.unk_token_id or 0] for ids in cut]
        cut = [ids + self.separator for ids in cut]
        offsets = offsets_of([*map(len, cut)])
        is_last = np.isin(np.arange(1, len(numbers) + 1), sentences.offsets)
        places, token_offsets = ranges(offsets[numbers], offsets[numbers + 1] - len(self.separator) * ~is_last)
        return Subwords(np.concatenate(cut)[places], token_offsets)

    def windows(self, subwords: Subwords, offsets: Array) -> Iterator[Window]:
        """Yield the windows that answer for some token. `offsets` are those of the units among the tokens."""
        for start, stop in pairwise(subwords.offsets[offsets].tolist()):
            for window in cover(start, max(start, stop - len(self.separator)), self._room):
                if (tokens := subwords.tokens_in(window)).start < tokens.stop:
                    yield window

    def logits(self, ids: Array, batch: list[Window]) -> torch.Tensor:
        """Return float32 (windows, subwords of the longest, labels)."""
        rows = [self._opening + ids[window.start : window.stop].tolist() + self._closing for window in batch]
        width, padding = max(map(len, rows)), self.tokenizer.pad_token_id or 0
        inputs = torch.tensor([row + [padding] * (width - len(row)) for row in rows], device=DEVICE)
        mask = torch.tensor([[1] * len(row) + [0] * (width - len(row)) for row in rows], device=DEVICE)
        with torch.autocast(DEVICE.type, torch.bfloat16) if self.bfloat16 else nullcontext():
            logits = self.network(input_ids=inputs, attention_mask=mask).logits
        return logits[:, len(self._opening) : width - len(self._closing)].float()


def needs_prefix_space(tokenizer: Any) -> bool:
    """Return whether a word is cut otherwise after a space, as it is by a byte-level tokenizer."""
    return bool(tokenizer.tokenize("a a") != 2 * tokenizer.tokenize("a"))


def cover(start: int, stop: int, room: int) -> list[Window]:
    """Cover the subwords `start:stop`, so that each is answered with a quarter of a window on either side of it."""
    last_start = max(start, stop - room)
    starts = [*range(start, last_start, max(1, room // 2)), last_start]
    seams = [start, *((left + room + right) // 2 for left, right in pairwise(starts)), stop]
    return [Window(at, min(at + room, stop), *kept) for at, kept in zip(starts, pairwise(seams), strict=True)]


def _unpadded_batches(longest_first: list[Window]) -> Iterator[list[Window]]:
    """Yield batches with little padding, which costs as much as words do."""
    batch: list[Window] = []
    for window in longest_first:
        longest = batch[0].length if batch else 0
        if batch and ((len(batch) + 1) * longest > _BATCH_SUBWORDS or window.length < 0.85 * longest - 2):
            yield batch
            batch = []
        batch.append(window)
    if batch:
        yield batch


def _position_count(network: Any) -> int:
    """Return how many subwords the network has positions for. RoBERTa's start after its padding id."""
    table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    count = getattr(network.config, "max_position_embeddings", None) or _LONGEST_INPUT
    return _LONGEST_INPUT if count < 0 else count if padding is None else count - padding - 1
