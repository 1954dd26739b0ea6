"""The input embeddings of a Hugging Face encoder, with its vocabulary and its normaliser. No transformer is run."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from tagger.data.strings import Strings
from tagger.features.vectors.subwords import FIRST_BYTE, WORD_END, Normaliser, Subwords
from tagger.features.vectors.summing import QuantisedRows
from tagger.features.vectors.table import VectorTable
from tagger.runtime.errors import InputError
from tagger.runtime.files import read_text
from tagger.runtime.parsing import read_json

_EMBEDDINGS = ("word_embeddings.weight", "tok_embeddings.weight", "embed_tokens.weight", "wte.weight", "shared.weight")
_UNPRINTABLE_BYTES = [*range(33), *range(127, 161), 173]
_BYTE_ALPHABET = {
    letter: byte if byte < 0x80 else FIRST_BYTE + byte
    for letter, byte in [*((byte, byte) for byte in range(256)), *enumerate(_UNPRINTABLE_BYTES, 256)]
}
"""GPT-2 writes the printable bytes as themselves, and the others as the letters from U+0100 on."""


def encoder_files(name: str, folder: Path | None) -> list[Path]:
    """Return the files of the vocabulary and the weights, from a folder or else from the hub."""

    def fetch(file: str) -> Path | None:
        if folder is None:
            return _download(name, file)
        return folder / file if (folder / file).is_file() else None

    try:
        vocabulary = fetch("tokenizer.json")
    except InputError:  # A mirror may refuse a file that is not there, and a cache may lack it.
        vocabulary = None
    vocabulary = vocabulary or fetch("vocab.txt")
    if not vocabulary:
        raise InputError("there is neither tokenizer.json nor vocab.txt", name)
    weights = fetch("model.safetensors")
    if not weights and (index := fetch("model.safetensors.index.json")):
        try:
            shards = read_json(index)["weight_map"].items()
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError(f"this index of weights cannot be read ({error})", index) from None
        weights = next((fetch(shard) for key, shard in shards if key.endswith(_EMBEDDINGS)), None)
    if not weights:
        raise InputError("there is no model.safetensors; pickled weights are not read, as they can run code", name)
    return [vocabulary, weights]


def read_encoder(name: str, vocabulary: Path, weights: Path) -> VectorTable:
    import ml_dtypes  # noqa: F401  (it teaches numpy bfloat16)
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(weights, "numpy") as file:
            key = next((key for key in file.keys() if key.endswith(_EMBEDDINGS)), None)  # noqa: SIM118
            if key is None:
                raise InputError("its weights hold no table of input embeddings", name)
            rows = np.require(file.get_tensor(key), np.float32, ["C", "W"])
        return VectorTable(_subwords(_tokenizer(vocabulary), len(rows)), QuantisedRows(rows, 1.0))
    except (SafetensorError, json.JSONDecodeError, KeyError, TypeError) as error:
        raise InputError(f"this encoder cannot be read ({error})", name) from None


def _download(name: str, file: str) -> Path | None:
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    if cached := try_to_load_from_cache(name, file):  # This is a path, or a mark that the hub lacks the file.
        return Path(cached) if isinstance(cached, str) else None
    try:
        return Path(hf_hub_download(name, file))
    except (OSError, errors.HFValidationError) as error:
        if isinstance(error, errors.EntryNotFoundError) and not isinstance(error, errors.LocalEntryNotFoundError):
            return None
        cause = str(error).splitlines()[0]
        raise InputError(f"no such file or folder, and the hub gave no {file}: {cause}", name) from None


def _tokenizer(path: Path) -> dict[str, Any]:
    """Return the contents of tokenizer.json. A bare vocab.txt is BERT's, and shows if case and accents are kept."""
    if path.suffix == ".json":
        return read_json(path)
    pieces = [line.rstrip("\r") for line in read_text(path).split("\n")]
    has_accents = any(re.search("[à-åè-ïñ-öù-ü]", piece) for piece in pieces)
    normaliser = {"type": "BertNormalizer", "clean_text": True, "handle_chinese_chars": False}
    return {
        "model": {"vocab": [[piece] for piece in pieces]},
        "normalizer": normaliser | {"lowercase": not _has_capitals(pieces), "strip_accents": not has_accents},
    }


def _has_capitals(pieces: list[str]) -> bool:
    return any(piece.isascii() and piece[:1].isupper() for piece in pieces)


def _subwords(tokenizer: dict[str, Any], row_count: int) -> Subwords:
    listed = tokenizer["model"]["vocab"]
    row_of = listed if isinstance(listed, dict) else {entry[0]: row for row, entry in reversed([*enumerate(listed)])}
    pieces = [piece for piece, row in row_of.items() if 0 <= row < row_count]
    rows = np.array([row_of[piece] for piece in pieces])
    in_bytes = "ByteLevel" in json.dumps(tokenizer.get("pre_tokenizer"))
    if in_bytes:
        pieces = [piece.translate(_BYTE_ALPHABET) for piece in pieces]

    word_prefix = " " if in_bytes else "▁"
    word_suffix = tokenizer["model"].get("end_of_word_suffix") or "</w>"
    has_word_prefix = np.array([piece.startswith(word_prefix) for piece in pieces])
    has_hashes = np.array([piece.startswith("##") for piece in pieces])
    marks_ends = sum(piece.endswith(word_suffix) for piece in pieces) > max(has_word_prefix.sum(), has_hashes.sum())
    if marks_ends:
        pieces = [piece.replace(word_suffix, chr(WORD_END)) for piece in pieces]
        continuing = np.zeros(len(pieces), bool)
    elif has_hashes.sum() >= has_word_prefix.sum():
        pieces, continuing = [piece.removeprefix("##") for piece in pieces], has_hashes
    else:
        pieces, continuing = [piece.removeprefix(word_prefix) for piece in pieces], ~has_word_prefix
    normaliser = Normaliser.of(_normalised_characters(tokenizer))
    subwords = Subwords.of(Strings.from_list(pieces), continuing, rows, normaliser)
    return subwords._replace(cased=_has_capitals(pieces), in_bytes=in_bytes, marks_ends=bool(marks_ends))


def _normalised_characters(tokenizer: dict[str, Any]) -> dict[int, str]:
    """Return what the tokenizer's normaliser makes of each code point that it changes inside a word."""
    if not tokenizer.get("normalizer"):
        return {}
    from tokenizers import Tokenizer

    # A normaliser cannot be called alone since tokenizers 1.0. This model's ids are the normalised text's bytes.
    byte_pieces = {f"<0x{byte:02X}>": byte for byte in range(256)}
    model = {"type": "BPE", "vocab": byte_pieces, "merges": [], "byte_fallback": True}
    try:
        encoder: Any = Tokenizer.from_str(json.dumps({"normalizer": tokenizer["normalizer"], "model": model}))
        if hasattr(encoder, "compile"):  # Since 1.0, only a compiled tokenizer encodes.
            encoder = encoder.compile()
    except Exception as error:  # The library raises nothing more particular.
        raise TypeError(f"its normaliser: {error}") from None
    points = [*range(0x21, 0xD800), *range(0xE000, 0x20000)]
    spellings = {point: bytes(encoder.encode(chr(point)).ids).decode().strip(" ▁") for point in points}
    return {point: spelling for point, spelling in spellings.items() if spelling != chr(point)}
