import csv
import datetime
import io

import docx
import openpyxl
import pytest
from openpyxl.styles import Font
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.table import Table

import tagger
from tagger.formats.office import package
from tagger.formats.passages import read_passages
from tagger.runtime import files
from tagger.text import Tokenisation
from tests.office_files import paragraph, relationships, runs, saved, text_box, unzipped, word_file, zipped


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.toml").write_text("""[PER]\nterms = ["Mira Novak", "Ivo O'Hara"]""")


@pytest.fixture
def redact(cli, tmp_path):
    """Return the run and the output, which is None if there is none."""

    def redact(name, data, *options):
        (tmp_path / name).write_bytes(data)
        output = tmp_path / f"out-{name}"
        run = cli("redact", "pii", name, "--rules", "rules.toml", "-o", output, *options)
        return run, output.read_bytes() if output.exists() else None

    return redact


def test_word_is_read_as_a_reader_sees_it(tmp_path):
    tabs = '<w:pPr><w:tabs><w:tab w:val="left"/></w:tabs></w:pPr>'
    changes = f"<w:del>{runs('stayed', tag='delText')}</w:del><w:ins>{runs('left')}</w:ins>"
    body = (
        f"<w:p>{tabs}{runs('Zo', 'ë No')}{text_box('Box')}{runs('vak ')}{changes}{runs('PAGE', tag='instrText')}</w:p>"
    )
    body += f"<w:p/><w:tbl><w:tr><w:tc>{paragraph('One')}</w:tc><w:tc>{paragraph('Two')}</w:tc></w:tr></w:tbl>"
    stories = {name: paragraph(name) for name in ("comments", "endnotes", "footnotes", "footer", "header")}
    (tmp_path / "a.docx").write_bytes(word_file(body, **stories))
    paragraphs = ["Zoë Novak left", "Box", "One", "Two", *reversed(stories)]
    passages = list(read_passages("a.docx", Tokenisation()))
    assert [" ".join(words) for passage in passages for words in passage.sentences] == paragraphs
    text = "\n\n".join(paragraphs)
    assert [
        text[start:end] for each in passages for start, end in zip(each.starts, each.ends, strict=True)
    ] == text.split()


ENTITY = '<!DOCTYPE document [<!ENTITY a SYSTEM "rules.toml">]><document><p><t>&a;</t></p></document>'


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not a whole zip"),
        (word_file("")[:-30], "not a whole zip"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "encrypted"),
        (zipped({"a.txt": "a"}), "holds no document"),
        (word_file("<w:p>"), "not valid XML"),
        (word_file("", parts={"word/document.xml": ENTITY}), "DOCTYPE"),
        (word_file(" " * (2 << 20)), "unpacks to more than"),
        (word_file("<w:p/>" * 1000), "XML tags"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_and_the_others_go_on(cli, tmp_path, monkeypatch, data, message):
    monkeypatch.setattr(files, "MOST_UNPACKED_BYTES", 1 << 20)
    monkeypatch.setattr(package, "MOST_TAGS", 1000)
    (tmp_path / "a.docx").write_bytes(data)
    (tmp_path / "b.docx").write_bytes(word_file(paragraph("Write to a@example.org")))
    with pytest.raises(tagger.InputError, match=message):
        list(read_passages("a.docx", Tokenisation()))
    run = cli("redact", "pii", "a.docx", "b.docx", "--output-dir", "out")
    assert run.status == 1 and message in " ".join(run.err.split())
    assert [path.name for path in (tmp_path / "out").glob("*.docx")] == ["b.docx"]


def test_word_keeps_its_formatting_and_loses_its_authors(redact):
    document = docx.Document()
    document.core_properties.author = "Zzyzx Qoph"
    line = document.add_paragraph("Ask ")
    line.add_run("Mi").bold = True
    document.add_comment(line.add_run("ra Novak today"), "Novak agrees", author="Qoph, Mira Novak", initials="QM")
    _, output = redact("a.docx", saved(document), "--log", "log.jsonl")
    document = docx.Document(io.BytesIO(output))
    shown = [(run.text, run.bold) for run in document.paragraphs[0].runs if run.text]
    assert shown == [("Ask ", None), ("[PER 1]", True), (" today", None)]
    (comment,) = document.comments
    assert (comment.text, comment.author, comment.initials) == ("[PER 1] agrees", "[PER 1]", "Author")
    assert document.core_properties.author == "Author"
    assert "docProps/thumbnail.jpeg" not in unzipped(output)


def test_what_cannot_be_searched_is_removed_and_pictures_are_named(redact):
    embedded = '<w:object><v:imagedata r:id="preview"/><o:OLEObject r:id="object"/></w:object>'
    picture = '<w:pict><v:shape o:gfxdata="TWlyYQ=="><v:imagedata r:id="picture"/></v:shape></w:pict>'
    picture += '<w:date w:fullDate="1980-02-03T00:00:00Z"/>'
    links = [("preview", "image", "a.emf"), ("object", "oleObject", "a.bin"), ("picture", "image", "a.png")]
    links += [("macros", "vbaProject", "b.bin"), ("data", "customXml", "/customXml/item1.xml")]
    parts = dict.fromkeys(["word/a.emf", "word/a.bin", "word/b.bin", "word/stray.xml"], "Mira Novak")
    parts |= {"word/a.png": "pixels", "customXml/item1.xml": f"<a><surname>Qoph</surname><b>{'TWly' * 50}</b></a>"}
    run, output = redact("a.docx", word_file(f"<w:p><!-- Mira --><w:r>{embedded}{picture}</w:r></w:p>", links, parts))
    everything = b"".join(unzipped(output).values())
    assert not [trace for trace in (b"Mira", b"TWly", b"Qoph", b"1980", b"OLEObject", b".bin") if trace in everything]
    assert unzipped(output)["word/a.png"] == b"pixels" and "word/a.png" in run.err


@pytest.mark.parametrize(
    ("body", "link", "message"),
    [
        ('<w:altChunk r:id="a"/>', ("a", "aFChunk", "a.html"), "cannot be searched"),
        (paragraph("Mira Novak"), ("a", "image", "novak.png"), "name of a picture"),
    ],
)
def test_what_can_be_neither_edited_nor_removed_is_refused(redact, body, link, message):
    run, output = redact("a.docx", word_file(body, [link], {f"word/{link[2]}": "x"}))
    assert output is None and message in " ".join(run.err.split())


def test_headings_decide_a_sheets_columns(redact, tmp_path):
    book = openpyxl.Workbook()
    rows = [["Staff"], [], ["Surname", "Phone", "DOB", "Amount", "Zip", "Other"]]
    rows += [["Qoph", 2125550198, datetime.date(1980, 2, 3), 90210, 90210, 4.111111111111111e15]]
    for row in [*rows, ["Zzyzx", None, None, 12.5]]:
        book.active.append(row)
    book.active["A4"].font = Font(bold=True)
    book.create_sheet("Hidden").sheet_state = "hidden"
    book["Hidden"]["C9"] = '=COUNTIF(Sheet!A:A,"Zzyzx")'
    _, output = redact("a.xlsx", saved(book), "--log", "log.csv")
    book = openpyxl.load_workbook(io.BytesIO(output))
    values = list(book.active.values)
    assert list(values[2]) == rows[2] and book.active["A4"].font.bold
    assert values[3] == ("[PER 1]", 1, datetime.datetime(1900, 1, 1), 90210, 1, 1)
    assert book["Hidden"]["C9"].value == "=COUNTIF('Sheet'!A:A,\"[PER 2]\")"
    log = csv.DictReader((tmp_path / "log.csv").read_text().splitlines())
    assert [(line["row"], line["field"]) for line in log if line["type"] == "PER"][:2] == [
        ("0", "Surname"),
        ("1", "Surname"),
    ]


def test_the_header_can_be_named(redact):
    book = openpyxl.Workbook()
    for row in ["Surname", "City"], ["Qoph", "Porto"]:
        book.active.append(row)
    _, output = redact("a.xlsx", saved(book), "--header", "none")
    assert openpyxl.load_workbook(io.BytesIO(output)).active["A2"].value == "Qoph"


def test_formulas_follow_the_names_that_change(redact):
    book = openpyxl.Workbook()
    for name in "Mira Novak", "Novak", "Ivo O'Hara":
        book.create_sheet(name)
    for row in ["id", "Mira Novak"], [1, 2], [3, 4]:
        book.active.append(row)
    book.active.add_table(Table(displayName="Sales", ref="A1:B3"))
    book.defined_names["Novak_total"] = DefinedName("Novak_total", attr_text="Novak!$A$1")
    book["Novak"]["A2"] = "='Mira Novak'!A1+NOVAK!A1+'Ivo O''Hara'!A1+Novak_total+SUM(Sales[Mira Novak])+#REF!"
    book = openpyxl.load_workbook(io.BytesIO(redact("a.xlsx", saved(book))[1]))
    assert book.sheetnames == ["Sheet", "PER 1", "PER 1_2", "PER 2"]
    assert book["PER 1_2"]["A2"].value == "='PER 1'!A1+'PER 1_2'!A1+'PER 2'!A1+PER_1_total+SUM(Sales['[PER 1']])+#REF!"
    assert book.defined_names["PER_1_total"].attr_text == "'PER 1_2'!$A$1"
    assert book.active.tables["Sales"].column_names == ["id", book.active["B1"].value] == ["id", "[PER 1]"]


def test_strings_and_caches_that_no_cell_shows(redact):
    cells = '<c t="s"><v>0</v></c><c t="str"><f>A1</f><v>Mira_x0020_Novak</v></c><c><v>4.111111111111111E+15</v></c>'
    setup = '<pageSetup xmlns:r="urn:relationships" r:id="printer"/>'
    items = '<cacheField name="DOB"><sharedItems><d v="1980-02-03T00:00:00"/></sharedItems></cacheField>'
    links = [("a", "worksheet", "a.xml"), ("b", "sharedStrings", "b.xml"), ("c", "pivotCacheDefinition", "c.xml")]
    parts = {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": relationships(("a", "officeDocument", "book.xml")),
        "book.xml": "<workbook/>",
        "_rels/book.xml.rels": relationships(*links),
        "a.xml": f"<worksheet><sheetData><row>{cells}</row></sheetData>{setup}</worksheet>",
        "_rels/a.xml.rels": relationships(("printer", "printerSettings", "a.bin")),
        "a.bin": "Mira Novak",
        "b.xml": "<sst><si><r><t>Mi</t></r><r><t>ra Novak</t></r></si><si><t>Ivo O'Hara</t></si></sst>",
        "c.xml": f"<pivotCacheDefinition>{items}</pivotCacheDefinition>",
    }
    everything = b"".join(unzipped(redact("a.xlsx", zipped(parts))[1]).values())
    assert not [trace for trace in (b"Novak", b"Hara", b"1111", b"1980", b"printer") if trace in everything]


def test_other_workbooks_are_refused(redact):
    run, output = redact("a.ods", zipped({"content.xml": "<a/>"}))
    assert output is None and "save it as .xlsx" in " ".join(run.err.split())
