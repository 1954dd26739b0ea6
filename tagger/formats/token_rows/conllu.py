"""Writing CoNLL-U. It is read as any file of columns is, with what `treebanks` knows."""

import re
from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from tagger.corpus.corpus import Corpus
from tagger.corpus.treebank import Treebank
from tagger.data import render
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.data.tag_set import TagSet
from tagger.data.tags import Tags
from tagger.formats.base.documents import DocumentCounter
from tagger.formats.base.format import Format, Tagged, Writer
from tagger.formats.base.numbers import format_integers
from tagger.formats.base.places import format_places
from tagger.formats.base.shown import as_shown
from tagger.formats.token_rows.cells import as_cells, conllu_column, document_lines, tag_cells
from tagger.formats.token_rows.treebanks import with_entities, without_entities

_OTHER_LINE_ENDS = "\v\f\x1c\x1d\x1e\x85\u2028\u2029"
"""`str.splitlines`, and so many a reader, would cut a comment at these."""


def _render_sentences(
    sentences: Sentences, tags: Tags, tag_set: TagSet, comments: Strings, cells: dict[str, Strings]
) -> bytes:
    """Return CoNLL-U. `cells` are as in a `Treebank`, and those of MISC are empty where there is nothing to say."""
    columns: dict[str, Strings | str] = dict.fromkeys(("lemma", "upos", "xpos", "feats", "head", "deprel"), "_")
    columns |= {name: cells[name] for name in columns if name in cells}
    if "head" not in cells or cells["head"][0] == "_":  # UD's scorer needs a tree, so words hang on the first
        is_first = np.zeros(len(sentences.tokens) + 1, np.int64)
        is_first[sentences.offsets] = 1
        columns["head"] = render.choose(["1", "0"], is_first[:-1])
        columns["deprel"] = render.choose(["dep", "root"], is_first[:-1])
    misc = cells["misc"]
    if tag_set.has_spans:
        misc = with_entities(misc, tag_cells(tags))
    else:
        columns[conllu_column(tag_set)] = tag_cells(tags)
        misc = render.join(render.choose(["_", ""], (misc.ends > misc.starts).astype(int)), misc)
    rows = render.join(
        *(cells.get("multiword", ""), render.positions(sentences.offsets), "\t", as_cells(sentences.tokens)),
        *(part for column in columns.values() for part in ("\t", column)),
        *("\t_\t", misc, "\n"),
    )
    return render.to_bytes(_without_line_ends(comments), render.join_rows(rows, sentences.offsets), "\n")


def _without_line_ends(comments: Strings) -> Strings:
    data = comments.packed()[0].tobytes()
    if not any(end.encode() in data for end in _OTHER_LINE_ENDS):
        return comments
    return Strings.from_list(re.sub(f"[{_OTHER_LINE_ENDS}]", " ", lines) for lines in comments.to_list())


def _write_corpus(corpus: Corpus, tags: Tags) -> Iterator[bytes]:
    kept = corpus.treebank() if corpus.treebank else Treebank(Strings.from_list([""] * len(corpus)), {})
    texts: list[str | None] = [None] * len(corpus)
    if "misc" in kept.cells:
        misc = without_entities(kept.cells["misc"], any_key=True)
    else:
        texts, misc = _texts_and_spacing(corpus)
    comments = _comments(corpus, kept.comments.to_list(), texts)
    yield _render_sentences(corpus.sentences, tags, corpus.tag_set, comments, kept.cells | {"misc": misc})


def _texts_and_spacing(corpus: Corpus) -> tuple[list[str | None], Strings]:
    """Return each sentence's text, unless its tokens spell another, and each token's SpaceAfter."""
    texts: list[str | None] = [None] * len(corpus)
    touches = np.zeros(len(corpus.lines), np.int64)
    if corpus.texts is not None:
        offsets = corpus.sentences.offsets.tolist()
        words = corpus.sentences.tokens.to_list()
        for number, text in enumerate(corpus.texts.to_list()):
            tokens = ["".join(word.split()) for word in words[offsets[number] : offsets[number + 1]]]
            if "".join(tokens) == "".join(chunks := text.split()):
                texts[number] = " ".join(chunks)
                spaces = set(accumulate(map(len, chunks)))
                touches[offsets[number] : offsets[number + 1]] = [
                    at not in spaces for at in accumulate(map(len, tokens))
                ]
    return texts, render.choose(["", "SpaceAfter=No"], touches)


def _comments(corpus: Corpus, own: list[str], texts: list[str | None]) -> Strings:
    """Return the source's own comments, with whatever they lack."""
    marks = DocumentCounter().marks(corpus.sentences)
    paragraphs = set() if corpus.paragraph_starts is None else set(corpus.paragraph_starts.tolist())
    comments = []
    for number, (lines, text) in enumerate(zip(own, texts, strict=True)):
        if "# new" not in lines:
            opens = bool(marks and marks.opens[number])
            lines = "# newdoc\n" * opens + "# newpar\n" * (number in paragraphs) + lines
        if "# sent_id" not in lines:
            lines += f"# sent_id = {number + 1}\n"
        if text and "# text =" not in lines:
            lines += f"# text = {text}\n"
        comments.append(lines)
    return Strings.from_list(comments)


def _render(tagged: Tagged) -> bytes:
    passage, prediction, marks = tagged
    offsets = passage.sentences.offsets
    shown = as_shown(passage)
    touching = np.append(shown.written.ends[:-1] == shown.written.starts[1:], False)
    touching[offsets[1:] - 1] = False
    spacing = render.choose(["TokenRange=", "SpaceAfter=No|TokenRange="], touching.astype(int))
    misc = render.join(spacing, format_integers(passage.starts), ":", format_integers(passage.ends))
    places = render.replace_ascii(format_places(passage), dict.fromkeys(" \t\r\n/", "_"))
    comments = render.join(
        document_lines(marks, "# newdoc\n"),
        *("# sent_id = ", places, "@", format_integers(passage.starts[offsets[:-1]]), "\n"),
        *("# text = ", as_cells(shown.texts(offsets[:-1], offsets[1:])), "\n"),
    )
    return _render_sentences(passage.words, prediction.tags, prediction.tag_set, comments, {"misc": misc})


FORMAT = Format((".conllu",), write_corpus=_write_corpus, writer=Writer(_render))
