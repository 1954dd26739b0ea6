import gzip

import pytest

from tagger import InputError
from tests.office_files import zipped


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text,label\nIvo left us today,good\nIt rained all day,bad\n", "line 2: column text holds whole sentences"),
        ('Ivo\t["PER"]\nleft\t["O"]\n', "line 1: .* is a list or JSON"),
        ("Ivo\tB-PER|B-ORG\nleft\tO\n", "line 1: .* holds several tags"),
        ("Mira\tPER[1]\nOkafor\tPER[1]\nleft\t_\n", "WebAnno TSV, whose header"),
        ("Mira B-PER\nOkafor I-PER\nPorto B-LOC\n\n" * 9, "no token is tagged O"),
        ("Ivo B-PER\nleft O\n" * 1500, "line 1: one sentence of 3,000 tokens"),
        ("word " * 5000, "5,000 columns, over the limit"),
        (zipped({"train.conll": "Ivo B-PER"}), "a zip archive"),
        (zipped({"word/document.xml": "Ivo B-PER"}), "a Word document"),
        (gzip.compress(b"Ivo B-PER"), "compressed with gzip"),
        (b"%PDF-1.7\n\xe2\xe3", "a PDF"),
        ('<?xml version="1.0"?><xmi:XMI xmlns:cas="a">\n<cas:NULL xmi:id="0"/>\n</xmi:XMI>', "UIMA CAS XMI"),
        ('<?xml version="1.0"?>\n<corpus>\n<s>\n<t word="Ivo" pos="NE"/>\n</s>\n</corpus>', "XML without inline marks"),
        ("( (S (NP (NNP Ivo))\n (VP (VBD left))))\n", "bracketed trees"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 5\n", "Git LFS pointer"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_is_no_corpus_is_refused_for_its_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_spans_may_cover_every_token_where_that_is_meant(read):
    assert read("北 B\n京 E\n的 S\n\n" * 9).scheme == "bioes"
    assert read("Mira B-PER\nOkafor I-PER\nPorto B-LOC\n\n" * 9, tag_column=2).scheme == "iob2"
