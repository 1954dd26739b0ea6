"""This is the entry point of `nlp.add_pipe("seqtagger")`. Every `spacy.blank()` imports it, so it stays light."""

from typing import Any

from spacy.language import Language


@Language.factory(
    "seqtagger",
    default_config={
        "model": "en-ner",
        "rules": None,
        "types": None,
        "ignore": None,
        "retokenize": True,
        "lines": "auto",
        "decoder": "viterbi",
        "min_confidence": None,
    },
)
def make_component(
    nlp: Language,
    name: str,
    model: str,
    rules: Any,
    types: str | list[str] | None,
    ignore: list[str] | None,
    retokenize: bool,
    lines: str,
    decoder: str,
    min_confidence: float | None,
) -> Any:
    from tagger.features.rules.ignoring import IgnoreList
    from tagger.integrations.spacy_component import Component
    from tagger.models.options import TagOptions

    options = TagOptions(lines=lines, types=types, decoder=decoder, min_confidence=min_confidence)
    options.ignore = None if ignore is None else IgnoreList(ignore)
    return Component(name, model, rules, retokenize, options)
