import random
import re
import textwrap
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from tagger.choices import Lines, TokenisationKind
from tagger.data.strings import Strings
from tagger.runtime.errors import InputError
from tagger.text import Tokenisation, split_rows, split_stream, split_text, split_texts
from tagger.text.sentence_splitter import LONGEST_SENTENCE
from tagger.text.spacy_rules import affix_rules


class Pairs:
    """A segmenter for which it matters where a sentence starts."""

    def word_starts(self, characters):
        return np.concatenate([np.arange(length) % 2 == 0 for length in np.diff(characters.offsets)])


INVISIBLE = re.compile("[\u00ad\u034f\u061c\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufeff]")
KINDS = list(map(str, TokenisationKind))
WORDS, ADDRESSES = Tokenisation(), Tokenisation(whole_addresses=True)
FRAGMENTS = [
    *[
        "Mira",
        "flew",
        "to",
        "Fig.",
        "3.5",
        "don't",
        "é",
        "e\u0301",
        "한국",
        "東京",
        "😀",
        "👩\u200d🔬",
        "http://a.io/b",
    ],
    *[".", "!", "。", ",", '"', "”", "(", ")", "-", "\u0301", "\ufeff", "\0"],
    *["\u200b", "\u00ad", "\u200c", "ب", "[3]", "<b>", "--", "://", "d'", "|", '="', "\\n", "\x1b[0m"],
    *["12 Mill Lane\n", "\nLeeds", "LS6 2QT"],
    *[" ", " ", " ", "  ", "\t", "\u00a0", "\u3000", "\x85", "\u2028", "\n", "\n", "\r", "\r\n", "\n\n", "\f"],
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.characters(codec="utf-8"), max_size=40).map("".join)
OWN_TOKENS = [
    Tokenisation(lexicon="東京\nflew to", space="_"),
    Tokenisation(abbreviations="to.", elisions="d'", punctuation="ب", stops="ب"),
    ADDRESSES,
    Tokenisation(unspaced=True, space_tokens=True, segmenter=Pairs()),
]
tokenisations = st.sampled_from([*map(Tokenisation, KINDS), *OWN_TOKENS])
PROSE = [
    "Mira Novak, who chairs the board of Acme Corp. in Lisbon, flew to Porto on Monday with Dr. Anna Lee.",
    "The talks there went on for three days and ended without any agreement on the price of the ships.",
    "Nobody was surprised.",
    "A second round will be held in New York before the end of the year, according to Fig. 3 of the plan.",
]


def tokens(text, tokenisation=WORDS):
    return split_text(text, tokenisation).sentences.tokens.to_list()


def sentences(text, tokenisation=WORDS, lines="auto"):
    passage = split_text(text, tokenisation, lines)
    offsets = passage.sentences.offsets
    return [" ".join(text.split()) for text in passage.texts(offsets[:-1], offsets[1:]).to_list()]


def letters(text):
    return "".join(INVISIBLE.sub("", text).split())


def contents(passages):
    starts, ends = [x for p in passages for x in p.starts.tolist()], [x for p in passages for x in p.ends.tolist()]
    return [sentence for passage in passages for sentence in passage.sentences], starts, ends


@given(texts, tokenisations, st.sampled_from(list(Lines)))
def test_tokens_are_slices_that_cover_all_but_whitespace(text, tokenisation, lines):
    passage = split_text(text, tokenisation, lines)
    written = passage.written.to_list()
    assert [text[start:end] for start, end in zip(passage.starts, passage.ends, strict=True)] == written
    assert letters("".join(written)) == letters(text) == letters("".join(passage.words.tokens.to_list()))
    assert all(written) and all(passage.sentences)


@given(
    st.lists(texts, min_size=1, max_size=4),
    tokenisations,
    st.sampled_from(list(Lines)),
    st.randoms(use_true_random=True),
)
def test_a_stream_gives_the_same_wherever_it_is_cut(parts, tokenisation, lines, random):
    text = "".join(part * random.choice([1, 400]) for part in parts)
    cuts = sorted(random.randint(0, len(text)) for _ in range(30))
    pieces = [text[start:end] for start, end in pairwise([0, *cuts, None])]
    whole = split_text(text, tokenisation, lines)
    assert contents(list(split_stream(pieces, tokenisation, "a", lines))) == contents([whole])


