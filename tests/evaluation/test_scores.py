import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import classification_report, f1_score
from seqeval.metrics.sequence_labeling import get_entities
from seqeval.scheme import IOB2, IOBES

import tagger
from tagger import Corpus, InputError


def tag_pairs(prefixes):
    """Gold and predicted tags for the same sentences, in any order and so mostly ill-formed."""
    tag = st.sampled_from(["O", "O", *(f"{prefix}-{kind}" for prefix in prefixes for kind in ("PER", "LOC", "a-b"))])
    rows = st.lists(st.lists(st.tuples(tag, tag), min_size=1, max_size=8), min_size=1, max_size=6)
    return rows.map(lambda rows: [[[pair[side] for pair in row] for row in rows] for side in (0, 1)])


def score(gold, predicted, **options):
    (result,) = tagger.score([row.split() for row in gold], [row.split() for row in predicted], **options)
    return result


@given(tag_pairs("BI") | tag_pairs("BIES"))
def test_every_count_agrees_with_seqeval(pair):
    (result,) = tagger.score(*pair)
    gold, predicted = (set(get_entities(side)) for side in pair)
    assert result.sentence_counts.sum(axis=0).tolist() == [len(gold & predicted), len(gold), len(predicted)]

    rows, columns, diagonal = Counter(), Counter(), Counter()
    for cell, count in result.confusion.items():
        rows[cell.gold] += count * bool(cell.gold)
        columns[cell.predicted] += count * bool(cell.predicted)
        diagonal[cell.gold] += count * (cell.outcome == "correct")
    for ours, theirs in ((rows, gold), (columns, predicted), (diagonal, gold & predicted)):
        assert +ours == Counter(kind for kind, _, _ in theirs)

    mistakes = result.mistakes(None)
    assert Counter(mistake.kind for mistake in mistakes) == +Counter(result.errors)
    assert sum(len(mistake.gold) for mistake in mistakes) == len(gold - predicted)
    assert sum(len(mistake.predicted) for mistake in mistakes) == len(predicted - gold)

    if gold | predicted:
        report = classification_report(*pair, output_dict=True, zero_division=0)
        assert result.by_type.keys() == {name for name in report if not name.endswith(" avg")}
        for name, scores in (result.by_type | {"micro avg": result.overall}).items():
            assert scores[:4] == pytest.approx(tuple(report[name].values()))


@pytest.mark.parametrize(("prefixes", "scheme"), [("BI", IOB2), ("BIES", IOBES)])
@given(data=st.data())
def test_strict_f1_agrees_with_seqeval(prefixes, scheme, data):
    plain = [["B-PER", "I-PER" if scheme is IOB2 else "E-PER"]] * 60  # enough to settle the scheme
    gold, predicted = (side + plain for side in data.draw(tag_pairs(prefixes)))
    expected = f1_score(gold, predicted, mode="strict", scheme=scheme)
    (default,), (strict,) = tagger.score(gold, predicted), tagger.score(gold, predicted, strict=True)
    assert (default.strict_f1, strict.f1, strict.default_f1) == pytest.approx((expected, expected, default.f1))


@pytest.mark.parametrize(
    ("gold", "predicted", "kinds"),
    [
        ("B-PER I-PER O B-LOC", "B-PER I-PER O O", ["missed"]),
        ("B-PER O O", "B-PER O B-PER", ["spurious"]),
        ("B-PER I-PER B-LOC", "B-LOC I-LOC B-LOC", ["wrong_type"]),
        ("B-PER I-PER", "B-PER O", ["wrong_boundary"]),
        ("B-PER B-PER B-LOC", "B-LOC I-LOC I-LOC", ["wrong_boundary"]),
        ("B-PER I-PER B-PER I-PER", "O B-PER I-PER O", ["wrong_boundary"]),
        ("B-PER O", "O B-PER", ["missed", "spurious"]),
    ],
)
def test_each_error_has_one_kind(gold, predicted, kinds):
    assert [mistake.kind for mistake in score([gold], [predicted]).mistakes()] == kinds


@pytest.mark.parametrize("kind", ["_", "-x-", "O", "B-", "micro avg", "인물"])
def test_odd_type_names_stay_whole(kind):
    (result,) = tagger.score([[f"B-{kind}", "O", "B-x"]], [[f"B-{kind}", "O", "O"]])
    assert {name: scores.f1 for name, scores in result.by_type.items()} == {kind: 1, "x": 0}


def test_many_types_keep_their_own_scores():
    gold = [[f"B-T{kind}"] for kind in range(30)]
    (result,) = tagger.score(gold, [*gold[:11], ["O"], *gold[12:]])
    assert [name for name, scores in result.by_type.items() if scores.f1 < 1] == ["T11"]


def test_schemes_may_differ():
    result = score(["U-PER B-LOC L-LOC O"], ["B-PER B-LOC I-LOC O"], strict=True)
    assert (result.f1, result.accuracy, result.invalid_tags) == (1, 1, 0)


def test_invalid_tags_are_counted_in_the_gold_scheme():
    result = score(["B-PER I-PER O B-LOC"], ["I-PER I-PER O I-LOC"])
    assert (result.f1, result.strict_f1, result.invalid_tags) == (1, 0, 2)


def test_no_entities_on_either_side():
    result = score(["O O"], ["O O"])
    assert (result.f1, result.accuracy, result.by_type, result.mistakes()) == (0, 1, {}, [])


def test_unlabelled_tokens_are_not_scored(caplog):
    (result,) = tagger.score([["B-PER", None, None, "O"]], [["B-PER", "I-PER", "B-PER", "O"]])
    assert (result.f1, result.accuracy) == (1, 1)
    assert "not scored: 2" in caplog.text


def test_parts_of_speech_are_not_spans():
    result = score(["NOUN NOUN VERB ADJ"], ["NOUN VERB VERB ADJ"])
    assert (result.accuracy, result.f1, result.by_type["NOUN"][:2]) == (0.75, None, (1, 0.5))
    assert "f1" not in json.loads(json.dumps(result.to_dict()))
    with pytest.raises(InputError, match="do not match"):
        score(["NOUN VERB"], ["B-PER O"])


def test_a_mistake_has_its_place_and_a_short_context():
    words = ["before"] * 30 + ["São", "Paulo"] + ["after"] * 30
    gold = Corpus.of([["Hi"], words], [["O"], ["O"] * 30 + ["B-LOC", "I-LOC"] + ["O"] * 30])
    (result,) = tagger.score(gold, [["O"], ["O"] * 31 + ["B-LOC"] + ["O"] * 30])
    (mistake,) = result.mistakes()
    assert (mistake.line, mistake.context) == (2, "… " + "before " * 6 + "São Paulo" + " after" * 7 + " …")
    mentions = [*mistake.gold, *mistake.predicted]
    assert [mistake.context[each.start : each.end] for each in mentions] == ["São Paulo", "Paulo"]
