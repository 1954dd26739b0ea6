import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagger import InputError

NAMES = ["Mira Okafor", "Porto", "Zoë Lund"]
COUNTS = {
    "characters": len,
    "UTF-16": lambda text: len(text.encode("utf-16-le")) // 2,
    "bytes": lambda text: len(text.encode()),
    "CR LF as one": lambda text: len(text.replace("\r\n", "\n")),
    "UTF-16 and CR LF as one": lambda text: len(text.replace("\r\n", "\n").encode("utf-16-le")) // 2,
}
GAP = st.lists(st.sampled_from(["we", "saw", "café", "😀", "today\r\n", ","]), min_size=1, max_size=4).map(" ".join)


@pytest.mark.parametrize("inclusive", [False, True])
@pytest.mark.parametrize("count", COUNTS)
@given(gaps=st.lists(GAP, min_size=3, max_size=3))
def test_every_way_to_count_gives_the_same_names(read, entities, count, inclusive, gaps):
    records = []
    for opening in ("Note:\r\n", "Señor 😀 said\r\n\r\nthat "):
        text = opening + " ".join(f"{gap} {name}" for gap, name in zip(gaps, NAMES, strict=True)) + " left."
        places = [(text.index(name), text.index(name) + len(name)) for name in NAMES]
        spans = [[COUNTS[count](text[:start]), COUNTS[count](text[:end]) - inclusive, "X"] for start, end in places]
        records.append({"text": text, "label": spans})
    assert entities(read(records)) == [f"{name}/X" for name in NAMES] * 2


def test_offsets_that_fit_no_reading_are_refused(read):
    record = {
        "text": "Then Mira Okafor flew to Porto and Lisbon",
        "label": [[7, 19, "X"], [27, 33, "X"], [37, 39, "X"]],
    }
    with pytest.raises(InputError, match=r"line 1: many spans cut words apart.*7 to 19"):
        read([record])


def test_particles_are_no_sign_of_inclusive_ends(read, entities):
    assert (
        entities(read([{"text": "서울에 민수가 왔다", "label": [[0, 2, "X"], [4, 6, "X"]]}] * 3))
        == ["서울/X", "민수/X"] * 3
    )


def test_quotes_show_inclusive_ends_in_a_script_without_spaces(read, entities):
    assert entities(read([{"text": "我住在北京市里", "label": {"X": {"北京": [[3, 4]]}}}])) == ["北 京/X"]


def spanned(text, *bounds):
    return {"text": text, "label": [[start, end, "X"] for start, end in bounds]}


def test_a_slip_does_not_shift_the_other_spans(read, entities):
    records = [spanned("Ivos Haus in Porto steht", (0, 3), (13, 18)), spanned("Mira kam", (0, 4))]
    assert entities(read(records)) == ["Ivo/X", "Porto/X", "Mira/X"]
    assert entities(read([spanned("我用iPhone，在北京，好", (2, 7), (10, 12))])) == ["i P h o n/X", "北 京/X"]


def test_a_browser_and_a_program_may_have_counted_different_texts(read, entities):
    records = [spanned("😀 with Mira", (8, 12)), spanned("😀 near Porto", (8, 13)), spanned("😀 and Ivo", (6, 9))]
    assert entities(read(records)) == ["Mira/X", "Porto/X", "Ivo/X"]


def test_two_conventions_that_fit_equally_are_refused(read, entities):
    records = [spanned("😀😀 Ivo Ana left", (9, 12))]
    with pytest.raises(InputError, match=r"line 1: .*two ways.*`offsets='bytes'`"):
        read(records)
    assert entities(read(records, offsets="bytes")) == ["Ivo/X"]


@pytest.mark.parametrize(
    ("offsets", "found"), [("characters", "京 市"), ("UTF-16", "北 京"), ("utf-16,inclusive", "北 京 市")]
)
def test_the_user_says_what_nothing_shows(read, entities, offsets, found):
    assert entities(read([spanned("😀在北京市里", (3, 5))], offsets=offsets)) == [f"{found}/X"]


def test_the_user_says_where_token_spans_end(read, entities):
    records = [{"tokens": ["Mira", "Okafor", "left"], "spans": [[0, 1, "X"]]}]
    assert (entities(read(records)), entities(read(records, offsets="inclusive"))) == (["Mira/X"], ["Mira Okafor/X"])


@pytest.mark.parametrize("offsets", ["words", "bytes,utf-16", ""])
def test_an_unknown_convention(read, offsets):
    with pytest.raises(InputError, match="at most one word of each group"):
        read([spanned("Ivo", (0, 3))], offsets=offsets)
