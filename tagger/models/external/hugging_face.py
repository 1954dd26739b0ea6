"""Loading Hugging Face models without running their code, and refusing those that would tag at random."""

import logging
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from safetensors import SafetensorError

from tagger.data.arrays import Array
from tagger.models.external.annotator import UntrainedEncoderError, fingerprint_files
from tagger.models.external.encoder import Encoder, needs_prefix_space
from tagger.models.external.hardware import DEVICE, has_bfloat16
from tagger.models.external.names import ExternalName
from tagger.runtime.errors import InputError
from tagger.runtime.notices import progress
from tagger.text import Tokenisation
from tagger.text.tokenisation import UNSPACED_LETTER


class Pretrained(NamedTuple):
    folder: Path
    tokenizer: Any
    network: Any
    """It is in 32 bits, and has a head for token classification."""

    def fingerprint(self) -> str:
        return fingerprint_files(self.folder, ["*.json", "*.safetensors"])


def open_classifier(name: ExternalName) -> Encoder:
    """Load a model that is trained to tag."""
    with loading(name):
        config = transformers.AutoConfig.from_pretrained(name.location, **_safely(name))
        _check_is_classifier(config, name)
        pretrained = _load(name, config, has_head=True)
    encoder = Encoder(pretrained.tokenizer, pretrained.network, uses_bfloat16(name))
    encoder.tokenisation = _tokenisation(pretrained.tokenizer.get_vocab())
    encoder.fingerprint = f"{pretrained.fingerprint()} {encoder.bfloat16}"
    encoder.vectors = name.as_vectors()
    return encoder


def open_base(name: ExternalName, labels: list[str], shares: Array) -> Pretrained:
    """Load an encoder with a new head, which at first gives every word these `shares` of the labels."""
    with loading(name):
        config = transformers.AutoConfig.from_pretrained(name.location, **_safely(name))
        config.id2label = dict(enumerate(labels))
        config.label2id = {label: i for i, label in enumerate(labels)}
        pretrained = _load(name, config, has_head=False)
        if needs_prefix_space(pretrained.tokenizer):  # `transformers.pipeline` then cuts a text's first word as we do.
            pretrained = pretrained._replace(tokenizer=_tokenizer(name, add_prefix_space=True))
    for layer in pretrained.network.children():
        if isinstance(layer, torch.nn.Linear) and layer.out_features == len(labels):
            torch.nn.init.zeros_(layer.weight)  # A random head would pull the encoder its own way at first.
            if layer.bias is not None:
                layer.bias.data = torch.as_tensor(shares).log().float()
    return pretrained


def save_classifier(encoder: Encoder, folder: Path) -> None:
    """Write the tokenizer and the network. The weights are in 32 bits, which every processor runs well."""
    weights = encoder.network.state_dict()
    weights = {name: each.float() if each.is_floating_point() else each for name, each in weights.items()}
    try:
        with _quietly():
            encoder.network.save_pretrained(folder, state_dict=weights)
            encoder.tokenizer.save_pretrained(folder)
    except SafetensorError as error:  # It reports a full disk in this way.
        raise OSError(f"the weights could not be written ({error})") from None
    for path in folder.glob("*.safetensors"):  # The library would let only their owner read them.
        shutil.copymode(folder / "config.json", path)


def uses_bfloat16(name: ExternalName) -> bool:
    """Return whether to run in 16 bits: as an option says, or else where the hardware is made for them."""
    return "bfloat16" in name.options or ("float32" not in name.options and has_bfloat16())


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence the libraries' notes and bars. What matters in them is checked here."""
    with ExitStack() as undo:
        for library in "transformers", "huggingface_hub":
            logger = logging.getLogger(library)
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        if transformers.logging.is_progress_bar_enabled():
            undo.callback(transformers.logging.enable_progress_bar)
            transformers.logging.disable_progress_bar()
        yield


