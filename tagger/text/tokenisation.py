"""How a corpus was cut into tokens, so that raw text can be cut the same way."""

import re
import unicodedata
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.runtime.errors import InputError
from tagger.runtime.notices import log

KINDS = {
    "words": "words, by spaCy's rules for {lang!r}",
    "punctuation": "words, split at every punctuation mark",
    "characters": "characters, spaces included",
    "characters-no-spaces": "characters, without spaces",
}
_SAMPLE_RUNS, _RUN_TOKENS, _SAMPLE_SENTENCES = 32, 256, 100


@dataclass(frozen=True)
class Tokenisation:
    kind: str = "words"
    lang: str = "en"
    whole_hyphens: bool = False
    """Whether "well-known" is one word, whatever the language's rules say."""

    def __post_init__(self) -> None:
        if not isinstance(self.kind, str) or self.kind not in KINDS:
            raise InputError(f"unknown tokenisation {self.kind!r}; choose from {', '.join(KINDS)}")
        if not _is_language(self.lang):
            raise InputError(f"spaCy has no language {self.lang!r}; give a code such as en or de, or xx for any other")
        if not isinstance(self.whole_hyphens, bool):
            raise InputError(f"whole_hyphens must be true or false, not {self.whole_hyphens!r}")

    def describe(self) -> str:
        return KINDS[self.kind].format(lang=self.lang) + (", hyphenated words whole" if self.whole_hyphens else "")


def _is_language(code: object) -> bool:
    """Look among spaCy's files, since importing it takes longer than training does."""
    spacy = find_spec("spacy")
    if not (spacy and spacy.origin and isinstance(code, str) and re.fullmatch("[a-z]{2,3}", code)):
        return False
    return Path(spacy.origin).with_name("lang").joinpath(code).is_dir()


def infer_tokenisation(
    sentences: Sentences, texts: Strings | None = None, lang: str = "en", kind: str | None = None
) -> Tokenisation:
    """Judge from a sample of the tokens. `texts` holds each sentence as it was written, and `kind` overrides."""
    if texts is not None:
        _warn_if_respelled(sentences, texts)
    sample = _sample(sentences.tokens)
    kind = kind or _infer_kind(sample)
    whole_hyphens = kind == "words" and len(re.findall(r"-(?<=[^\W\d]-)[^\W\d]", sample)) > sample.count("\n-\n")
    return Tokenisation(kind, lang, whole_hyphens)


def _sample(tokens: Strings) -> str:
    """Runs of tokens from all over the corpus, a token a line."""
    if len(tokens) > _SAMPLE_RUNS * _RUN_TOKENS:
        firsts = np.linspace(0, len(tokens) - _RUN_TOKENS, _SAMPLE_RUNS).astype(np.int64)
        tokens = tokens.take((firsts[:, None] + np.arange(_RUN_TOKENS)).ravel())
    data, bounds = tokens.packed()
    return unicodedata.normalize("NFC", np.insert(data, bounds, ord("\n")).tobytes().decode())


def _infer_kind(sample: str) -> str:
    tokens = sample.split("\n")[1:-1]
    words = list(filter(str.isalpha, tokens))
    if words and list(map(len, words)).count(1) >= 0.9 * len(words):
        return "characters" if sum(map(str.isspace, tokens)) > 0.01 * len(tokens) else "characters-no-spaces"
    # A corpus with nothing to split is no sign, so ask for marks cut out of numbers and contractions.
    split = len(re.findall(r"\n(?:(?<=\d\n)[.,]\n\d|['’]\n[st]\n)", sample))
    whole = len(re.findall(r"[-.,'’/](?:\w|(?<=\w.))", sample))
    return "punctuation" if split > 5 * whole else "words"


def _warn_if_respelled(sentences: Sentences, texts: Strings) -> None:
    chosen = np.arange(0, len(texts), max(1, len(texts) // _SAMPLE_SENTENCES))
    pairs = zip(sentences.take(chosen).to_lists(), texts.take(chosen).to_list(), strict=True)
    respelled = [(words, text) for words, text in pairs if text and _letters("".join(words)) != _letters(text)]
    if len(respelled) > 0.02 * len(chosen):
        words, text = respelled[0]
        log.warning(
            f"In about {len(respelled) / len(chosen):.0%} of the sentences the words do not spell the text, as in "
            f"{' '.join(words)[:80]!r} for {text[:80]!r}. Raw text is only cut, never respelled, "
            "so such words will be tagged as they are written."
        )


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", unicodedata.normalize("NFC", text))
