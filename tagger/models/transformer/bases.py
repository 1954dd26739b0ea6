"""Choosing the encoder to fine-tune."""

import numpy as np

from tagger.corpus import Corpus
from tagger.models.external.names import ExternalName
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike

_ENGLISH_BASE, _MULTILINGUAL_BASE = "hf:FacebookAI/roberta-base", "hf:FacebookAI/xlm-roberta-base"
_ENGLISH_WORDS = frozenset(["the", "and", "with", "you", "that", "this", "from", "are", "it", "have", "were"])
_LEAST_ENGLISH_SHARE = 0.02  # These words are about a tenth of English prose, and a twentieth of its tweets.


def base_name(base: PathLike) -> ExternalName:
    name = ExternalName.of(base)
    if name is None or name.prefix != "hf":
        raise InputError(f"{option('base')} is hf:OWNER/NAME, or the folder of a Hugging Face encoder", base)
    for each in set(name.options) - {"bfloat16", "float32"}:
        raise InputError(f"+{each} does not apply to an encoder that is to be fine-tuned", base)
    return name


def default_base(corpus: Corpus, lang: str | None) -> ExternalName:
    """Return an English encoder for a corpus that is plainly English, and otherwise one that knows 100 languages."""
    words, numbers = corpus.sentences.word_types
    share = np.array([word.lower() in _ENGLISH_WORDS for word in words.to_list()])[numbers].mean()
    is_english = lang == "en" if lang else share >= _LEAST_ENGLISH_SHARE
    return base_name(_ENGLISH_BASE if is_english else _MULTILINGUAL_BASE)
