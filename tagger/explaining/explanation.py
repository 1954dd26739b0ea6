"""An explanation compares the best tag sequence with each token's runner-up, and lists the reasons for the margin."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from tagger.data.arrays import Array
from tagger.data.sentences import Sentences
from tagger.decoding.batch import Decoding
from tagger.decoding.search import Search
from tagger.explaining.page import explanation_page
from tagger.explaining.parts import ScoreParts
from tagger.explaining.plain import SHOWN_REASONS, explanation_text
from tagger.explaining.reasons import Reason, TokenChoice
from tagger.explaining.runners_up import runner_up_paths
from tagger.models import Tagger, load
from tagger.models.rules_model import RulesModel
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike
from tagger.text import split_text

MOST_TOKENS = 2000
_PINNED = Reason("rule", "the grammar of dates and amounts matches it", 0.0, 0.0)


@dataclass(repr=False)
class Explanation:
    sentences: list[list[TokenChoice]]

    @property
    def tokens(self) -> list[TokenChoice]:
        return list(chain.from_iterable(self.sentences))

    def to_text(self, reasons: int = SHOWN_REASONS) -> str:
        """Return the explanation with so many `reasons` for each token, and the sum of its others."""
        return explanation_text(self.sentences, reasons)

    def to_html(self, reasons: int = SHOWN_REASONS) -> str:
        """Return a self-contained page, which also draws each sentence's trellis."""
        return explanation_page(self.sentences, reasons)

    def to_dict(self) -> dict[str, Any]:
        """Return plain data, with every reason."""

        def plain(choice: TokenChoice) -> dict[str, Any]:
            reasons = [reason._asdict() | {"weight": reason.weight} for reason in choice.reasons]
            return choice._asdict() | {"reasons": reasons}

        return {"sentences": [[*map(plain, sentence)] for sentence in self.sentences]}

    def __repr__(self) -> str:
        return self.to_text()


def explain(model: Tagger | PathLike, text: str | Sequence[str], *, context: bool = True) -> Explanation:
    """Explain why each token got its tag and not the runner-up. `text` is raw, or else one sentence's tokens."""
    model = model if isinstance(model, Tagger) else load(model)
    if isinstance(text, str):
        passage = split_text(text, model.tokenisation_for(None))
        model.notice_foreign_text(passage)
        sentences = passage.sentences
    else:
        sentences = Sentences.of([text])
    if not len(sentences.tokens):
        raise InputError("there is no word to explain in this text")
    if len(sentences.tokens) > MOST_TOKENS:
        raise InputError(f"up to {MOST_TOKENS:,} tokens are explained, and this text has {len(sentences.tokens):,}")
    if isinstance(model, RulesModel):
        return Explanation(list(_matches(model, sentences)))
    return Explanation(list(_choices(model, sentences, context)))


def _matches(model: RulesModel, sentences: Sentences) -> Iterator[list[TokenChoice]]:
    """Yield each sentence's choices under rules alone, which have no scores and no runner-up."""

    def choice(word: str, tag: str) -> TokenChoice:
        why = "no rule matches it" if tag == "O" else f"a term or pattern of {tag[2:]} matches it"
        marginals = {label: float(label == tag) for label in model.labels}
        return TokenChoice(word, tag, marginals, None, None, None, [Reason("rule", why, 0.0, 0.0)])

    for words, tags in zip(sentences, model.best_tags(sentences), strict=True):
        yield [*map(choice, words, tags)]


def _choices(model: Tagger, sentences: Sentences, context: bool) -> Iterator[list[TokenChoice]]:
    trained = model.trained
    pins = model.pins(sentences)
    decoding = trained.decode(sentences, Search(context=context), pins=pins)
    marginals = iter(decoding.marginals().tolist())
    # A model passes over unlikely tags, but a runner-up is often one. They count here unless they would change a tag.
    every_tag: Any = [dict.fromkeys(range(length), model.labels) for length in np.diff(sentences.offsets)]
    opened = trained.decode(sentences, Search(constraints=every_tag, context=context), pins=pins)
    if np.array_equal(opened.tags().ids, decoding.tags().ids):
        decoding = opened
    alone = decoding
    if context and trained.context:
        alone = trained.decode(sentences, Search(constraints=decoding.search.constraints, context=False), pins=pins)
    for number in range(len(sentences)):
        one = slice(number, number + 1)
        sentence = sentences.take(one)
        lattice = decoding.lattice.take(one)
        parts = ScoreParts(model, sentence, lattice, decoding.transitions, alone.lattice.take(one).emissions)
        best = _best_nodes(decoding, number)
        words = sentence.tokens.to_list()
        tags = parts.tags(best)
        choices = []
        for token, runner_up in enumerate(runner_up_paths(lattice, decoding.transitions, best)):
            known = words[token], tags[token], dict(zip(model.labels, next(marginals), strict=True))
            if runner_up is None:
                is_pinned = pins is not None and pins.ids[sentences.offsets[number] + token]
                choices.append(TokenChoice(*known, None, None, None, [_PINNED] if is_pinned else []))
                continue
            paths = np.stack([best, runner_up])
            others = parts.tags(runner_up)
            choices.append(TokenChoice(*known, others[token], others, parts.margin(paths), parts.reasons(token, paths)))
        yield choices


def _best_nodes(decoding: Decoding, sentence: int) -> Array:
    """Return a sentence's best path as (tokens,), with nodes counted from the sentence's first."""
    first, stop = decoding.lattice.offsets[sentence : sentence + 2]
    return decoding.best.nodes[first:stop] - decoding.lattice.node_offsets[first]
