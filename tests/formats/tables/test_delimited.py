import csv
import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagger import InputError
from tagger.data.strings import Strings
from tagger.formats.base.editor import FieldKind
from tagger.formats.base.edits import Edits
from tagger.formats.base.source import ReadOptions, Source
from tagger.formats.tables import rows as rows_module
from tagger.formats.tables.editor import DelimitedEditor
from tagger.formats.tables.rows import Dialect, stream_cells
from tagger.formats.tables.table import read_delimited

CELL = st.text('ab1 ,;|"\n\r\t=é§')
TABLES = st.lists(st.lists(CELL, min_size=1, max_size=4), max_size=8)
DELIMITERS = st.sampled_from(",;\t|§ ")
QUOTINGS = st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])


def written(rows, delimiter=",", quoting=csv.QUOTE_MINIMAL):
    csv.writer(file := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows(rows)
    return file.getvalue()


def batches(text, delimiter, size):
    data = text.encode()
    return list(stream_cells((data[at : at + size] for at in range(0, len(data), size)), Dialect(delimiter), "a"))


def all_rows(batches):
    return [row for batch in batches for row in batch.to_list(np.arange(len(batch.lines)))]


def source_of(text, **options):
    return Source("a.csv", Path("a.csv"), io.BufferedReader(io.BytesIO(text.encode())), ReadOptions(**options))


@given(TABLES, DELIMITERS, QUOTINGS, st.integers(1, 60))
def test_cells_are_those_that_the_csv_module_wrote(rows, delimiter, quoting, size):
    assert [row.cells for row in all_rows(batches(written(rows, delimiter, quoting), delimiter, size))] == rows


@given(st.text('a,"\n\r').filter(lambda text: "\r\r\n" not in text), st.integers(1, 20))
def test_any_text_that_the_csv_module_reads_gives_the_same_rows_on_the_same_lines(text, size):
    found = batches(text, ",", size)
    assert b"".join(batch.written.data.tobytes() for batch in found) == text.encode()
    reader = csv.reader(io.StringIO(text, newline=""), strict=True)
    expected = []
    line = 1
    try:
        for cells in reader:
            expected.append((line, cells or [""]))
            line = reader.line_num + 1
    except csv.Error:
        assert all_rows(found)[: len(expected)] == expected
    else:
        assert all_rows(found) == expected


@given(st.text('a ,"\n\r'), st.integers(1, 9))
def test_it_does_not_matter_where_the_pieces_end(text, size):
    assert all_rows(batches(text, ",", size)) == all_rows(batches(text, ",", 1000))


@given(st.lists(st.tuples(CELL, CELL), min_size=1), st.sampled_from(",;\t|"), QUOTINGS, st.booleans())
def test_the_delimiter_and_the_header_are_found(rows, delimiter, quoting, has_title):
    rows = [[str(number), *cells] for number, cells in enumerate(rows)]
    above = [["Answers, May"], []] * has_title
    text = written([*above, ["id", "first note", "How was it, all in all?"], *rows], delimiter, quoting)
    table = read_delimited([text], "a", ReadOptions())
    assert (table.dialect, table.header.line) == (Dialect(delimiter), len(above) + 1)
    assert [row.cells for row in table.sample] == rows


@pytest.mark.parametrize(
    ("text", "delimiter", "line"),
    [
        ("first_name,last_name,q1_score\nHope,Baker,1\nGrace,Young,2\n", ",", 1),
        ("Staff list\nFirst name,Surname\nHope,Baker\nGrace,Young\n", ",", 2),
        ("Exported,2024-05-01\nBy,Ana Lee\nWho,Town,Age\nHope,Oslo,31\nGrace,Rome,42\n", ",", 3),
        ("Name,Please describe the problem in your own words.\nHope Baker,It broke.\n", ",", 1),
        ("Timestamp,What is your full name (as in your passport)?\n2024-01-02 10:00,Hope Baker\n", ",", 1),
        ("Vorname;Nachname;Betrag\nHope;Baker;1,5\nGrace;Young;2,25\n", ";", 1),
        ("Customers, May\nKunde;Betrag\nHope;1,5\nGrace;2,5\n", ";", 2),
        ("Name,2023,2024\nNorth,5,7\nSouth,6,8\n", ",", 1),
        ("Kunde,Post\nHope Baker,hope@example.org\nGrace Young,gy@example.org\n", ",", 1),
        (",text\n0,Fine\n1,Good\n", ",", 1),
        ("name, town\nHope Baker, Oslo\nGrace Young, Rome\n", ",", 1),
        ("sep=;\nname;town,state\nHope;Waco,TX\n", ";", 2),
        ("id,name,town\n1,Hope\n2,Grace,Oslo,x\n3\n", ",", 1),
        ("version,code,released,ended\n1.1,Buzz,1996\n1.2,Rex,1996\n", ",", 1),
        ("Vorname,Nachname\nHope,Baker\nGrace,Young\n", ",", 1),
        ("Who did you speak to?,Where?\nHope Baker,Oslo\nGrace Young,Rome\n", ",", 1),
        ("Full legal name of the applicant,Town\nHope Baker,Oslo\nGrace Young,Rome\n", ",", 1),
        ("Report: staff,Made by HR\nfirst_name,last_name\nHope,Baker\nGrace,Young\n", ",", 2),
        ("first_name,last_name,1,2,3,4,5\nHope,Baker,5,6,3,2,1\n", ",", 1),
        ("Hope Baker,unknown\nGrace Young,31\nIvo Petrov,42\n", ",", None),
        ("user_a,hello there my friend\nbob,what a nice day it is\n", ",", None),
        ("When,Tell us about your stay\n2024-01-02,It was a very good stay\n", ",", 1),
        ("When,Please describe your stay.\n2024-01-02,It was good.\n", ",", 1),
        ("Anon,It was a good stay.\nuser1,It was fine by me.\nuser2,It was not.\nBo,It rained a lot.\n", ",", None),
        ("who\nHope Baker\nGrace Young\n", "\0", 1),
        ("name\nBaker,Hope\nYoung,Grace\n", "\0", 1),
        ("Hope,Baker,1\nGrace,Young,2\n", ",", None),
        ("Hope,Baker\nGrace,Young\n", ",", None),
        ("Hope,n/a,2023\nGrace,5,2024\nIvo,6,2024\n", ",", None),
        ("hope_b@example.org,Oslo\ngrace@example.org,Rome\n", ",", None),
        ("Baker, Hope\nYoung, Grace\n", "\0", None),
    ],
)
def test_layouts(text, delimiter, line):
    table = read_delimited([text], "a", ReadOptions())
    assert (table.dialect.delimiter, table.header and table.header.line) == (delimiter, line)


def test_the_user_overrides_the_guesses():
    text = "id,x:y\nHope,a:Baker\nGrace,b:Young\n"
    table = read_delimited(text, "a", ReadOptions(delimiter=":", header=2))
    assert (len(table.titles), table.headings, table.sample) == (1, ["Hope,a", "Baker"], [(3, ["Grace,b", "Young"])])
    assert len(read_delimited([text], "a", ReadOptions(header="none")).sample) == 3
    assert read_delimited(["a\tb,c\n"], "a", ReadOptions(delimiter="tab")).top == [["a", "b,c"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"header": 0}, "counted from 1"),
        ({"header": "yes"}, "counted from 1"),
        ({"header": 2}, "line 2: .* no row of headings"),
        ({"header": 9}, "line 9: .* no row of headings"),
        ({"delimiter": '"'}, "takes a mark"),
        ({"delimiter": ""}, "takes a mark"),
    ],
)
def test_an_option_that_cannot_be_met_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        read_delimited(["a,b\n\n1,2\n"], "a", ReadOptions(**options))


