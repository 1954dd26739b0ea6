"""CoNLL, and any other file of columns with a token on each row."""

from collections.abc import Iterator

from tagger.corpus.corpus import Corpus
from tagger.data import render
from tagger.data.strings import Strings
from tagger.data.tags import Tags
from tagger.formats.base.documents import DocumentCounter
from tagger.formats.base.foreign import refuse_foreign_text
from tagger.formats.base.format import Format, Tagged, Writer
from tagger.formats.base.numbers import format_distributions, format_integers
from tagger.formats.base.source import Source
from tagger.formats.base.token_table import TokenTable
from tagger.formats.token_rows.cells import as_cells, document_lines, tag_cells
from tagger.formats.token_rows.column_files import DOCUMENT_MARK, read_columns
from tagger.formats.token_rows.recognising import has_token_rows
from tagger.formats.token_rows.tokenised import read_tokenised


def _read_corpus(source: Source) -> TokenTable:
    refuse_foreign_text(source.head, source.name)
    return read_columns(source.utf8, source.name, source.options).tokens


def _write_corpus(corpus: Corpus, tags: Tags) -> Iterator[bytes]:
    rows = render.join(as_cells(corpus.sentences.tokens), "\t", tag_cells(tags), "\n")
    above = document_lines(DocumentCounter().marks(corpus.sentences), f"{DOCUMENT_MARK}\tO\n\n")
    text = render.to_bytes(above, render.join_rows(rows, tags.offsets), "\n")
    yield text
    yield b"token\ttag\n" + text  # for columns that cannot be told apart by their looks


def _render(tagged: Tagged) -> bytes:
    """Return a row for each token, with its start, end and tag."""
    passage, prediction, marks = tagged
    cells: list[Strings | str] = [as_cells(passage.words.tokens)]
    cells += [
        "\t",
        format_integers(passage.starts),
        "\t",
        format_integers(passage.ends),
        "\t",
        tag_cells(prediction.tags),
    ]
    mark = f"{DOCUMENT_MARK}\t0\t0\tO"
    if prediction.marginals is not None:
        cells += ["\t", format_distributions(prediction.marginals, [f"{name}=" for name in prediction.tags.names], "|")]
        mark += "\t_"
    rows = render.join_rows(render.join(*cells, "\n"), passage.sentences.offsets)
    return render.to_bytes(document_lines(marks, mark + "\n\n"), rows, "\n")


FORMAT = Format(
    (".conll", ".tsv", ".iob", ".iob2", ".bio"),
    has_token_rows,
    read_corpus=_read_corpus,
    read_tokens=read_tokenised,
    write_corpus=_write_corpus,
    writer=Writer(_render, extras=("marginals",)),
)
