"""Inferring from a corpus's tokens how it was tokenized."""

import re
import unicodedata

import numpy as np

from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.runtime.notices import log
from tagger.text.orthography import learn_abbreviations, learn_elisions, learn_punctuation
from tagger.text.tokenisation import UNSPACED_LETTER, Tokenisation

_SAMPLE_RUNS = 32
_RUN_TOKENS = 192
_SAMPLE_SENTENCES = 100

# The patterns read tokens that each stand between two line breaks.
_UNSPACED_WORD = f"{UNSPACED_LETTER}{{2,}}"
_SPACED_WORD = r"\w+(?: \w+)+"
_UNDERSCORED_WORD = r"[^\W_]+(?:_[^\W_]+)+"


def infer_tokenisation(
    sentences: Sentences, texts: Strings | None = None, lang: str | None = None, kind: str | None = None
) -> Tokenisation:
    """Return a first guess, without a segmenter. `texts` holds each sentence as written, and `kind` overrides."""
    if texts is not None:
        _warn_if_respelled(sentences, texts)
    sample = _sample(sentences.tokens)
    kind = str(kind or _infer_kind(sample))
    if kind != "words":
        return Tokenisation(kind, lang or "en")
    lang = lang or _infer_language(sample)
    punctuation, stops = learn_punctuation(sample, sentences)
    if _is_unspaced(sample):
        space = next((space for space in " _" if _share(space, sample) > 0.01), None)
        return Tokenisation(kind, lang, stops=stops, space=space or " ", space_tokens=bool(space), unspaced=True)
    lexicon, space = _infer_lexicon(sample, sentences.tokens)
    return Tokenisation(
        kind,
        lang,
        whole_hyphens=len(re.findall(r"-(?<=[^\W\d]-)[^\W\d]", sample)) > sample.count("\n-\n"),
        whole_ordinals=len(re.findall(r"\.(?<=\d\.)\n", sample)) > max(2, len(re.findall(r"\.(?<=\d\n\.)", sample))),
        lexicon=lexicon,
        abbreviations=learn_abbreviations(sentences),
        elisions=learn_elisions(sample, sentences),
        punctuation=punctuation,
        stops=stops,
        space=space,
    )


def spaced_words(tokens: Strings) -> str:
    """Return the tokens that hold a space, as a lexicon."""
    return _lexicon_of(_SPACED_WORD, tokens)


def _sample(tokens: Strings) -> str:
    """Return runs of tokens from all over the corpus, a token a line."""
    if len(tokens) > _SAMPLE_RUNS * _RUN_TOKENS:
        firsts = np.linspace(0, len(tokens) - _RUN_TOKENS, _SAMPLE_RUNS).astype(np.int64)
        tokens = tokens.take((firsts[:, None] + np.arange(_RUN_TOKENS)).ravel())
    return _as_lines(tokens)


def _as_lines(tokens: Strings) -> str:
    data, bounds = tokens.packed()
    return unicodedata.normalize("NFC", np.insert(data, bounds, ord("\n")).tobytes().decode())


def _matching(pattern: str, lines: str) -> list[str]:
    return re.findall(f"\n({pattern})(?=\n)", lines)


def _share(pattern: str, sample: str) -> float:
    return len(_matching(pattern, sample)) / sample.count("\n")


def _infer_kind(sample: str) -> str:
    tokens = sample.split("\n")[1:-1]
    words = list(filter(str.isalpha, tokens))
    if words and list(map(len, words)).count(1) >= 0.9 * len(words):
        return "characters" if sum(map(str.isspace, tokens)) > 0.01 * len(tokens) else "characters-no-spaces"
    # A corpus with nothing to split is no sign, so ask for marks cut out of numbers and contractions.
    split = len(re.findall(r"\n(?:(?<=\d\n)[.,]\n\d|['’]\n[st]\n)", sample))
    whole = len(re.findall(r"[-.,'’/](?:\w|(?<=\w.))", sample))
    return "punctuation" if split > 5 * whole and not _is_unspaced(sample) else "words"


def _is_unspaced(sample: str) -> bool:
    """Return whether the tokens are mostly words of a script without spaces."""
    if not _has_unspaced_letters(sample):
        return False
    return _share(f"{UNSPACED_LETTER}+", sample) > 1 / 3 and _share(_UNSPACED_WORD, sample) >= 0.05


def _has_unspaced_letters(sample: str) -> bool:
    return not sample.isascii() and bool(re.search(UNSPACED_LETTER, sample))


def _infer_language(sample: str) -> str:
    """Return the language whose rules to use. English rules would split the German "im" as they do "I'm"."""
    if sample.isascii():
        return "en"
    if len(re.findall("\n[가-힣]", sample)) > sample.count("\n") / 3:
        return "ko"
    english = sum(sample.count(f"\n{word}\n") for word in ("the", "and", "of", "with", "you", "The", "THE"))
    return "xx" if sample.count("\n") > max(2000, 200 * english) else "en"


def _infer_lexicon(sample: str, tokens: Strings) -> tuple[str, str]:
    """Return the words that spaces do not delimit, if there are many, and how the corpus spells a space in them."""
    if sample.isascii():
        return "", " "
    token_count = sample.count("\n")
    if sample.count("_") >= 0.01 * token_count and _share(_UNDERSCORED_WORD, sample) >= 0.01:
        underscored = _matching(_UNDERSCORED_WORD, sample)
        if sum(map(str.isascii, underscored)) < 0.9 * len(underscored):  # The names in a program are ASCII.
            return _lexicon_of(_UNDERSCORED_WORD, tokens).replace("_", " "), "_"
    pattern = f"{_UNSPACED_WORD}|{_SPACED_WORD}"
    if (sample.count(" ") >= 0.05 * token_count or _has_unspaced_letters(sample)) and _share(pattern, sample) >= 0.05:
        return _lexicon_of(pattern, tokens), " "
    return "", " "


def _lexicon_of(pattern: str, tokens: Strings) -> str:
    """Return the tokens that match the pattern, a line each, and each also with a capital."""
    words = _matching(pattern, _as_lines(tokens.distinct()[0]))
    return "\n".join(sorted({*words, *(word[0].upper() + word[1:] for word in words)}))


def _warn_if_respelled(sentences: Sentences, texts: Strings) -> None:
    chosen = np.arange(0, len(texts), max(1, len(texts) // _SAMPLE_SENTENCES))
    pairs = zip(sentences.take(chosen).to_lists(), texts.take(chosen).to_list(), strict=True)
    respelled = [(words, text) for words, text in pairs if text and not _words_spell(words, text)]
    if len(respelled) > 0.02 * len(chosen):
        words, text = respelled[0]
        log.warning(
            f"In about {len(respelled) / len(chosen):.0%} of the sentences the words do not spell the text, as in "
            f"{' '.join(words)[:80]!r} for {text[:80]!r}. Raw text is only cut, never respelled, "
            "so such words will be tagged as they are written."
        )


def _words_spell(words: list[str], text: str) -> bool:
    joined = "".join(words)
    return joined == text.replace(" ", "") or _letters(joined) == _letters(text)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFC", text))
