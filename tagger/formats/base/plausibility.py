"""Checks that what was read looks like a corpus. If it does not, the guess at its layout was wrong."""

import re

import numpy as np

from tagger.corpus import schemes
from tagger.corpus.corpus import Corpus, format_names
from tagger.corpus.origin import ONTONOTES, Origin
from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.data.tag_set import OUTSIDE
from tagger.formats.base.columns import PARTS_OF_SPEECH, TAG_NAME, Column
from tagger.runtime.errors import option

LONGEST_LONE_SENTENCE = 2000  # tokens
UNSPACED_SCRIPTS = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]")
_FEWEST_TO_JUDGE = 15  # tokens
_WHOLE_SENTENCE = "is a sentence's tags in one cell; give a token a row, or lists in JSONL"
_NOT_ONE_TAG = {
    r"""\[\s*[\[{'"].*|\{\s*['"].*""": "is a list or JSON, not a tag",
    r"(O|[BIESLU]-\S+)( (O|[BIESLU]-\S+))+": _WHOLE_SENTENCE,
    r"([BIESLU][-_]\S.*?|O)\s*[,;|+/#\s]\s*([BIESLU]-\w\w.*)|[BI]-\S+[,;|\s]O|O([,;|\s]O)+": (
        "holds several tags; keep one for each token, and give any other layer a column of its own"
    ),
    r"[^\[\]]+\[\d+\](\|.*)?": "is a numbered span of WebAnno TSV, whose header (#FORMAT=...) is missing",
    r"(\(\d+\)?|\d+\))(\|(\(\d+\)?|\d+\)))*": "is a bracket of a coreference chain, not a tag",
    r"(\([A-Z]+)+\*\)*": "is a bracket of a parse or of a span in CoNLL-2012, whose other columns are missing",
    r"[^\s/]+/[A-Z]+( ?\+ ?[^\s/]+/[A-Z]+)+": "holds several morphemes with their tags; give each morpheme a row",
}
_ANY_FAULT = re.compile("|".join(f"(?:{pattern})" for pattern in _NOT_ONE_TAG), re.DOTALL)


def check_tokens(tokens: Column, origin: Origin, lines: Array) -> None:
    """Refuse a column of whole sentences."""
    head = tokens.cells(slice(60)).to_list()
    whole = [i for i, cell in enumerate(head) if _is_sentence(cell)]
    if len(whole) > 1 and 2 * len(whole) > len(head):
        message = (
            f"column {format_names([tokens.name])} holds whole sentences, such as {head[whole[0]][:40]!r}, "
            "and not tokens; a corpus has a token a row, or lists of tokens and tags, or texts with character spans"
        )
        raise origin.error(message, lines[whole[0]])


def _is_sentence(cell: str) -> bool:
    return len(cell.split()) > 2 or (len(cell) > 12 and len(UNSPACED_SCRIPTS.findall(cell)) > 12)


def check_tags(values: Strings, ids: Array, column: str, origin: Origin, lines: Array) -> None:
    """Refuse a cell that is not one tag. `values` are the distinct cells, and `ids` each token's among them."""
    for number, cell in enumerate(values.take(slice(5000)).to_list()):
        if _ANY_FAULT.fullmatch(cell) or (" " in cell and schemes.are_parts_of_speech(cell.split()[1:])):
            faults = (fault for pattern, fault in _NOT_ONE_TAG.items() if re.fullmatch(pattern, cell, re.DOTALL))
            fault = next(faults, _WHOLE_SENTENCE)
            raise origin.error(
                f"{cell[:40]!r} in column {format_names([column])} {fault}", lines[np.argmax(ids == number)]
            )


def check_varies(column: Column, offsets: Array, origin: Origin, lines: Array) -> None:
    """Refuse a column that nothing shows to hold tags, if it has one value throughout each sentence."""
    if column.holds >= PARTS_OF_SPEECH or TAG_NAME.fullmatch(column.name) or len(offsets) > column.size:
        return
    keys = column.cells(slice(None)).keys()
    if np.array_equal(keys, np.repeat(keys[offsets[:-1]], np.diff(offsets))):
        message = (
            f"column {format_names([column.name])} has one value throughout each sentence, such as "
            f"{column.cells(slice(1))[0][:40]!r}, as a speaker or an id has; name the tags' with {option('tag_column')}"
        )
        raise origin.error(message, lines[0])


def check_corpus(corpus: Corpus, tags_were_named: bool) -> None:
    """Refuse what only the whole corpus shows, since one file of a folder may well be odd."""
    lengths = np.diff(corpus.sentences.offsets)
    longest = int(lengths.argmax())
    origin = corpus.origins[corpus.origin_ids[longest]]
    if origin.infers_sentences and lengths[longest] > max(LONGEST_LONE_SENTENCE, len(corpus.lines) // 2):
        message = (
            f"one sentence of {lengths[longest]:,} tokens starts here, so the ends of sentences were not found; "
            "mark each with a blank line or a column of sentence ids, or in word/TAG give each a line"
        )
        raise origin.error(message, corpus.lines[corpus.sentences.offsets[longest]])
    origin = corpus.origins[0]
    lacks_entities = origin.layout == ONTONOTES and not tags_were_named and not corpus.tag_set.types
    if lacks_entities and not schemes.are_parts_of_speech(corpus.with_layer("pos").tags.names):
        message = "these columns of CoNLL-2012 hold neither entities nor parts of speech, and coreference is not read"
        raise origin.error(message, corpus.lines[0])
    if corpus.scheme and not (tags_were_named or origin.is_export) and _lacks_outside(corpus):
        message = (
            f"no token is tagged O, so every word would be an entity ({format_names(list(corpus.tag_set.types))}); "
            f"write O for the others or, if that is meant, name the column with {option('tag_column', corpus.column)}"
        )
        raise origin.error(message, corpus.lines[0])


def _lacks_outside(corpus: Corpus) -> bool:
    """Return whether entities cover every token. Word boundaries, chunks and an address's many fields may."""
    if len(corpus.lines) < _FEWEST_TO_JUDGE or corpus.tags.ids.min() <= OUTSIDE:
        return False
    types = [kind for kind in corpus.tag_set.types if kind != schemes.BARE_TYPE]
    known = sum(schemes.are_entity_types([kind]) for kind in types)
    return 0 < len(types) <= 3 or 2 * known >= len(types) > 0
