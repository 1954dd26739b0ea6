"""Writing a corpus's tokens as text, with spaces where their language has them."""

import re

from tagger.data import render
from tagger.data.sentences import Sentences
from tagger.text.tokenisation import UNSPACED_LETTER, Tokenisation

_GAP = "\x1f"  # This stands between tokens until it is known where spaces go.
_UNSPACED = rf"(?:{UNSPACED_LETTER}|[\u3000-\u303f\uff00-\uffef])"  # with those scripts' punctuation
_CLOSING = r"(?:[,;:!?)\]}%…”]|\.\.\.|(?<!\..)\.|['’](?:[sdm]|re|ve|ll)|n['’]t)"
_OPENING = r"[(\[{¿¡„$£]"
_QUOTATION = re.compile(f'(?<![^{_GAP}(])"{_GAP}([^"]+){_GAP}"(?!\\w)')


def as_written(sentences: Sentences, tokenisation: Tokenisation) -> list[str]:
    """Return each sentence as someone would type it."""
    texts = render.join_rows(sentences.tokens, sentences.offsets, _GAP).to_list()
    closed = re.compile(_closed_gaps(tokenisation))
    texts = [_QUOTATION.sub(r'"\1"', closed.sub("", _GAP + text)) for text in texts]
    return [text.replace(_GAP, " ").replace(tokenisation.space, " ").strip() for text in texts]


def _closed_gaps(tokenisation: Tokenisation) -> str:
    """Return a pattern for the gaps that hold no space."""
    if tokenisation.of_characters or tokenisation.space_tokens:
        return _GAP
    if tokenisation.unspaced:  # Only words and numbers of other scripts are spaced.
        return rf"{_GAP}(?:(?<!\w.)|(?!\w)|(?<={_UNSPACED}.)|(?={_UNSPACED}))"
    closed = [f"(?={_CLOSING}(?:{_GAP}|$))", f"(?<={_GAP}{_OPENING}.)", f"(?={_UNSPACED})", f"(?<={_UNSPACED}.)"]
    if tokenisation.kind == "punctuation":
        closed += [rf"(?<=\d{_GAP}[.,].)(?=\d)", rf"(?=[-/]{_GAP})", rf"(?<={_GAP}[-/].)"]
    if tokenisation.elisions:
        closed.append(r"(?<=[^\W\d]['’].)(?=\w)")
    if tokenisation.punctuation:
        closed.append(f"(?=[{re.escape(tokenisation.punctuation)}])")
    return f"{_GAP}(?:{'|'.join(closed)})"
