import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval import scheme as seqeval
from seqeval.metrics.sequence_labeling import get_entities

from tagger import Corpus, InputError
from tagger.corpus import schemes
from tagger.data.spans import Spans

STRICT = {"iob1": seqeval.IOB1, "iob2": seqeval.IOB2, "bioes": seqeval.IOBES, "bilou": seqeval.BILOU}
LETTERS = {"iob1": "BI", "iob2": "BI", "bioes": "BIES", "bilou": "BILU"}


def corpus_of(*rows):
    rows = [row.split() if isinstance(row, str) else row for row in rows]
    return Corpus.of([["w"] * len(row) for row in rows], rows)


def tag_rows(letters):
    tags = ["O", *(f"{letter}-{kind}" for letter in letters for kind in ("X", "Y-z"))]
    return st.lists(st.lists(st.sampled_from(tags), min_size=1, max_size=7), min_size=1, max_size=4)


def spans_of(tags):
    spans = Spans.of(tags)
    return [(spans.types[k], s, e) for k, s, e in zip(spans.type_ids, spans.starts, spans.ends, strict=True)]


@pytest.mark.parametrize("scheme", STRICT)
@settings(max_examples=150)
@given(data=st.data())
def test_spans_agree_with_seqeval_on_any_sequence(scheme, data):
    rows = data.draw(tag_rows(LETTERS[scheme]))
    written = corpus_of(*rows).written
    lenient, strict = [], []
    for row, at in zip(rows, written.offsets, strict=False):
        as_bioes = [tag.replace("L-", "E-").replace("U-", "S-") for tag in row]
        lenient += [(kind, at + first, at + last + 1) for kind, first, last in get_entities(as_bioes)]
        strict += [(e.tag, at + e.start, at + e.end) for e in seqeval.Tokens(row, STRICT[scheme]).entities]
    assert spans_of(schemes.to_iob2(written, scheme)) == lenient
    assert spans_of(schemes.to_iob2(written, scheme, strict=True)) == strict
    assert (len(schemes.invalid(written, scheme)) == 0) <= (lenient == strict)


@pytest.mark.parametrize("scheme", ["iob1", "iob2", "bioes", "bilou", "bmes"])
@given(rows=tag_rows("BI"))
def test_every_scheme_round_trips(scheme, rows):
    tags = corpus_of(*rows).tags
    spelled = schemes.from_iob2(tags, scheme)
    assert len(schemes.invalid(spelled, scheme)) == 0
    assert corpus_of(*spelled.to_lists()).tags == tags


@pytest.mark.parametrize(
    ("written", "scheme", "iob2"),
    [
        ("I-PER I-PER O I-LOC", "io", "B-PER I-PER O B-LOC"),
        ("I-PER B-PER O I-LOC", "iob1", "B-PER B-PER O B-LOC"),
        ("B-PER I-PER B-LOC O I-PER", "iob2", "B-PER I-PER B-LOC O B-PER"),
        ("B-人名 M-人名 E-人名 S-地", "bmes", "B-人名 I-人名 I-人名 B-地"),
        ("B I O B", "iob2", "B-ENTITY I-ENTITY O B-ENTITY"),
        ("B E S", "bioes", "B-ENTITY I-ENTITY B-ENTITY"),
        ("b-per i-per o", "iob2", "B-per I-per O"),
        ("PER_B PER_I O", "iob2", "B-PER I-PER O"),
        ("PER PER O LOC", "unprefixed", "B-PER I-PER O B-LOC"),
        ("E-mail E-mail O O O drug", "unprefixed", "B-E-mail I-E-mail O O O B-drug"),
        ("O O", "iob2", "O O"),
    ],
)
def test_schemes_are_detected(written, scheme, iob2):
    corpus = corpus_of(written)
    assert (corpus.scheme, corpus.tags[0], corpus.written[0]) == (scheme, iob2.split(), written.split())


@pytest.mark.parametrize(
    "tags", ["NOUN VERB", "O V O , L U E", "NOUN O O VERB", "l-s---ma- n-s---ma- u--------", "S M L", "IN-TL NN ?"]
)
def test_other_tag_sets_are_not_spans(tags):
    corpus = corpus_of(tags)
    assert (corpus.scheme, corpus.tags[0]) == (None, tags.split())


@pytest.mark.parametrize("stray", ["0", "PER", "B-"])
def test_a_stray_among_span_tags_is_refused(stray):
    with pytest.raises(InputError, match=f"sentence 2: the tag '{stray}'"):
        corpus_of("B-PER I-PER O", f"O {stray}")


def test_an_unlabelled_token_may_open_a_span():
    corpus = corpus_of([None, "I-PER", "?", "O", "_"], ["I-PER", "B-PER"])
    assert corpus.tags == [[None, "I-PER", None, "O", None], ["B-PER", "B-PER"]]
