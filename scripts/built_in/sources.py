"""en-ner's sources, each read as articles in its conventions."""

import gzip
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from scripts.built_in.business import Excerpt, Span, labelled_excerpts, read_records
from scripts.built_in.conventions import (
    BREAKS,
    NAME_TYPES,
    NO_NAME,
    TOKENISATION,
    UNKNOWN,
    Article,
    Sentence,
    cut_as_raw_text,
    entities,
    tagged,
    trimmed,
    with_whole_handles,
)
from scripts.built_in.generated import generated_excerpts
from scripts.built_in.written import written_excerpts
from tagger.text import split_text

_HELD_OUT_EVERY = 12
_GENERATED_TEXTS = 15_000
_ARTICLE_SENTENCES = 20  # where a source marks no documents


def _by_type(**sources: str) -> dict[str, str]:
    return {name: kind for kind, names in sources.items() for name in names.split()}


ONTONOTES = _by_type(
    PER="PERSON", ORG="ORG", LOC="GPE LOC FAC", DATE="DATE", TIME="TIME", MONEY="MONEY", PERCENT="PERCENT"
)
_GOLD = _by_type(
    PER="PER person politician writer musicalartist scientist researcher",
    ORG="ORG organisation organization politicalparty band university CORP GRP",
    LOC="LOC location country building",
)


def as_article(text: str, spans: Iterable[Span]) -> Article:
    """Cut raw text as en-ner does, and tag it. Each line break or tab is a token, which only the teacher will read."""
    passage = split_text(text, TOKENISATION)
    words = passage.sentences.tokens.to_list()
    pairs = [(word, "O") for word in words]
    for start, end, kind in spans:
        first, stop = np.searchsorted(passage.ends, start, "right"), np.searchsorted(passage.starts, end)
        pairs[first:stop] = tagged(words[first:stop], f"B-{kind}")
    gaps = ["", *(text[end:start] for end, start in zip(passage.ends, passage.starts[1:], strict=False))]
    sentence_starts, article = set(passage.sentences.offsets.tolist()), []
    for i, (word, tag) in enumerate(pairs):
        is_inside = tag.startswith("I-")
        if i in sentence_starts and not is_inside:
            article.append([])
        if gap := next((each for each in BREAKS if each in gaps[i]), None):
            article[-1].append((gap, tag if is_inside else "O"))
        article[-1].append((word, tag))
    return article


def model_labelled(path: Path) -> list[Article]:
    """Read the names that spaCy's transformer found. Its numbers follow other conventions, so they are left open."""
    articles = []
    for record in read_records(path):
        found = next(value for value in record.values() if isinstance(value, list))
        spans = [(start, end, ONTONOTES[label]) for start, end, label in found if label in ONTONOTES]
        articles.append([_with_open_numbers(trimmed(each, "O")) for each in as_article(record["text"], spans)])
    return articles


def _with_open_numbers(sentence: Sentence) -> Sentence:
    opened = list(sentence)
    for start, end, kind in entities(sentence):
        for i in range(max(start - 2, 0), min(end + 2, len(sentence))):
            if kind not in NAME_TYPES and sentence[i][1][2:] not in NAME_TYPES:
                opened[i] = sentence[i][0], NO_NAME
    return opened


def columns(
    path: Path, word_column: int = 0, tag_column: int = -1, tweets: bool = False, genre: str = ""
) -> list[Article]:
    """Read a file with a token on each row, in IOB1 or IOB2. Types other than our three become NO_NAME."""
    articles: list[Article] = [[]]
    is_wanted = not genre
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        for is_blank, lines in groupby(file, str.isspace):
            rows = [] if is_blank else [line.rstrip("\n") for line in lines]
            if any(row.startswith(("# newdoc", "-DOCSTART-")) for row in rows):
                articles.append([])
                is_wanted = any(row.startswith(f"# newdoc id = {genre}") for row in rows) or not genre
            cells = [
                row.split("\t" if "\t" in row else " ") for row in rows if not row.startswith(("# ", "-DOCSTART-"))
            ]
            if is_wanted and (sentence := _retyped([(row[word_column], row[tag_column]) for row in cells])):
                articles[-1].append(with_whole_handles(sentence) if tweets else sentence)
    if len(articles) == 1:
        articles = [articles[0][i : i + _ARTICLE_SENTENCES] for i in range(0, len(articles[0]), _ARTICLE_SENTENCES)]
    return _finished(articles)


def _retyped(sentence: Sentence) -> Sentence:
    retyped, previous = [], "O"
    for word, tag in sentence:
        kind = _GOLD.get(tag[2:].partition("_")[0])
        continues = tag.startswith("I-") and previous[2:] == tag[2:]
        retyped.append((word, f"{'I' if continues else 'B'}-{kind}" if kind else NO_NAME if tag != "O" else "O"))
        previous = tag
    return retyped


def _finished(articles: list[Article]) -> list[Article]:
    return [[trimmed(sentence, "O") for sentence in article] for article in cut_as_raw_text(articles) if article]


