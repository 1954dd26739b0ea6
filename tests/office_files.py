"""Small Word files and workbooks, with a text in any of the places that can hold one."""

import io
import zipfile
from html import escape
from urllib.parse import quote, unquote
from xml.etree import ElementTree

import docx
import openpyxl
from openpyxl.comments import Comment

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
NAMESPACES = (
    f'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:r="{OFFICE}" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" xmlns:v="urn:schemas-microsoft-com:vml" '
    'xmlns:o="urn:schemas-microsoft-com:office:office"'
)


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return file.getvalue()


def unzipped(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


def relationships(*links):
    listed = "".join(
        f'<Relationship Id="{id}" Type="{OFFICE}/{type}" Target="{target}"'
        + (' TargetMode="External"/>' if type == "hyperlink" else "/>")
        for id, type, target in links
    )
    return (
        f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{listed}</Relationships>'
    )


def runs(*texts, tag="t"):
    return "".join(f'<w:r><w:{tag} xml:space="preserve">{escape(text)}</w:{tag}></w:r>' for text in texts)


def paragraph(*texts):
    return f"<w:p>{runs(*texts)}</w:p>"


def text_box(text):
    box = f"<v:shape><v:textbox><w:txbxContent>{paragraph(text)}</w:txbxContent></v:textbox></v:shape>"
    choices = f'<mc:Choice Requires="v">{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>'
    return f"<w:r><mc:AlternateContent>{choices}</mc:AlternateContent></w:r>"


def word_file(body, links=(), parts=None, **stories):
    """Return a Word file. A link is an id, a type and a target, and a story is named by its type, such as header."""
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    defaults = "".join(f'<Default Extension="{end}" ContentType="application/xml"/>' for end in ("xml", "rels", "png"))
    types = f'{defaults}<Override PartName="/word/document.xml" ContentType="{main}"/>'
    links = [*links, *((type, type, f"{type}.xml") for type in stories)]
    own = {
        "[Content_Types].xml": f'<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">{types}</Types>',
        "_rels/.rels": relationships(("main", "officeDocument", "word/document.xml")),
        "word/document.xml": f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>",
        "word/_rels/document.xml.rels": relationships(*links),
    }
    own |= {f"word/{type}.xml": f"<w:{type} {NAMESPACES}>{xml}</w:{type}>" for type, xml in stories.items()}
    return zipped(own | (parts or {}))


IN_BODY = [
    paragraph,
    lambda text: paragraph(*text),
    lambda text: f"<w:tbl><w:tr><w:tc>{paragraph(text[:6], text[6:])}</w:tc></w:tr></w:tbl>",
    lambda text: f"<w:p>{text_box(text)}</w:p>",
    lambda text: f"<w:p>{runs(text[:7])}<w:del>{runs(text[7:], tag='delText')}</w:del></w:p>",
    lambda text: f"<w:p>{runs(text[:7])}<w:del>{runs('x', tag='delText')}</w:del><w:ins>{runs(text[7:])}</w:ins></w:p>",
    lambda text: f"<w:p>{runs('QUOTE ', text[:6], text[6:], tag='instrText')}</w:p>",
    lambda text: f'<w:p><w:fldSimple w:instr="QUOTE {escape(text)}"/></w:p>',
    lambda text: f'<w:p><w:r><w:pict><v:shape alt="{escape(text)}"/></w:pict></w:r></w:p>',
    lambda text: f'<w:sdt><w:sdtPr><w:tag w:val="{escape(text)}"/></w:sdtPr></w:sdt>',
    lambda text: f'<w:p><w:bookmarkStart w:id="1" w:name="{escape(text)}"/></w:p>',
]


def planted_word_file(body, note, target, custom):
    links = [("link", "hyperlink", f"/find?q={quote(target)}"), ("data", "customXml", "../customXml/item1.xml")]
    parts = {"customXml/item1.xml": f'<a b="{escape(custom)}"><c/>{escape(custom)}</a>'}
    return word_file("".join(place(text) for place, text in body), links, parts, footnotes=paragraph(note))


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def planted_workbook(heading, cell, number, literal, note, title, name):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in [heading, "b"], [cell, number], ['="' + literal.replace('"', '""') + '"']:
        sheet.append(row)
    sheet["A2"].comment = Comment(note, "Author")
    sheet["A2"].hyperlink = f"/find?q={quote(note)}"
    sheet.oddFooter.left.text = note.replace("&", "&&")
    sheet["B3"] = f"='{book.create_sheet(name).title}'!A1"
    book.properties.title, book.properties.creator = title, "Author"
    return saved(book)


def read_office_file(name, data):
    """Return all the text of a file that its library can open, and its elements."""
    (docx.Document if name.endswith(".docx") else openpyxl.load_workbook)(io.BytesIO(data))
    roots = [ElementTree.fromstring(part) for _, part in sorted(unzipped(data).items())]
    values = [unquote(value) for root in roots for element in root.iter() for value in element.attrib.values()]
    text = "\n".join([*values, *("".join(root.itertext()) for root in roots)])
    text = text.replace("Pivot", "")  # The name of a built-in style holds "ivo".
    return text, [element.tag for root in roots for element in root.iter()]
