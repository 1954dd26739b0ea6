"""This module writes entities and tags, which are placed by character, onto a spaCy Doc's own tokens."""

import re
from itertools import pairwise

import numpy as np
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.tokens import Doc, Span

from tagger.data.arrays import Array
from tagger.results import Entity

_INSIDE, _OUTSIDE, _BEGIN = 1, 2, 3  # These are spaCy's ENT_IOB, where 0 is not set.
_INHERITED = ["TAG", "POS", "MORPH", "LEMMA", "NORM", "DEP", "ENT_IOB", "ENT_TYPE", "ENT_ID", "ENT_KB_ID"]
_MAX_RETOKENIZER_WORK = 10**8
"""This bounds splits times tokens, to about a second: spaCy's retokenizer goes over the whole Doc for every split."""
_COPIED = ["cats", "sentiment", "user_data", "user_hooks", "user_span_hooks", "user_token_hooks"]
_LETTER = re.compile(r"[^\W_]")


def add_extension() -> None:
    if not Span.has_extension("confidence"):
        Span.set_extension("confidence", default=None)


def set_tags(doc: Doc, text: str, starts: Array, ids: Array, labels: list[str]) -> None:
    """Give each token the tag at its first letter. The model's token i begins at `starts[i]` and has `ids[i]`."""
    firsts, ends = _bounds(doc)
    under = np.searchsorted(starts, firsts, "right") - 1
    for token in np.flatnonzero(np.searchsorted(starts, ends) - under > 1):
        if letter := _LETTER.search(text, firsts[token], ends[token]):
            under[token] = np.searchsorted(starts, letter.start(), "right") - 1
    chosen = np.append(ids, len(labels))[under]
    chosen[doc.to_array("IS_SPACE") == 1] = len(labels)
    present, chosen = np.unique(chosen, return_inverse=True)
    names = [labels[i] if i < len(labels) else "_SP" for i in present.tolist()]
    doc.from_array(["TAG"], np.array([doc.vocab.strings.add(name) for name in names], np.uint64)[chosen])
    if all(label in UNIVERSAL_TAGS for label in labels):
        universal = [UNIVERSAL_TAGS.get(name, UNIVERSAL_TAGS["SPACE"]) for name in names]
        doc.from_array(["POS"], np.array(universal, np.uint64)[chosen])


def add_entities(doc: Doc, entities: list[Entity], retokenize: bool) -> Doc:
    """Add the entities that touch none of the Doc's. One that ends inside a token splits it, or else covers it."""
    starts, ends = np.array([entity[:2] for entity in entities], np.int64).reshape(-1, 2).T
    if retokenize and entities:
        taken = np.append(0, np.cumsum(doc.to_array("ENT_IOB") % _OUTSIDE))
        firsts, stops = _covering(doc, starts, ends)
        free = taken[firsts] == taken[stops]
        doc = _split_tokens(doc, np.union1d(starts[free], ends[free]))
    marks = doc.to_array(["ENT_IOB", "ENT_TYPE"]).reshape(-1, 2)
    marks[marks[:, 0] == 0, 0] = _OUTSIDE
    add_extension()  # An unpickled pipeline has not been through the factory.
    placed = zip(entities, *(tokens.tolist() for tokens in _covering(doc, starts, ends)), strict=True)
    for entity, first, stop in sorted(placed, key=lambda place: -place[0].confidence):
        if first < stop and (marks[first:stop, 0] == _OUTSIDE).all():
            marks[first:stop] = _INSIDE, doc.vocab.strings.add(entity.label)
            marks[first, 0] = _BEGIN
            doc[first:stop]._.confidence = entity.confidence
    return doc.from_array(["ENT_IOB", "ENT_TYPE"], marks)


def _bounds(doc: Doc) -> tuple[Array, Array]:
    starts, lengths = doc.to_array(["IDX", "LENGTH"]).reshape(-1, 2).astype(np.int64).T
    return starts, starts + lengths


def _covering(doc: Doc, starts: Array, ends: Array) -> tuple[Array, Array]:
    """Return the run of tokens that each run of characters touches."""
    token_starts, token_ends = _bounds(doc)
    return np.searchsorted(token_ends, starts, "right"), np.searchsorted(token_starts, ends)


def _split_tokens(doc: Doc, cuts: Array) -> Doc:
    """Put a token boundary at each of these characters. The pieces keep what was known of their token."""
    starts, ends = _bounds(doc)
    cuts = cuts[np.searchsorted(starts, cuts) > np.searchsorted(ends, cuts, "right")]
    if not len(cuts):
        return doc
    edges = np.union1d(starts, cuts)
    owners = np.searchsorted(starts, edges, "right") - 1
    moved = np.searchsorted(edges, np.append(starts, ends[-1]))
    names = [*_INHERITED, "HEAD" if doc.has_annotation("DEP") else "SENT_START"]
    values = doc.to_array(names)[owners]
    later = np.diff(owners, prepend=-1) == 0
    structure = values.view(np.int64)[:, -1]
    if doc.has_annotation("DEP"):
        structure[:] = moved[np.where(later, owners, owners + structure)] - np.arange(len(owners))
        values[later, names.index("DEP")] = doc.vocab.strings.add("dep")
    else:
        structure[later] = -1 if doc.has_annotation("SENT_START") else 0
    values[later, names.index("LEMMA")] = values[np.diff(moved)[owners] > 1, names.index("NORM")] = 0

    groups = {key: (group.attrs, list(group)) for key, group in doc.spans.items()}
    tensor = doc.tensor[owners] if doc.tensor.size else doc.tensor
    if len(cuts) * len(doc) <= _MAX_RETOKENIZER_WORK:
        doc.tensor = tensor[:0]  # Otherwise spaCy would copy it at every split.
        _retokenize(doc, edges, moved)
    else:
        doc = _with_tokens(doc, edges, np.minimum(ends[owners], np.append(edges[1:], ends[-1])))
    doc.from_array(names, values).tensor = tensor
    for key, (attrs, spans) in groups.items():
        doc.spans[key] = [Span(doc, *moved[[s.start, s.end]], s.label, kb_id=s.kb_id, span_id=s.id) for s in spans]
        doc.spans[key].attrs = attrs
    return doc


def _retokenize(doc: Doc, edges: Array, moved: Array) -> None:
    """Split in place. New token i starts at character `edges[i]`, and old token j becomes those from `moved[j]`."""
    with doc.retokenize() as retokenizer:
        for number in np.flatnonzero(np.diff(moved) > 1).tolist():
            token = doc[number]
            bounds = [*(edges[moved[number] : moved[number + 1]] - token.idx).tolist(), len(token)]
            pieces = [token.text[start:end] for start, end in pairwise(bounds)]
            retokenizer.split(token, pieces, heads=[(token, 0)] * len(pieces))


def _with_tokens(doc: Doc, starts: Array, ends: Array) -> Doc:
    """Return a new Doc of the same text, made in one pass."""
    text = doc.text
    words = [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    new = Doc(doc.vocab, words, (np.append(starts[1:], len(text)) > ends).tolist())
    for name in _COPIED:
        setattr(new, name, getattr(doc, name))
    new._context = doc._context  # This is what `nlp.pipe(as_tuples=True)` hands back.
    return new
