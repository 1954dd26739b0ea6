import pytest

from tagger import InputError

SENTENCES = [["Ilse", "Brandt", "left", "home"], ["She", "ran", "off"], ["It", "rained", "on", "Oslo"]] * 4
TAGS = [["B-PER", "I-PER", "O", "O"], ["O", "O", "O"], ["O", "O", "O", "B-LOC"]] * 4
NAMES = ["O", "B-PER", "I-PER", "B-LOC"]


def table(header, row):
    lines = [
        row.format(word=word, tag=tag, number=NAMES.index(tag), document=i // 3, sentence=i % 3)
        for i, sentence in enumerate(zip(SENTENCES, TAGS, strict=True))
        for word, tag in zip(*sentence, strict=True)
    ]
    return "\n".join([*header, *lines])


@pytest.mark.parametrize("header", [["gold_label,gold_token,doc_idx,sent_idx"], ["y,x,story,part"], []])
@pytest.mark.parametrize("tag", ["{tag}", "{number}"])
def test_sentence_numbers_may_start_again_in_each_document(read, header, tag):
    corpus = read(table(header, tag + ",{word},{document},{sentence}"), "a.csv", label_names=NAMES)
    assert (corpus.sentences, corpus.tags) == (SENTENCES, TAGS)


def test_the_user_names_the_delimiter_and_the_header(read):
    text = table(["Made in May:by Ana:B-X", "W:T:S"], "{word}:{tag}:{document}{sentence}")
    corpus = read(text, "a.dat", delimiter=":", header=2)
    assert (corpus.sentences, corpus.tags, corpus.column) == (SENTENCES, TAGS, "T")
    assert read("word tag\nMira x\n", header="none").sentences == [["word", "Mira"]]


def test_an_empty_token_is_kept_where_something_else_ends_sentences(read):
    assert read("a,O\n,O\nb,B-X\n,O\n\nc,O\n", "a.csv").sentences == [["a", "", "b", ""], ["c"]]
    assert read("sent_id,word,tag\n1,a,O\n1,,O\n1,b,B-X\n", "a.csv").sentences == [["a", "", "b"]]
    assert read("a,B-X\n,I-X\n,O\nb,O\n", "a.csv").sentences == [["a", ""], ["b"]]


def test_two_kinds_of_sentence_ends_are_refused(read):
    sentences = [f"Ann{letter},B-PER\nran{letter},O\n,O\n" for letter in "abcdefghij"]
    with pytest.raises(InputError, match="both blank rows and rows with an empty token"):
        read("word,tag\n" + "".join(sentences[:5]) + "\n" + "".join(sentences[5:]), "a.csv")


def test_label_names_without_integers_to_name_are_refused(read):
    with pytest.raises(InputError, match="label_names"):
        read(table(["word,tag"], "{word},{tag}"), "a.csv", label_names="O,B-DRUG")