@given(
    st.lists(texts | st.none(), max_size=6),
    tokenisations,
    st.sampled_from(list(Lines)),
    st.sampled_from([7, 60, 10_000]),
    st.sampled_from(["list", "Strings", "Arrow", "chunks"]),
)
def test_each_of_many_texts_is_cut_as_it_is_alone(many, tokenisation, lines, size, form):
    alone = [split_text(text or "", tokenisation, lines) for text in many]
    rows = [5 + row for row, passage in enumerate(alone) for _ in range(len(passage.sentences))]
    array = pa.array(["left out", *many], pa.string())[1:]
    held = {"list": many, "Arrow": array, "chunks": pa.chunked_array([array[:2], array[2:]])}
    held["Strings"] = Strings.from_list(text or "" for text in reversed(many)).take(slice(None, None, -1))
    batched = list(split_rows(held[form], 5, tokenisation, "a", lines, size))
    for passages in batched, [split_texts(held[form], tokenisation, lines, first_row=5)]:
        assert contents(passages) == contents(alone)
        assert [row for passage in passages for row in passage.rows] == rows
        assert [row for passage in passages for row in passage.sentences.documents] == rows


def test_a_bad_text_among_many_is_named():
    with pytest.raises(InputError, match="text 1 as a str, not int"):
        split_texts(["a", 3], WORDS)
    with pytest.raises(InputError, match="text 1 holds half"):
        split_texts(["a", "\ud800"], WORDS)
    for size in 2, 100:
        with pytest.raises(InputError, match="text 8 is not valid UTF-8"):
            list(split_rows(Strings.from_packed(b"abcd\xf0", np.array([0, 1, 5])), 7, WORDS, "a", "auto", size))


@pytest.mark.parametrize(
    "filler", ["word ", "x", "?", " ", "\n", "a,", "A line of some words\n", "é.", "\u0301", "\u00ad"]
)
def test_a_stream_holds_back_a_bounded_amount(filler):
    text = "Go " + filler * (6_000_000 if len(filler) == 1 else 100_000) + " on"
    pieces = iter([text[at : at + 100_001] for at in range(0, len(text), 100_001)])
    stream = split_stream(pieces, WORDS, "a")
    first = next(stream)
    assert next(pieces, None) is not None or filler == "\u0301"
    assert first.starts[0] == 0


def test_a_sentence_a_line_is_answered_before_the_next_line_is_read():
    pieces = iter(["One. Two\nThr", "ee\n", "Four"])
    stream = split_stream(pieces, WORDS, "a", "sentences")
    assert next(stream).sentences == [["One", ".", "Two"]]
    assert next(stream).sentences == [["Three"]]
    assert list(pieces) == ["Four"]


@pytest.mark.parametrize("lang", ["en", "de", "es", "it", "uk"])
def test_words_are_those_of_spacy(lang, root):
    from importlib import import_module

    text = " ".join(import_module(f"spacy.lang.{lang}.examples").sentences)
    if lang == "en":
        text += " " + (root / "corpora/news.txt").read_text(encoding="utf-8")
        text += " I can't, cannot (won't) pay $3.50/kg for 10km of well-known C++ at https://a.org/b?c=1, 5pm. :-)"
    assert tokens(text, Tokenisation(lang=lang)) == [token.text for token in spacy.blank(lang)(" ".join(text.split()))]


@pytest.mark.parametrize(
    ("tokenisation", "text", "expected"),
    [
        (Tokenisation("punctuation"), "5-HT2 (0.3 mg/kg)", "5|-|HT2|(|0|.|3|mg|/|kg|)"),
        (Tokenisation("characters"), "서울\u3000 에 가", "서|울| |에| |가"),
        (Tokenisation("characters-no-spaces"), "서울 에", "서|울|에"),
        (Tokenisation(whole_hyphens=True), "a well-known (co-op)", "a|well-known|(|co-op|)"),
        (Tokenisation(lang="xx", whole_ordinals=True), "od 2004. godine", "od|2004.|godine"),
        (Tokenisation(lang="ko"), "협회(KFA)가 1,187명의 30%를", "협회|(|KFA|)|가|1,187명의|30|%|를"),
        (Tokenisation(lang="zh"), "我在IBM工作。", "我|在|IBM|工|作|。"),
        (Tokenisation(lang="ja", lexicon="東京\n東京都\n行く"), "東京都に行く、東京", "東京都|に|行く|、|東京"),
        (Tokenisation(lang="th", lexicon="ไป\nกรุงเทพ"), "ไปกรุงเทพ", "ไป|กรุงเทพ"),
        (Tokenisation(lang="vi", lexicon="Hà Nội"), "ở Hà Nội.", "ở|Hà Nội|."),
        (WORDS, "What?! ***", "What|?!|***"),
    ],
)
def test_each_tokenisation(tokenisation, text, expected):
    assert tokens(text, tokenisation) == expected.split("|")


