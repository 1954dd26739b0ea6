import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from tagger.cli import options
from tagger.runtime.errors import as_flags, option
from tagger.runtime.notices import printable

EXAMPLE = "tagger inspect train.conll"

_MAX_LABELS = 60
_MAX_LINES = 10
_MAX_SOURCES = 20


@options.reads_corpora
@options.loads_models
def inspect_command(
    loading: options.Loading,
    reading: options.Reading,
    source: Annotated[str, typer.Argument(metavar="CORPUS|MODEL", help="A corpus, a model file or a built-in model.")],
    as_json: options.Json = False,
    lang: options.Lang = None,
) -> None:
    """Show how a corpus is read and what it holds, or what a model knows."""
    from tagger import models, read
    from tagger.corpus.summary import summarise

    if models.is_model(source):
        for name in options.given(**reading, lang=lang):
            raise typer.BadParameter("it is for a corpus, and this is a model", param_hint=as_flags(option(name)))
        facts = models.load(source, **loading).describe()
        describe = _model_lines
    else:
        for name in options.given(**loading):
            raise typer.BadParameter("it is for a model, and this is a corpus", param_hint=f"--{name}")
        corpus = read(source, lang=lang, **reading)
        facts = summarise(corpus, lang)
        describe = _corpus_lines
    if as_json:  # A lexicon can hold every word of a corpus.
        facts["tokenisation"]["lexicon_size"] = len(facts["tokenisation"].pop("lexicon").splitlines())
    print(json.dumps(facts, indent=2) if as_json else "\n".join(map(printable, describe(facts))))


def _corpus_lines(facts: dict[str, Any]) -> Iterator[str]:
    for source in facts["sources"][:_MAX_SOURCES]:
        yield _row("Source", source["name"])
        yield _row("Layout", source["layout"])
        yield _row("Columns", f"tokens in {source['token_column']}, tags in {source['tag_column']}")
        yield _row("Scheme", source["scheme"] or "none: a tag for each token, not spans")
        for problem in source["problems"]:
            lines = list(dict.fromkeys(problem["lines"]))
            places = ", ".join(map(str, lines[:_MAX_LINES])) + (", ..." if len(lines) > _MAX_LINES else "")
            yield _row("Problem", f"{problem['what']}: {len(problem['lines']):,} ({source['unit']} {places})")
        yield ""
    if len(facts["sources"]) > _MAX_SOURCES:
        yield _row("Sources", f"{len(facts['sources']):,} in all, which --json lists")
    if len(facts["tag_columns"]) > 1:
        yield _row("Tag columns", f"{_plain(facts['tag_columns'])} (choose with --tag-column)")
    yield _tokenisation(facts)
    yield _row("Documents", f"{facts['documents']:,}")
    yield _row("Sentences", f"{facts['sentences']:,} (the longest has {facts['longest_sentence']:,} tokens)")
    yield _row("Tokens", f"{facts['tokens']:,} ({facts['distinct_tokens']:,} different)")
    yield _row("Entities", f"{facts['entities']:,}") if facts["scheme"] else _row("Tags", f"{len(facts['labels']):,}")
    shown = list(facts["labels"].items())[:_MAX_LABELS]
    width = max((len(name) for name, _ in shown), default=0)
    for name, label in shown:
        yield f"  {name:{width}} {label['count']:>9,}  {' | '.join(example[:40] for example in label['examples'])}"
    if len(facts["labels"]) > _MAX_LABELS:
        yield f"  and {len(facts['labels']) - _MAX_LABELS:,} more, which --json lists"


def _model_lines(facts: dict[str, Any]) -> Iterator[str]:
    yield _row("Model", f"{facts['kind'].upper()}, for {'entities' if facts['spans'] else 'a tag on each token'}")
    more = ", ..." if len(facts["labels"]) > _MAX_LABELS else ""
    yield _row("Labels", f"{len(facts['labels']):,}: {_plain(facts['labels'][:_MAX_LABELS])}{more}")
    yield _tokenisation(facts)
    if facts["spans"] and "context" in facts:
        heeded = "a name's other mentions in its document count" if facts["context"] else "each sentence stands alone"
        yield _row("Context", heeded)
    trained_on = dict(facts.get("trained_on", {}))
    if version := trained_on.pop("version", None):
        yield _row("Made by", f"seqtagger {version}")
    for metric in ("F1", "accuracy"):
        if (score := trained_on.pop(f"dev_{metric.lower()}", None)) is not None:
            yield _row("Dev score", f"{100 * score:.2f} {metric}")
    if len(sources := trained_on.get("sources", [])) > _MAX_SOURCES:
        trained_on["sources"] = [*sources[:_MAX_SOURCES], f"and {len(sources) - _MAX_SOURCES:,} more"]
    if digest := trained_on.pop("digest", None):
        trained_on["digest of its tokens and tags"] = digest
    for title, entries in (("Trained on", trained_on), ("Settings", facts["settings"])):
        for i, (name, value) in enumerate(entries.items()):
            yield _row("" if i else title, f"{name.replace('_', ' ')}: {_plain(value)}")


def _tokenisation(facts: dict[str, Any]) -> str:
    from tagger.text import Tokenisation

    return _row("Tokenisation", Tokenisation(**facts["tokenisation"]).describe())


def _plain(value: Any) -> str:
    return ", ".join(map(_plain, value)) if isinstance(value, list) else "none" if value is None else str(value)


def _row(title: str, value: str) -> str:
    return f"{title:14}{value}"
