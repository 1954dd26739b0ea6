import csv
import io
import json
from html.parser import HTMLParser

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tagger
from tagger.formats.base import numbers
from tagger.formats.base.format import Tagged
from tagger.formats.base.settling import Unsettled, settled
from tagger.formats.prose.pages import hues
from tagger.formats.registry import writers

FRAGMENTS = ["Mira Novak", "Porto", "New\r\nYork", "flew to", "Jose\u0301", "😀", ".", '"', "\\", "=", "<b>", "&"]
GAPS = [" ", "\r\n", "\n\n", "\u00a0", "\t", "\u2028", "\x1b[2J", "\x9b"]
texts = st.lists(st.sampled_from(FRAGMENTS + GAPS), max_size=25).map("".join).filter(str.strip)


@pytest.fixture(scope="module", params=["words", "characters"])
def model(request, ner):
    if request.param == "words":
        return ner
    return tagger.HMM().fit([list("to Porto."), list("= x")], [[*"OOO", "B-<L>", *["I-<L>"] * 4, "O"], ["B-@", *"OO"]])


def rendered(format, document):
    writer = writers()[format]
    tagged = Tagged(document.passage, document.prediction)
    if writer.add_values and document.prediction.spans is not None:
        [result] = settled([Unsettled.of(writer.render, tagged, None)], writer.add_values)
    else:
        result = writer.render(tagged)
    if writer.write is None:
        return result.decode()
    writer.write(iter([result]), stream := io.BytesIO(), False)
    return stream.getvalue().decode()


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_endtag(self, tag):
        self.tags.append("/" + tag)

    def handle_data(self, data):
        self.text += data if self.tags[-1] not in ("small", "style") else ""


@given(texts)
def test_jsonl_and_the_document_agree_with_the_text(model, text):
    document = model.tag(text)
    rows = [json.loads(line) for line in rendered("jsonl", document).split("\n")[:-1]]
    assert [token for row in rows for token in row["tokens"]] == document.tokens
    assert [tag for row in rows for tag in row["tags"]] == document.tags
    for row, sentence in zip(rows, document.sentences, strict=True):
        assert text[row["start"] : row["end"]] == sentence.text
        assert row["entities"] == [pytest.approx(entity.to_dict(), abs=1e-6) for entity in sentence.entities]
    assert all(text[entity.start : entity.end] == entity.text for entity in document.entities)


@given(texts)
def test_csv_has_every_entity_and_no_formula(model, text):
    document = model.tag(text)
    rows = list(csv.reader(io.StringIO(rendered("csv", document), newline="")))[1:]
    found = [(int(row[1]), int(row[2]), row[3].removeprefix("'"), row[6].removeprefix("'")) for row in rows]
    assert found == [(*entity[:3], sentence.text) for sentence in document.sentences for entity in sentence.entities]
    assert not any(
        cell.lstrip().startswith(tuple("=+-@")) or cell.startswith(tuple("\t\r")) for row in rows for cell in row
    )


@given(texts)
def test_text_stays_text_on_a_page_and_in_a_terminal(model, text):
    document = model.tag(text)
    page = Page(document._repr_html_())
    assert {tag.strip("/") for tag in page.tags} <= {"style", "div", "p", "mark", "small"}
    assert page.tags.count("mark") == len(document.entities)
    assert "".join(page.text.split()) == "".join(text.replace("\x1b", "␛").split())
    shown = rendered("text", document)
    assert shown.count("\n") == len(document.sentences)
    assert not set(shown) & set("\x1b\x9b\r")


@pytest.mark.parametrize("format", ["conll", "conllu"])
def test_column_formats_read_back(format, ner, root, tmp_path):
    document = ner.tag((root / "corpora/news.txt").read_text(encoding="utf-8"))
    path = tmp_path / f"out.{format}"
    path.write_bytes(rendered(format, document).encode())
    corpus = tagger.read(path)
    assert (corpus.sentences, corpus.tags) == (document.passage.sentences, document.prediction.tags)


def test_marginals_and_alternatives(ner):
    document = ner.tag("Mira flew to Porto.", marginals=True, n_best=3)
    row = json.loads(rendered("jsonl", document))
    assert [list(shares) for shares in row["marginals"]] == [ner.labels] * 5
    shares = [list(shares.values()) for shares in row["marginals"]]
    np.testing.assert_allclose(shares, ner.predict_marginals([row["tokens"]])[0], atol=1e-6)
    [best] = ner.predict_n_best([row["tokens"]], 3)
    assert row["n_best"] == [{"tags": tags, "probability": pytest.approx(p, rel=1e-3)} for tags, p in best]
    assert rendered("text", document).count("\n") == 1 + 3 + 5


def test_a_notebook_shows_only_the_start_of_a_long_text(ner):
    assert "and 100 more sentences" in ner.tag("Go home. " * 600)._repr_html_()
    assert "<p" not in ner.tag("")._repr_html_()
    assert ner.tag("").sentences == ner.tag("").entities == []


@given(st.lists(st.integers(0, 2**62)), st.lists(st.floats(0, 1)))
def test_numbers_are_json(whole, shares):
    assert numbers.format_integers(np.array(whole, np.int64)).to_list() == list(map(str, whole))
    spelled = numbers.format_probabilities(np.array(shares)).to_list()
    assert list(map(json.loads, spelled)) == pytest.approx(shares, rel=1e-3, abs=1e-299)


def test_labels_get_colours_far_apart():
    degrees = sorted(hues(["corporation", "creative-work", "group", "location", "person", "product"]).values())
    assert min(after - before for before, after in zip(degrees, [*degrees[1:], degrees[0] + 360], strict=True)) == 60
