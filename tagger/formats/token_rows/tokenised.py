"""Column files to be tagged: their tokens, and the same file again with new tags in it."""

import numpy as np

from tagger.corpus.origin import report_problems
from tagger.data import render
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.data.tag_set import TagSet
from tagger.data.tags import Tags
from tagger.formats.base.source import Source
from tagger.formats.base.token_table import CONLLU
from tagger.formats.token_rows.cells import conllu_column, tag_cells
from tagger.formats.token_rows.column_files import ColumnFile, read_columns
from tagger.formats.token_rows.treebanks import with_entities, without_entities


def read_tokenised(source: Source) -> "Tokenised | None":
    """Read a column file or CoNLL-U, which needs no tags. Return None if it is blank."""
    if source.utf8.isspace():
        return None
    file = read_columns(source.utf8, source.name, source.options)
    report_problems([file.tokens.origin])
    return Tokenised(*file)


class Tokenised(ColumnFile):
    @property
    def sentences(self) -> Sentences:
        return self.tokens.sentences

    @property
    def format(self) -> str:
        return "conllu" if self.tokens.origin.layout == CONLLU else "conll"

    def with_tags(self, tags: Tags, tag_set: TagSet) -> bytes:
        """Return every line in UTF-8, with the tags in a new last column, or in their own one in CoNLL-U."""
        table, tokens, header = self
        lines = table.text.take(tokens.lines - 1)
        cells = tag_cells(tags)
        name = conllu_column(tag_set) if self.format == "conllu" else None
        column = next((column for column in tokens.columns if column.name == name), None)
        if column is None:
            if table.quoted:
                cells = _quoted_tags(tags, table.delimiter)
            delimiter = "\t" if len(tokens.columns) == 1 else table.delimiter
            tagged = render.join(lines, delimiter, cells)
        else:
            old = column.cells(slice(None))
            new = with_entities(without_entities(old), cells) if tag_set.has_spans else cells
            before, after = Strings(lines.data, lines.starts, old.starts), Strings(lines.data, old.ends, lines.ends)
            tagged = render.join(before, new, after)
        changed = tokens.lines - 1
        if header is not None:
            earlier = sum(column.name.startswith("predicted") for column in tokens.columns)
            name = f"predicted_{earlier + 1}" if earlier else "predicted"
            tagged = Strings.concat([tagged, Strings.from_list([table.line(header) + table.delimiter + name])])
            changed = np.append(changed, table.lines[header] - 1)
        order = np.arange(len(table.text))
        order[changed] = len(order) + np.arange(len(changed))
        return render.to_bytes(Strings.concat([table.text, tagged]).take(order), "\n")


def _quoted_tags(tags: Tags, delimiter: str) -> Strings:
    names = ['"' + n.replace('"', '""') + '"' if delimiter in n or '"' in n else n for n in (*tags.names, "_")]
    return render.choose(names, tags.ids)
