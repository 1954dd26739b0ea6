"""Learning a model's tokenisation from its corpus, and keeping it in the model's file."""

from dataclasses import replace

from tagger.corpus import Corpus
from tagger.data.stored import Stored
from tagger.models.segmenter import CharacterTagger
from tagger.text import Tokenisation, checked_tokenisation, infer_tokenisation


def learn_tokenisation(corpus: Corpus, lang: str | None, kind: str | None) -> Tokenisation:
    """Infer and check the corpus's tokenisation. A `kind` that is asked for is not checked."""
    guess = infer_tokenisation(corpus.sentences, corpus.texts, lang, kind)
    if guess.unspaced:
        guess = replace(guess, segmenter=CharacterTagger.fit(corpus, guess))
    return guess if kind else checked_tokenisation(guess, corpus.sentences, corpus.texts)


def store_tokenisation(tokenisation: Tokenisation, stored: Stored) -> None:
    stored.header["tokenisation"] = tokenisation.settings()
    if isinstance(tokenisation.segmenter, CharacterTagger):
        stored.put_part("segmenter", tokenisation.segmenter.to_stored())


def restore_tokenisation(stored: Stored) -> Tokenisation:
    """Read the stored tokenisation. Format 1 has fewer settings, and the others' defaults match its behaviour."""
    settings = stored.header["tokenisation"]
    segmenter = CharacterTagger.from_stored(stored.part("segmenter")) if settings.get("unspaced") else None
    return Tokenisation(**settings, segmenter=segmenter)