def relabelled(articles: list[Article], outside: Callable[[str], str]) -> list[Article]:
    """Return the articles with each O replaced by the tag that `outside` gives its word."""
    return [[[(w, outside(w) if tag == "O" else tag) for w, tag in sentence] for sentence in each] for each in articles]


def redocred(path: Path, types: dict[str, str] = _GOLD) -> list[Article]:
    articles = []
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for document in json.load(file):
            article = [[(word, "O") for word in words] for words in document["sents"]]
            for mention in (mention for entity in document["vertexSet"] for mention in entity):
                sentence, span = article[mention["sent_id"]], slice(*mention["pos"])
                if mention["type"] in types and all(tag == "O" for _, tag in sentence[span]):
                    sentence[span] = tagged([word for word, _ in sentence[span]], f"B-{types[mention['type']]}")
            articles.append(article)
    return _finished(articles)


def usual_types(articles: list[Article]) -> dict[str, str]:
    """Return the type, or O, that each capitalised word nearly always has when it stands alone."""
    counts: dict[str, Counter[str]] = {}
    for word, kind in (pair for article in articles for sentence in article for pair in _lone_words(sentence)):
        counts.setdefault(word, Counter())[kind] += 1
    commonest = {word: kinds.most_common(1)[0] for word, kinds in counts.items()}
    return {word: kind for word, (kind, count) in commonest.items() if count >= max(5, 0.9 * counts[word].total())}


def _lone_words(sentence: Sentence) -> Iterator[tuple[str, str]]:
    yield from ((sentence[start][0], kind) for start, end, kind in entities(sentence) if end == start + 1)
    yield from ((word, "O") for word, tag in sentence[1:] if tag == "O" and word[0].isupper())


def in_line_with(usual: dict[str, str], articles: list[Article]) -> list[Article]:
    """Retag lone words by their `usual` types, so that "French" is no name and a country is always a place."""

    def mended(sentence: Sentence) -> Sentence:
        sentence = list(sentence)
        for start, end, kind in entities(sentence):
            word = sentence[start][0]
            if end == start + 1 and kind in ("LOC", "ORG") and usual.get(word) in ("O", "LOC"):
                sentence[start] = word, "B-LOC" if usual[word] == "LOC" else "O"
        return sentence

    return [[*map(mended, article)] for article in articles]


def read_sources(folder: Path) -> tuple[dict[str, list[Article]], dict[str, list[Article]]]:
    """Return the sources to train on and those to score on, under the names that the model's card gives them."""
    gold, more = folder / "en_ner", folder / "en_ner_more"

    def each(paths: Iterable[Path], read: Callable[..., list[Article]], **options: int) -> list[Article]:
        return [article for path in sorted(paths) for article in read(path, **options)]

    silver = {path.name.partition(".")[0]: model_labelled(path) for path in sorted(folder.glob("en_silver/*.jsonl.gz"))}
    usual = usual_types([article for articles in silver.values() for article in articles])
    complete = {
        "wikigold": columns(gold / "wikigold.conll"),
        "UNER PUD": columns(gold / "uner-pud.iob2", 1, 2),
        "UNER EWT": each(
            [more / "uner-ewt-train.iob2.gz", gold / "uner-ewt-dev.iob2"], columns, word_column=1, tag_column=2
        ),
        "Broad Twitter Corpus": each(gold.glob("btc-[abefg].conll"), columns, tweets=True),
        "CrossNER": each(more.glob("crossner-*"), columns),
        "Re-DocRED": redocred(more / "redocred-dev.json.gz"),
        "MultiCoNER": columns(more / "multiconer-lower-case.conll.gz"),
    }
    sources = {name: relabelled(in_line_with(usual, found), lambda word: NO_NAME) for name, found in complete.items()}
    masked = in_line_with(usual, each(more.glob("fewnerd-*"), columns))
    sources["Few-NERD"] = relabelled(
        masked, lambda word: NO_NAME if usual.get(word) == "O" or _is_plain(word) else UNKNOWN
    )
    held_out = {
        "E-mail": in_line_with(usual, columns(gold / "uner-ewt-test.iob2", 1, 2, genre="email")),
        "Tweets": in_line_with(usual, columns(gold / "btc-h.conll", tweets=True)),
        "Dates": redocred(more / "redocred-test.json.gz", {"TIME": "DATE"}),
    }
    for name in "wikinews", "novels":
        held_out[name] = silver[name][::_HELD_OUT_EVERY]
        del silver[name][::_HELD_OUT_EVERY]
    return silver | sources, held_out


def own_sources(folder: Path) -> dict[str, list[Article]]:
    """Return the text that was labelled for this project, which alone has every type in our conventions."""

    def articles(excerpts: Iterable[Excerpt]) -> list[Article]:
        return [as_article(excerpt.text, excerpt.entities) for excerpt in excerpts]

    return {
        "labelled": articles(labelled_excerpts(folder, "train")),
        "written": articles(written_excerpts()),
        "generated": articles(generated_excerpts(folder, _GENERATED_TEXTS)),
    }


def _is_plain(word: str) -> bool:
    return word.islower() and len(word) > 3
