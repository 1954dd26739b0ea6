"""spaCy's DocBin files."""

import numpy as np

from tagger.corpus.origin import Origin
from tagger.data import render
from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.formats.base.columns import EMPTY, Column
from tagger.formats.base.format import Format
from tagger.formats.base.source import Source
from tagger.formats.base.token_table import TokenTable, check_token_column
from tagger.runtime.errors import InputError

_INSIDE = 1  # spaCy's ENT_IOB is 0 for unlabelled, 1 for I, 2 for O and 3 for B


def _read_corpus(source: Source) -> TokenTable:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    origin = Origin(source.name, "spaCy DocBin", unit="document")
    check_token_column("text", source)
    vocab = Vocab()
    data = source.binary().read()
    try:
        docs = list(DocBin().from_bytes(data).get_docs(vocab))
    except Exception as error:  # spaCy passes on whatever its decoders raise
        raise InputError(f"this is not a whole spaCy DocBin ({type(error).__name__})", source.name) from None
    if not any(map(len, docs)):
        raise InputError("there are no tokens here", source.name)
    attributes = ["ORTH", "ENT_IOB", "ENT_TYPE", "POS", "TAG", "SENT_START", "SPACY"]
    orth, iob, kind, pos, tag, opens, spaced = np.concatenate([doc.to_array(attributes) for doc in docs if doc]).T
    lines = np.repeat(np.arange(1, len(docs) + 1, dtype=np.int32), [len(doc) for doc in docs])

    def decode(hashes: Array, blank: str = "") -> tuple[list[str], Array]:
        values, ids = np.unique(hashes, return_inverse=True)
        return [vocab.strings[value] or blank for value in values.tolist()], ids

    words, word_ids = decode(orth)
    types, type_ids = decode(kind)
    entity_tags = [tag for name in types for tag in ("_", f"I-{name}", "O", f"B-{name}" if name else "O")]
    cells: dict[str, Strings] = {
        "text": render.choose(words, word_ids),
        "ner": render.choose(entity_tags, 4 * type_ids + iob.astype(np.int64)),
        "upos": render.choose(*decode(pos, "_")),
        "xpos": render.choose(*decode(tag, "_")),
    }
    # spaCy makes a token of any whitespace beyond one space, which raw text never shows a model.
    kept = ~(np.array([word.isspace() for word in words])[word_ids] & spaced.any())
    origin.note("whitespace tokens, left out", lines[~kept])
    sentence = np.cumsum((opens == 1) & (iob != _INSIDE) | (np.diff(lines, prepend=0) > 0))[kept]
    if not len(sentence):
        raise InputError("there are no tokens here", source.name)
    offsets = np.append(np.flatnonzero(np.diff(sentence, prepend=0)), len(sentence))
    columns = [Column.of(name, strings.take(kept)) for name, strings in cells.items()]
    layers = [column for column in columns[1:] if column.holds != EMPTY and (column.name != "ner" or kind.any())]
    documents = lines[kept][offsets[:-1]].astype(np.int64) - 1
    return TokenTable(origin, columns, offsets, lines[kept], columns[0], layers or columns[1:2], documents=documents)


FORMAT = Format((".spacy",), read_corpus=_read_corpus)