@pytest.mark.parametrize("tokenisation", [*map(Tokenisation, KINDS), Tokenisation(lang="de")])
def test_decomposed_text_and_curly_quotes_are_cut_alike(tokenisation):
    text = "\"José's café isn't in 서울 (가.)\" Ü. said É. Zola, z.B. für's naïve-öl. 'Là' ends."
    expected = split_text(text, tokenisation).sentences.to_lists()
    curly = text.replace("'", "’").replace('"', "“", 1).replace('"', "”")
    found = split_text(unicodedata.normalize("NFD", curly), tokenisation).sentences
    straight = str.maketrans("’“”", '\'""')
    assert [[unicodedata.normalize("NFC", word).translate(straight) for word in row] for row in found] == expected


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "expected",
    [
        ["See Fig. 3 and Fig. A for Dr. Lee's 0.5 mg, e.g. Table 2.", "It works."],
        ["J. K. Smith et al. (2001) grew E. coli in the U.S. Army.", "No. 5 did not."],
        ["He joined Acme Inc.", "The firm grew."],
        ['"Why?" she asked.', '"Go!"', "(He went.)", "Good."],
        ["Wait... what?", "i see.", "ok"],
        ["Smt. Rao lives at 4 Elm Road, Apt. 12.", "She paid Rs. 900."],
        ["1. Open it.", "2. Close it in 2020.", "Done."],
    ],
)
def test_sentence_ends_are_the_same_for_every_kind(expected, kind):
    assert sentences(" ".join(expected), Tokenisation(kind)) == expected


def test_a_full_stop_needs_no_space_in_chinese():
    assert sentences("他说：“好。”我走了！再见", Tokenisation("characters")) == ["他说：“好。”", "我走了！", "再见"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("width", [24, 40, 72, 100])
def test_wrapped_paragraphs_need_no_flag(width, line_end):
    text = "Talks in Porto\n\n" + textwrap.fill(" ".join(PROSE), width) + "\n"
    assert sentences(text.replace("\n", line_end)) == ["Talks in Porto", *PROSE]


@pytest.mark.parametrize(
    "expected",
    [
        PROSE,
        ["Talks in Porto", *PROSE],
        [sentence.rstrip(".").lower() for sentence in PROSE],
        ["Mira Novak", "John Smith", "Anna Lee"],
        ["apples", "pears", "plums"],
    ],
)
def test_a_sentence_a_line_needs_no_flag(expected):
    assert sentences("\n".join(expected)) == expected


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \n\t"])
@pytest.mark.parametrize(
    ("before", "address", "after"),
    [
        (["Mira Novak"], ["12 Mill Lane", "Barton", "Leeds LS6 2QT", "United Kingdom"], ["Tel: 020 7946 0123"]),
        (["Acme"], ["Suite 5", "90 Oak St.", "Dayton, OH 45402"], ["937-555-0142"]),
        ([], ["Lindenweg 14", "50667 Köln"], ["E-mail: mira@example.com"]),
        ([], ["7 Quay Road", "Galway"], ["Any questions?"]),
        (["Invoice 2041"], ["12 Mill Lane", "Leeds LS6 2QT"], []),
        ([], ["Unit 4", "12 Mill Lane", "Leeds LS6 2QT"], []),
    ],
)
def test_the_lines_of_an_address_are_one_sentence(before, address, after, line_end):
    text = line_end.join(before + address + after)
    assert sentences(text, ADDRESSES) == [*before, " ".join(address), *after]
    assert sentences(text, ADDRESSES, "sentences") == before + address + after


@pytest.mark.parametrize(
    "lines",
    [
        ["Leeds 12 8 3 1 27", "Barton Rovers 12 7 2 3 23"],
        ["Room 4", "Mira Novak", "John Smith"],
        ["Invoice 12", "Total: 45402"],
        ["12 May 2020", "Leeds 2021"],
    ],
)
def test_other_lines_with_figures_stay_apart(lines):
    assert sentences("\n".join(lines), ADDRESSES) == lines


def test_the_meaning_of_a_line_break_can_be_forced():
    text = "One. Two\nThree and some more\n \nFour"
    assert sentences(text, lines="sentences") == ["One. Two", "Three and some more", "Four"]
    assert sentences(text, lines="wrapped") == ["One.", "Two Three and some more", "Four"]


def test_endless_text_is_cut_at_whitespace_if_there_is_any():
    spaced = split_text("(ab) " * 1000, WORDS).sentences
    assert [len(sentence) for sentence in spaced] == [999, 999, 999, 3]
    unspaced = split_text("가" * 2500, Tokenisation("characters")).sentences
    assert [len(sentence) for sentence in unspaced] == [LONGEST_SENTENCE, LONGEST_SENTENCE, 500]


def test_threads_and_a_full_cache_change_nothing(monkeypatch):
    from tagger.text.spacy_rules import spacy_rules_for

    many = [" ".join(f"a{chr(0x2600 + i)}{chr(0x2600 + j)}b." for j in range(40)) for i in range(16)]
    expected = list(map(tokens, many))
    cache = spacy_rules_for(WORDS)._cache
    cache.clear()
    monkeypatch.setattr("tagger.text.scanning.MOST_SHAPES", cache.count + 50)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tokens, many)) == expected
    monkeypatch.undo()
    cache.clear()


