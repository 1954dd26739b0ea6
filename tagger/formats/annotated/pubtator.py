"""PubTator: an article's passages as ID|t|title and ID|a|abstract, and then a row for each span."""

import re

from tagger.corpus.origin import Origin
from tagger.formats.annotated.character_spans import tokenise_examples
from tagger.formats.annotated.examples import Example, Span
from tagger.formats.base.format import Format
from tagger.formats.base.source import Source
from tagger.formats.base.token_table import TokenTable, check_token_column

_TITLE = re.compile(r"\s*[\w.:-]+\|t\|.*\s+[\w.:-]+(\|a\||\t\d+\t\d+\t)")
_PASSAGE = re.compile(r"([\w.:-]+)\|([a-z_]+)\|(.*)")
_SPAN = re.compile(r"([^\t]+)\t(\d+)\t(\d+)\t([^\t]*)\t([^\t]+)(\t.*)?")
_RELATION = re.compile(r"[^\t]+\t[^\t\d][^\t]*\t")


def _recognises(source: Source) -> bool:
    return bool(source.options.tokenised and _TITLE.match(source.head[: 1 << 14].replace("\r", "\n")))


def _read_corpus(source: Source) -> TokenTable:
    origin = Origin(source.name, "character spans (PubTator)")
    check_token_column("text", source)
    articles: list[Example] = []
    by_id: dict[str, int] = {}
    for line, row in enumerate(source.utf8.decode().split("\n"), 1):
        if passage := _PASSAGE.fullmatch(row):
            name, kind, text = passage.groups()
            if kind == "t" or name not in by_id:
                by_id[name] = len(articles)
                articles.append(Example(line, text, []))
            else:  # one character parts the passages, and this one also ends a sentence
                article = articles[by_id[name]]
                articles[by_id[name]] = article._replace(text=f"{article.text}\u2029{text}")
        elif (span := _SPAN.fullmatch(row)) and span[1] in by_id:
            articles[by_id[span[1]]].spans.append(Span(int(span[2]), int(span[3]), span[5].strip(), span[4], line=line))
        elif row.strip() and not _RELATION.match(row):
            expected = "neither a passage, nor a span or relation of an article above"
            raise origin.error(f"{row[:60]!r} is {expected}", line)
    return tokenise_examples(articles, origin, source.options)


FORMAT = Format(recognises=_recognises, read_corpus=_read_corpus)
