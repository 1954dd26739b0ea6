import csv
import io
import json
import pickle

import pyarrow.parquet as pq
import pytest

import tagger
from tagger.jobs import tagging
from tagger.values import mentions
from tagger.values.names import merge_names

EN_NER = tagger.load("en-ner")
LETTER = "Ms. Novak paid EUR 4,300 on 04/05/2024. MIRA NOVAK left Acme Corp. last week.\n\n"
ENDING = "Mira Novak of Acme Corporation got 3.25% on 25/03/2024.\n"


def values(text, **options):
    return {entity.text: entity.value for entity in EN_NER.tag(text, **options).entities}


def rows(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


@pytest.mark.parametrize(
    ("label", "names", "merged"),
    [
        ("PER", "Novak|MIRA NOVAK|Mira Novak|Novak, Mira|M. Novak|Dr. Novak|Mira's", "|".join(["Mira Novak"] * 7)),
        ("PER", "Mira Novak|Ivo Novak|Novak|Ivo|N. Novak", "Mira Novak|Ivo Novak||Ivo Novak|N. Novak"),
        ("PER", "Tom Lee|Tom Lee, Jr.|Jose Diaz|José Díaz", "Tom Lee|Tom Lee, Jr.|José Díaz|José Díaz"),
        ("ORG", "Acme|ACME CORPORATION|Acme Corp.|Acme Corporation", "|".join(["Acme Corporation"] * 4)),
        ("ORG", "Acme|Acme Ltd|Acme, Inc.|Acme Europe", "|Acme Ltd|Acme, Inc.|Acme Europe"),
        ("ORG", "B.o.E.|BOE|Bank of England", "|".join(["Bank of England"] * 3)),
        ("LOC", "York|New York|NEW YORK", "York|New York|New York"),
        ("SKILL", "C|C++|c++", "C|C++|C++"),
    ],
)
def test_names_get_their_fullest_form(label, names, merged):
    assert merge_names(names.split("|"), label, {}) == merged.split("|")


def test_an_acronym_is_the_name_that_it_was_defined_for():
    names = ["World Health Organization", "Welsh Housing Office", "WHO", "Acme"]
    rules = {"ORG": {"terms": names}}
    assert (
        values('The Welsh Housing Office met the World Health Organization (the "WHO").', rules=rules)["WHO"]
        == names[0]
    )
    assert values("The Welsh Housing Office, the World Health Organization and WHO.", rules=rules)["WHO"] is None
    assert values("The Welsh Housing Office (Acme) met.", rules=rules)["Acme"] == "Acme"


def test_a_man_and_a_woman_are_not_merged():
    assert values("Mira Novak came. Mr. Novak and Mrs Novak left.")["Novak"] is None


def test_the_order_of_day_and_month_follows_the_document_or_the_option():
    assert values("Paid on 04/05/2024.") == {"04/05/2024": None}
    assert values("Paid on 04/05/2024 and 03/25/2024.")["04/05/2024"] == "2024-04-05"
    assert values("Paid on 04/05/2024, 03/25/2024 and 25/03/2024.")["04/05/2024"] is None
    given = values("Paid on 04/05/2024 and 03/25/2024.", day_first=True)
    assert given == {"04/05/2024": "2024-05-04", "03/25/2024": "2024-03-25"}
    with pytest.raises(tagger.InputError, match="is True, False or None, not 'no'"):
        EN_NER.tag("Paid on 04/05/2024.", day_first="no")


def test_each_text_has_its_own_values_and_an_entity_has_seven_fields():
    documents = EN_NER.tag([LETTER, None, LETTER + ENDING])
    assert [entity.value for entity in documents[0].entities[:3]] == ["MIRA NOVAK", 4300, None]
    assert [entity.value for entity in documents[2].entities[:3]] == ["Mira Novak", 4300, "2024-05-04"]
    entity = pickle.loads(pickle.dumps(documents[2])).entities[1]
    assert (len(entity), entity.currency, pickle.loads(pickle.dumps(entity)).value) == (7, "EUR", 4300)
    frame = documents.to_pandas()
    assert frame[frame.currency == "EUR"].number.sum() == 8600


def test_polars_gets_the_same_table():
    documents = EN_NER.tag([LETTER, ENDING])
    assert documents.to_polars().to_dicts() == documents.to_arrow().to_pylist()


@pytest.mark.parametrize("section_bits", [24, 9])
@pytest.mark.parametrize("piece_size", [100, 700, 1 << 18])
def test_values_do_not_depend_on_the_batches(cli, tmp_path, monkeypatch, piece_size, section_bits):
    monkeypatch.setattr(tagging, "PIECE_SIZE", piece_size)
    monkeypatch.setattr(mentions, "_SECTION_BITS", section_bits)
    texts = [LETTER * 12 + "Nothing is here.\n\n" * 20 + ENDING, LETTER, "", ENDING + LETTER * 5]
    (table := tmp_path / "texts.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    files = [tmp_path / f"{number}.txt" for number in range(len(texts))]
    for path, text in zip(files, texts, strict=True):
        path.write_text(text)
    expected = [entity.value for text in texts for entity in EN_NER.tag(text).entities]
    assert (expected[2] == "2024-05-04") == (section_bits == 24)
    for sources in [table], files:
        lines = cli("tag", "en-ner", *sources, "--format", "jsonl").out.splitlines()
        assert [entity["value"] for line in lines for entity in json.loads(line)["entities"]] == expected


def test_every_output_with_columns_has_the_values(cli, tmp_path):
    (notes := tmp_path / "notes.txt").write_text(LETTER)
    for format in "csv", "counts":
        found = rows(cli("tag", "en-ner", notes, "--format", format, "--month-first").out)
        assert [(row["value"], row["currency"]) for row in found[1:3]] == [("4300", "EUR"), ("2024-04-05", "")]
    cli("tag", "en-ner", notes, "-o", tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").drop(["source", "row"]) == EN_NER.tag([LETTER]).to_arrow().drop(
        ["row"]
    )


def test_the_table_of_names_covers_all_inputs_and_opens_the_page(cli, tmp_path):
    (tmp_path / "a.txt").write_text(LETTER + ENDING)
    (tmp_path / "b.txt").write_text("Mira Novak works for Acme Corp. in Porto. Ivo Novak does not, said Novak.")
    assert [[*row.values()] for row in rows(cli("tag", "en-ner", tmp_path, "--format", "names").out)] == [
        ["Mira Novak", "PER", "Mira Novak; Novak; MIRA NOVAK", "4", "2"],
        ["Acme Corporation", "ORG", "Acme Corp.; Acme Corporation", "3", "2"],
        ["Porto", "LOC", "Porto", "1", "1"],
        ["Ivo Novak", "PER", "Ivo Novak", "1", "1"],
        ["Novak", "PER", "Novak", "1", "1"],
    ]
    page = cli("tag", "en-ner", tmp_path, "--format", "html").out
    assert 0 < page.index("<td>Acme Corporation</td>") < page.index("<h2>")
