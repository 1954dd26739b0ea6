import pytest

from tagger import InputError


def test_notes_after_the_tags_of_some_rows(read):
    corpus = read("1\tIvo\tB-PER\t-\tana\n2\tleft\tO\n3\t.\tB-O\t-\tana\n\n" * 3)
    assert corpus.tags == [["B-PER", "O", "O"]] * 3


def test_an_inner_layer_that_most_rows_leave_out(read):
    assert read("Bank B-ORG\nof I-ORG\nPorto I-ORG B-LOC\nfell O\n").with_layer(3).tags == [["O", "O", "B-LOC", "O"]]


@pytest.mark.parametrize(
    "text",
    [
        "Ivo NNP B-NP B-PER\nleft VBD B-VP O\nPorto NNP B-NP\nnow RB B-ADVP\nand CC O O\nran VBD B-VP O\n",
        "Ivo B-PER\nleft O\nMira B-PER Okafor\nran O\n",
        "Ivo B-PER\nleft O\nJackie O B-PER\nran O\n",
        "Ivo B-PER\nleft O ran O\nnow O\n",
        "Ivo NNP B-PER\nleft VBD O\nNew York NNP B-LOC\nnow RB O\n",
    ],
)
def test_a_slip_is_not_evened_out(read, text):
    with pytest.raises(InputError, match=r"column.s. where most rows have"):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        '<doc id="1">\n<s>\nIvo\tB-PER\nleft\tO\n</s>\n<s>\nBo\tB-PER\nran\tO\n</s>\n</doc>\n',
        "Ivo\tB-PER\nleft\tO\nEOS\nBo\tB-PER\nran\tO\nEOS\n",
        "Ivo PERSON\nleft OTHER\n\nBo OTHER\nran OTHER\n",
    ],
)
def test_other_marks_between_sentences_and_other_words_for_o(read, text):
    corpus = read(text)
    assert (corpus.sentences, corpus.tags[0][1]) == ([["Ivo", "left"], ["Bo", "ran"]], "O")


@pytest.mark.parametrize("stop", "।۔።！։")
@pytest.mark.parametrize(("count", "end"), [(2, ""), (900, "\n")])
def test_the_full_stops_of_other_scripts(read, stop, count, end):
    assert len(read(f"Ivo B-PER\nleft O\n{stop} O\n" * count + end)) == count


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("Ivo noun B-PER\nleft verb past O\nnow adverb O\n", "-1"),
        ("Ivo\tnoun\tB-PER\nleft\tverb\tpast\tO\nnow\tadverb\tO\n", "-1"),
        ("Ivo B-PER Q17\nleft O\nnow O\n", "2"),
        ("Ivo\tB-PER\nleft\tO\tcheck\nnow\tO\n", "2"),
    ],
)
def test_rows_that_may_be_slips_need_their_tag_column(read, text, column):
    with pytest.raises(InputError, match=f"where most rows have .*`tag_column='{column}'`"):
        read(text)
    corpus = read(text, tag_column=column)
    assert (corpus.sentences, corpus.tags) == ([["Ivo", "left", "now"]], [["B-PER", "O", "O"]])


@pytest.mark.parametrize("others", [3, 3000])
def test_the_size_of_a_file_does_not_change_how_its_rows_are_read(read, others):
    corpus = read("Ivo\tB-PER\tQ1\nBo\tB-PER\tQ2\n\n" + "left\tO\n\n" * others)
    assert corpus.tags[0] == ["B-PER", "B-PER"]
    with pytest.raises(InputError, match=r"line 1: .* put tabs"):
        read("New York NNP B-LOC\nSan Juan NNP B-LOC\n\n" * 2 + "left VBD O\nnow RB O\n\n" * others)