@pytest.mark.parametrize("text", ["", " \r\n\n"])
def test_empty_text_has_no_sentences(text):
    assert [split_text(text, Tokenisation(kind)).sentences for kind in KINDS] == [[]] * len(KINDS)
    assert not list(split_stream([text], WORDS, "a"))


@pytest.mark.parametrize(("text", "message"), [(["a"], "model.predict"), (b"a", "bytes"), ("a\ud800", "offset 1")])
def test_what_is_not_text_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        split_text(text, WORDS)


@pytest.mark.parametrize("lang", ["en", "de", "hu"])
def test_affix_rules_split_any_chunk_as_spacy_does(lang):
    tokenizer = spacy.blank(lang).tokenizer
    rules = affix_rules(spacy.util.get_lang_class(lang).Defaults, lang)
    rules.special_cases = {chunk: rules.special_cases[chunk] for chunk in tokenizer.rules}
    draw = random.Random(0)
    special_cases = [chunk for chunk in rules.special_cases if chunk.split() == [chunk]]
    others = [*".,:;()\"'-/$%!?*_<>=…°", "5", "km", "a", "B", "'s", "...", "--", "Word", "x.org"]
    narrowed = rules.narrowed("".join({*"".join(special_cases + others)}))
    for _ in range(2000):
        parts = [draw.choice(draw.choice([special_cases, others, others])) for _ in range(draw.randint(1, 5))]
        chunk = "".join(parts)
        assert rules.split(chunk) == narrowed.split(chunk) == [token.text for token in tokenizer(chunk)]


@pytest.mark.parametrize(
    ("chunk", "expected"),
    [("$40.37m.", "$ 40.37 m ."), ("10g.", "10 g ."), ("$5K.", "$ 5K ."), ("3D.", "3D ."), ("5p.m.", "5 p.m.")],
)
def test_a_letter_after_a_number_is_no_initial(chunk, expected):
    assert split_text(f"It was {chunk} Then we left.", WORDS).sentences[0] == ["It", "was", *expected.split()]


@pytest.mark.parametrize("chunk", ["NATO-a", "HDZ-u"])
def test_an_ending_after_a_hyphen_is_no_initial(chunk):
    sentences = split_text(
        f"Član je {chunk}. Onda Hans-J. Novak", Tokenisation(lang="hr", whole_hyphens=True)
    ).sentences
    assert sentences == [["Član", "je", chunk, "."], ["Onda", "Hans-J.", "Novak"]]
