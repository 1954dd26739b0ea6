"""Layouts that well-known corpora have."""

import json

import pytest

from tagger import InputError

WORDS, TAGS = ["Mira", "Okafor", "left", "Porto"], ["B-PER", "I-PER", "O", "B-LOC"]


def ontonotes(*brackets, more=""):
    rows = zip(WORDS, ["NNP", "NNP", "VBD", "NNP"], brackets, strict=True)
    return "".join(f"nw/a/00  0 {i} {w:>9} {pos} * - - - Sp#1 {b:>8} {more} -\n" for i, (w, pos, b) in enumerate(rows))


def test_ontonotes_with_a_column_for_each_predicate(read):
    sentences = [ontonotes("(PER*", "*)", "*", "(LOC)", more=more) for more in ("", "(ARG0*) *")]
    corpus = read("#begin document (nw/a/00); part 000\n" + "\n".join(sentences) + "\n#end document\n")
    assert (list(corpus.sentences), corpus.tags) == ([WORDS] * 2, [TAGS] * 2)
    assert corpus.with_layer("pos").tags[0] == ["NNP", "NNP", "VBD", "NNP"]


@pytest.mark.parametrize("brackets", [("(PER*", "*", "*", "(LOC)"), ("*", "*", "*", "*)")])
def test_brackets_that_do_not_pair_up(read, brackets):
    with pytest.raises(InputError, match=r"line 4: .* does not pair up"):
        read(ontonotes(*brackets))


def test_a_language_code_is_dropped_only_as_a_habit(read):
    assert read("".join(f"zh-yue:{w}\t{t}\n" for w, t in zip(WORDS, TAGS, strict=True))).sentences[0] == WORDS
    assert read("re:Invent B-EVENT\nopens O\ntoday O\n").sentences[0][0] == "re:Invent"


def test_two_tags_on_each_word(read):
    corpus = read("Mira|NNP|I-PER Okafor|NNP|I-PER left|VBD|O Porto|NNP|I-LOC\n")
    assert (corpus.sentences[0], corpus.tags[0], corpus.with_layer(2).tags[0][2]) == (WORDS, TAGS, "VBD")
    assert read("1/2/CD cup/NN left/VBN\n").sentences[0] == ["1/2", "cup", "left"]


def test_other_names_for_outside(read):
    assert read("我/o 在/o 北京/ns 。/o\n").tags == [["O", "O", "B-ns", "O"]]
    assert read("Mira PER\nran 0\noff 0\n").tags == [["B-PER", "O", "O"]]
    assert read("哈哈/o 我/r 笑/v 了/u\n").scheme is None
    assert read("a 0\nb 0\nc 1\n", tag_column=2).scheme is None


def test_parts_of_speech_that_look_prefixed(read):
    assert read("mama S-NOM\nmyla V-fin\nramu S-ACC\n").tags == [["S-NOM", "V-fin", "S-ACC"]]


@pytest.mark.parametrize("wrap", [lambda pair: [pair], lambda pair: {"classes": [], "annotations": [pair, None]}])
def test_pairs_of_a_text_and_its_entities(read, wrap):
    pair = [" ".join(WORDS), {"entities": [[0, 11, "PER"], [17, 22, "LOC"]]}]
    assert read(json.dumps(wrap(pair)), "a.json").tags == [TAGS]


def coreference(row):
    sentences = [("Ana", ["(1", "1)", "-", "(2)"]), ("Bo", ["-", "-", "-", "(2)"])] * 6
    blocks = (
        "".join(
            row.format(i=i, word=f"{word}{'s' * n}", speaker=speaker, chain=chains[i]) for i, word in enumerate(WORDS)
        )
        for n, (speaker, chains) in enumerate(sentences)
    )
    return "#begin document (talk); part 000\n" + "\n".join(blocks) + "\n#end document\n"


@pytest.mark.parametrize(
    "row",
    [
        "talk\t0\t{i}\t{word}\t-\t-\t-\t-\t-\t{speaker}\t-\t{chain}\n",
        "talk\t0\t{i}\t{word}\t_\t_\t_\t_\t_\t{speaker}\t_\t_\t{chain}\n",
        "talk 0 {i} {word} - - - - - {speaker} * {chain}\n",
        "talk 0 {i} {word} XX (TOP*) - - - {speaker} * {chain}\n",
        "talk 0 {i} {word} - - - - - - - {chain}\n",
        "{i}\t{word}\t{speaker}\t{chain}\n",
        "{word}\t{chain}\n",
        "{word}\t{speaker}\n",
    ],
)
def test_speakers_and_coreference_chains_are_no_tags(read, row):
    with pytest.raises(InputError, match=r"tag_column|coreference"):
        read(coreference(row))


def test_a_column_with_one_value_a_sentence_may_be_named(read):
    assert read(coreference("{word}\t{speaker}\n"), tag_column=2).tags[1] == ["Bo"] * 4


def test_a_token_without_the_language_code_of_the_others(read):
    with pytest.raises(InputError, match="line 3: 'now' lacks the 'en:'"):
        read("en:Ivo B-PER\nen:left O\nnow O\n")


def test_columns_cut_from_conllu_lose_their_multiword_rows(read):
    corpus = read("1-2\tdu\t_\n1\tde\tADP\n2\tle\tDET\n3\tpain\tNOUN\n3.1\tpain\tNOUN\n\n")
    assert (corpus.sentences, corpus.tags) == ([["de", "le", "pain"]], [["ADP", "DET", "NOUN"]])
