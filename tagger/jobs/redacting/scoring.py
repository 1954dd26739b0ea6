"""How much of a labelled corpus redaction removes, and how much of the rest it keeps."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tagger.corpus import Corpus
from tagger.data.arrays import Array, offsets_of, ranges
from tagger.data.spans import Spans
from tagger.data.strings import Strings
from tagger.data.tag_set import OUTSIDE
from tagger.evaluation.gold import check_labelled, notice_unlabelled
from tagger.evaluation.raw import raw_documents
from tagger.evaluation.report.plain import aligned
from tagger.features.rules.ignoring import IgnoreLike
from tagger.formats.base.editor import FieldBatch
from tagger.formats.sources import as_corpus
from tagger.jobs.redacting.finding import Finder
from tagger.models import Tagger, load
from tagger.models.inputs import CorpusLike, RulesLike
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike
from tagger.text.offsets import continuation_bytes, in_code_points

_NO_LETTERS = re.compile(r"[\W_]+")


class Share(NamedTuple):
    part: int
    total: int

    @property
    def share(self) -> float | None:
        return self.part / self.total if self.total else None


@dataclass(frozen=True)
class RedactionScores:
    removed: dict[str, Share]
    """This has, for each gold type, the items of which no letter or digit is left."""
    kept: Share
    """This has the words outside all gold items that lost no letter or digit."""

    def to_dict(self) -> dict[str, Any]:
        def spelled(each: Share, part: str) -> dict[str, Any]:
            return {"total": each.total, part: each.part, "share": each.share}

        types = {name: spelled(each, "removed") for name, each in self.removed.items()}
        return {"types": types, "other_words": spelled(self.kept, "kept")}

    def __str__(self) -> str:
        def row(name: str, each: Share) -> list[str]:
            return [name, f"{each.total:,}", f"{each.part:,}", "-" if each.share is None else f"{each.share:.1%}"]

        rows = [["Type", "Items", "Wholly removed", "Share"], *(row(*item) for item in self.removed.items())]
        return "\n".join(aligned([*rows, [""] * 4, ["", "Words", "Kept", "Share"], row("Other words", self.kept)]))


def evaluate_redaction(
    model: Tagger | PathLike,
    corpus: CorpusLike,
    *,
    types: str | Iterable[str] | None = None,
    rules: RulesLike | None = None,
    ignore: IgnoreLike | None = None,
    threshold: float | None = None,
) -> RedactionScores:
    """Redact a corpus's text, and count the gold items that go and the other words that stay.

    An item counts as removed under any placeholder, so the corpus may name its types as it likes. The options are
    those of `redact`.
    """
    model = model if isinstance(model, Tagger) else load(model)
    finder = Finder(model, types, rules, threshold, ignore=ignore)
    corpus = as_corpus(corpus, default_split="test")
    check_labelled(corpus)
    if not corpus.tag_set.has_spans:
        raise InputError("redaction is scored on entities, and these tags are of single words", corpus.sources[0])
    notice_unlabelled(corpus)

    sizes, removed = removed_letters(finder, corpus)
    spans = Spans.of(corpus.tags)
    left = offsets_of(sizes - removed)
    is_gone = left[spans.starts] == left[spans.ends]
    by_type = {name: _share(is_gone[spans.type_ids == type_id]) for type_id, name in enumerate(spans.types)}
    is_other = (corpus.tags.ids == OUTSIDE) & (sizes > 0)
    return RedactionScores(by_type, _share(removed[is_other] == 0))


def removed_letters(finder: Finder, corpus: Corpus) -> tuple[Array, Array]:
    """Return how many letters and digits each token has, and how many of them redaction removes."""
    words = [_NO_LETTERS.sub("", token) for token in corpus.sentences.tokens.to_list()]
    if corpus.texts is not None:  # A text that its tokens do not spell, as "del" for "de el", is written out anew.
        spelled = ("".join(words[first:stop]) for first, stop in pairwise(corpus.sentences.offsets.tolist()))
        pairs = zip(corpus.texts.to_list(), spelled, strict=True)
        texts = (text if _NO_LETTERS.sub("", text) == letters else "" for text, letters in pairs)
        corpus = replace(corpus, texts=Strings.from_list(texts))
    documents, _ = raw_documents(corpus, finder.model.tokenisation_)
    batch = FieldBatch.of_texts(Strings.from_list(documents))
    edits = finder.find(batch, {}).edits

    text = "".join(documents)
    continuations = continuation_bytes(batch.texts.data.tobytes())
    is_removed = np.zeros(len(text), bool)
    is_removed[ranges(*(in_code_points(edges, continuations) for edges in (edits.starts, edits.ends)))[0]] = True
    is_letter = np.fromiter(map(str.isalnum, text), bool, len(text))
    sizes = np.fromiter(map(len, words), np.int64, len(words))
    return sizes, np.diff(offsets_of(is_removed[is_letter].astype(np.int64))[offsets_of(sizes)])


def _share(marks: Array) -> Share:
    return Share(int(marks.sum()), len(marks))
