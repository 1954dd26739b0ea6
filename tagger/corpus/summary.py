"""What a corpus holds and how it was read, as JSON values."""

from typing import Any

import numpy as np

from tagger.corpus.corpus import Corpus
from tagger.corpus.matching import spans_of
from tagger.text import infer_tokenisation

_EXAMPLES = 4


def summarise(corpus: Corpus, lang: str | None = None) -> dict[str, Any]:
    """Describe a corpus. `labels` counts each type's entities, or each tag's tokens, and gives a few examples."""
    tokens = corpus.sentences.tokens
    tags = corpus.tags
    spans = spans_of(tags, corpus.tag_set)
    tokenisation = infer_tokenisation(corpus.sentences, corpus.texts, lang)
    joiner = " " if tokenisation.spaced else ""
    counts = np.bincount(spans.type_ids, minlength=len(spans.types))
    by_kind = np.split(np.argsort(spans.type_ids, kind="stable"), np.cumsum(counts)[:-1])
    labels = {}
    for kind in np.argsort(-counts, kind="stable"):
        runs = [slice(spans.starts[i], spans.ends[i]) for i in by_kind[kind][: 5 * _EXAMPLES]]
        examples = list(dict.fromkeys(joiner.join(tokens.take(run).to_list()) for run in runs))
        labels[spans.types[kind]] = {"count": int(counts[kind]), "examples": examples[:_EXAMPLES]}
    return {
        "sources": [vars(each) | {"problems": [p._asdict() for p in each.problems]} for each in corpus.origins],
        "scheme": corpus.scheme,
        "tag_columns": corpus.layers or [corpus.column],
        "tokenisation": tokenisation.settings(),
        "documents": len(corpus.sentences.document_offsets()) - 1,
        "sentences": len(corpus),
        "tokens": len(tokens),
        "distinct_tokens": len(tokens.distinct()[0]),
        "longest_sentence": int(np.diff(tags.offsets).max()),
        "entities": len(spans.type_ids) if corpus.scheme else None,
        "labels": labels,
    }
