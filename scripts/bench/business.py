"""This scores en-ner and spaCy's transformer on business text that neither learned from."""

import re
from collections.abc import Callable, Collection, Iterator

import tagger
from scripts.bench import peers
from scripts.bench.corpora import NAME_TYPES
from scripts.bench.taggers import Jobs
from scripts.bench.timing import Row
from scripts.built_in.business import YARDSTICK, Excerpt, Span, labelled_excerpts, read_records
from scripts.built_in.sources import ONTONOTES

_BUSINESS_TYPES = [*NAME_TYPES, "ADDRESS", "DATE", "TIME", "MONEY", "PERCENT"]
_PEOPLES_LABELS = {"judgments": [*NAME_TYPES, "DATE"], "bookings": ["PER"]}
_TITLE = r"(?:the|mrs?|ms|miss|dr|sh?ri|smt|justice)\W+(?=\w)"
_CORE = re.compile(rf"\W*(?:{_TITLE})*(.*?)(?:['’]s)?\W*", re.IGNORECASE | re.DOTALL)


def business(jobs: Jobs) -> Iterator[Row]:
    """Score en-ner and spaCy's transformer on the model-labelled yardstick of business text."""
    yield ["Model", "Split", "Names", "All types", "All types, exact", *_BUSINESS_TYPES]
    finders = _span_finders()
    for split in YARDSTICK:
        excerpts = labelled_excerpts(jobs.data, split)
        for name, find in finders.items():
            yield [name, split, *business_scores(excerpts, find([excerpt.text for excerpt in excerpts]))]


def other_business(jobs: Jobs) -> Iterator[Row]:
    """Score them on business text that people labelled, in conventions of their own."""
    yield ["Model", *(name.title() for name in _PEOPLES_LABELS)]
    for name, find in _span_finders().items():
        scores = []
        for genre, types in _PEOPLES_LABELS.items():
            records = read_records(jobs.data / "business" / f"{genre}-dev.jsonl")
            excerpts = [Excerpt(each["text"], [*map(tuple, each["entities"])]) for each in records]
            scores.append(span_f1(excerpts, find([excerpt.text for excerpt in excerpts]), types))
        yield [name, *(f"{100 * score:.1f}" for score in scores)]


def _span_finders() -> dict[str, Callable[[list[str]], list[list[Span]]]]:
    model, nlp = tagger.load("en-ner"), peers.spacy_recogniser("en_core_web_trf")

    def ours(texts: list[str]) -> list[list[Span]]:
        return [[(entity.start, entity.end, entity.label) for entity in each.entities] for each in model.tag(texts)]

    def theirs(texts: list[str]) -> list[list[Span]]:
        return [
            [(span.start_char, span.end_char, ONTONOTES.get(span.label_, "")) for span in doc.ents]
            for doc in nlp.pipe(texts, batch_size=8)
        ]

    return {"en-ner": ours, "spaCy en_core_web_trf": theirs}


def business_scores(excerpts: list[Excerpt], predicted: list[list[Span]]) -> list[str]:
    scores = [span_f1(excerpts, predicted, NAME_TYPES), span_f1(excerpts, predicted, _BUSINESS_TYPES)]
    scores.append(span_f1(excerpts, predicted, _BUSINESS_TYPES, exact=True))
    scores += [span_f1(excerpts, predicted, [kind]) for kind in _BUSINESS_TYPES]
    return [f"{100 * score:.1f}" for score in scores]


def span_f1(excerpts: list[Excerpt], predicted: list[list[Span]], types: Collection[str], exact: bool = False) -> float:
    """Return the F1 of the spans of these types.

    Unless it is exact, it spares a model with other conventions: a leading "the" or title, a possessive and marks at
    either end do not count. Nor does a span of another type inside an address, or one where the labels allow ANY.
    """
    right = total = 0
    for excerpt, spans in zip(excerpts, predicted, strict=True):
        gold, found = ({span for span in each if span[2] in types} for each in (excerpt.entities, spans))
        if not exact:
            gold = {_core(excerpt.text, span) for span in gold}
            found = {_core(excerpt.text, span) for span in found if not _is_spared(span, excerpt)}
        right += len(gold & found)
        total += len(gold) + len(found)
    return 2 * right / total


def _core(text: str, span: Span) -> Span:
    start, end, kind = span
    return *_CORE.fullmatch(text, start, end).span(1), kind


def _is_spared(span: Span, excerpt: Excerpt) -> bool:
    start, end, kind = span
    return any(
        (gold == "ADDRESS" != kind and first <= start and end <= last)
        or (gold == "ANY" and start < last and first < end)
        for first, last, gold in excerpt.entities
    )