def test_a_quote_that_is_never_closed_is_refused_at_the_limit(monkeypatch):
    monkeypatch.setattr(rows_module, "LONGEST_ROW", 100)
    with pytest.raises(InputError, match=r"line 2: .* never closed"):
        batches('a,b\n1,"x\n' + "2,y\n" * 100, ",", 10)


def replaced(text, old, new, **options):
    editor = DelimitedEditor.of(source_of(text, **options))

    def edited(batch):
        data = batch.texts.data.tobytes()
        bounds = zip(batch.texts.starts, batch.texts.ends, strict=True)
        starts = np.array([at for start, end in bounds if (at := data.find(old.encode(), start, end)) >= 0], int)
        return batch, Edits(starts, starts + len(old.encode()), Strings.from_list([new] * len(starts)))

    source = source_of(text, **options)
    editor.write(map(edited, editor.read(source)), source, output := io.BytesIO())
    return output.getvalue().decode()


@given(TABLES, st.sampled_from(",;\t"), QUOTINGS, st.sampled_from(["a", 'a"']), CELL.map("[{}]".format))
def test_edited_cells_read_back_in_the_csv_module(rows, delimiter, quoting, old, new):
    text = replaced(written(rows, delimiter, quoting), old, new, delimiter=delimiter)
    expected = [[cell.replace(old, new, 1) for cell in row] for row in rows]
    assert list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)) == expected


@given(st.text('ab ,;"\n\r\té'))
def test_every_other_byte_stays(text):
    assert replaced(text, "x", "y") == text
    assert replaced(text, "a", "b").replace("b", "a") == text.replace("b", "a")


def test_a_quote_that_loses_its_partner_opens_no_cell():
    assert replaced('id,name\n1,"Kenji" Morita\n2,"Bo"\n', 'Kenji" Morita', "x") == 'id,name\n1,"""x"\n2,"Bo"\n'


def test_every_cell_is_a_field_under_its_heading():
    text = "Kept by Ana\n\nname,,name\nHope,x,\nname,,name\nIvo,y,z,extra\n"
    [batch] = DelimitedEditor.of(source_of(text)).read(source_of(text))
    names = [batch.names[column] for column in batch.columns]
    shown, key = FieldKind.SHOWN, FieldKind.KEY
    assert list(zip(batch.texts.to_list(), names, batch.kinds, batch.documents, strict=True)) == [
        *[("Kept by Ana", "", shown, -1), ("name", "", key, -1), ("name", "", key, -1)],
        *[("Hope", "name", shown, 0), ("x", "2", shown, 0), ("name", "", key, 1), ("name", "", key, 1)],
        *[("Ivo", "name", shown, 2), ("y", "2", shown, 2), ("z", "name_2", shown, 2), ("extra", "4", shown, 2)],
    ]