@contextmanager
def loading(name: ExternalName) -> Iterator[None]:
    """Turn the libraries' many ways to fail on a missing or damaged model into one error."""
    try:
        with _quietly(), progress(f"Loading {name}"):
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        if "trust_remote_code" in str(error):
            raise InputError("this model needs code of its own, and no model's code is run", str(name)) from None
        cause = " ".join(str(error).split()[:60])
        raise InputError(f"this model cannot be loaded ({cause})", str(name)) from None


def _safely(name: ExternalName) -> dict[str, Any]:
    return {"trust_remote_code": False, "local_files_only": bool(name.folder)}


def _tokenizer(name: ExternalName, **settings: bool) -> Any:
    return transformers.AutoTokenizer.from_pretrained(
        name.location, split_special_tokens=True, **settings, **_safely(name)
    )


def _load(name: ExternalName, config: Any, has_head: bool) -> Pretrained:
    folder = _weights(name).parent
    tokenizer = _tokenizer(name)
    network, report = transformers.AutoModelForTokenClassification.from_pretrained(
        name.location,
        config=config,
        dtype=torch.float32,
        attn_implementation="eager" if DEVICE.type == "cpu" else None,  # The fused kind is slow on short inputs.
        use_safetensors=True,
        ignore_mismatched_sizes=not has_head,
        output_loading_info=True,
        **_safely(name),
    )
    mismatched = [key if isinstance(key, str) else key[0] for key in report["mismatched_keys"]]
    needed = "" if has_head else f"{network.base_model_prefix}."
    for key in sorted([*report["missing_keys"], *mismatched]):
        if key.startswith(needed) and ".pooler." not in key:
            raise InputError(f"its weights lack {key}, so it would tag at random", str(name))
    if len(tokenizer) <= len(set(tokenizer.all_special_ids)):
        raise InputError("its tokenizer's files are missing; save the tokenizer into the same folder", str(name))
    if len(tokenizer) > network.get_input_embeddings().num_embeddings:
        raise InputError("its tokenizer has more subwords than its weights, so it is another model's", str(name))
    return Pretrained(folder, tokenizer, network)


def _check_is_classifier(config: Any, name: ExternalName) -> None:
    classes = config.architectures or []
    is_numbered = all(re.fullmatch(r"(LABEL_)?\d+", str(label)) for label in config.id2label.values())
    if not any(each.endswith("ForTokenClassification") for each in classes) and (classes or is_numbered):
        cause = f"this is a {classes[0] if classes else 'bare encoder'}, and not a model for token classification"
        remedy = "fine-tune it with `tagger train --model transformer --base`, or `tagger distill --train`"
        raise UntrainedEncoderError(f"{cause}; {remedy}", str(name))
    if is_numbered:
        remedy = "write their names, such as O and B-PER, under id2label in the config.json of a copy of it"
        raise InputError(f"its labels are only numbered (LABEL_0); {remedy}", str(name))


def _weights(name: ExternalName) -> Path:
    """Find the safetensors weights. Without them, transformers would ask an online service to convert pickled ones."""
    failures = []
    for file in "model.safetensors", "model.safetensors.index.json":
        try:
            return Path(transformers.utils.cached_file(name.location, file))
        except OSError as error:
            failures.append(error)
    if failures[0].__cause__:  # The hub failed, which says nothing about the file.
        raise failures[0]
    remedy = "if you trust them, load the model with transformers and write a copy with save_pretrained"
    cause = "there is no model.safetensors; pickled weights are not read, as they can run code"
    raise InputError(f"{cause}; {remedy}", str(name))


def _tokenisation(vocabulary: dict[str, int]) -> Tokenisation:
    """Cut scripts without spaces into characters if the model knows any, since an entity may start at each."""
    letter = re.compile(UNSPACED_LETTER)
    share = sum(bool(letter.search(subword)) for subword in vocabulary) / len(vocabulary)
    if share > 0.5:
        return Tokenisation("characters-no-spaces")
    # The rules for Chinese leave the words of other scripts whole, which suits a multilingual model.
    return Tokenisation(lang="zh" if share > 0.05 else "en")
