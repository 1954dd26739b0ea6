from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tagger.cli import options
from tagger.cli.evaluate import ScoredTypes, show
from tagger.cli.outputs import check_not_among, model_files
from tagger.runtime.errors import InputError
from tagger.runtime.notices import progress

if TYPE_CHECKING:
    from tagger.corpus import Corpus
    from tagger.models import Tagger

EXAMPLE = "tagger score test.conll theirs.conll ner.model hf:dslim/bert-base-NER"


@options.reads_corpora
@options.loads_models
def score_command(
    loading: options.Loading,
    reading: options.Reading,
    gold: Annotated[str, typer.Argument(metavar="GOLD", help="A corpus. Alone, a file with both columns of tags.")],
    predicted: Annotated[
        list[str] | None, typer.Argument(metavar="PREDICTED...", help="For each system, its file of tags or a model.")
    ] = None,
    types: ScoredTypes = None,
    strict: options.Strict = False,
    as_json: options.Json = False,
    html: options.Html = None,
    predicted_column: Annotated[str | None, typer.Option(help="The systems' tags: a name, or a number from 1.")] = None,
) -> None:
    """Score models or any system's output, and test whether one system beats another."""
    from tagger import evaluation
    from tagger.formats.sources import read_corpora
    from tagger.models.loading import is_model, load, settings_of

    token_column, tag_column, encoding = map(reading.pop, ("token_column", "tag_column", "encoding"))
    if not predicted and (tag_column is None) != (predicted_column is None):
        raise typer.BadParameter("for a lone file, give both --tag-column and --predicted-column, or neither")
    if predicted and predicted_column and all(map(is_model, predicted)):
        raise typer.BadParameter(
            "it is for files of tags, and every system is a model", param_hint="--predicted-column"
        )
    for name in options.given(**loading).keys() - {name for each in predicted or [] for name in settings_of(each)}:
        raise typer.BadParameter("none of the systems takes it", param_hint=f"--{name}")
    if html:
        check_not_among(html, [gold, *model_files(*predicted or [], **loading)])
    common = {"encoding": encoding, "label_names": reading.pop("label_names"), "offsets": reading.pop("offsets")}

    def read_test(source: str, **own: Any) -> "Corpus":
        shared = [*common, *(table if source != gold else ())] if predicted else []
        return read_corpora([source], shared, default_split="test", **common, **own)[0]

    read_gold = partial(read_test, gold, token_column=token_column, **reading)
    table = {name: reading[name] for name in ("sheet", "delimiter", "header")}

    def read_gold_way(source: str) -> "Corpus":
        """Read a system's file as GOLD was, but keep its other tag columns, so that a copy of gold is noticed."""
        corpus = read_test(source, token_column=token_column, tag_column=tag_column, **table)
        return corpus.with_layer(tag_column) if tag_column and corpus.open_layer else corpus

    def read_system(source: str) -> "Corpus | Tagger | str":
        if taken := settings_of(source):
            return load(source, **{name: loading[name] for name in taken})
        if is_model(source):
            return source
        with suppress(InputError):  # The sheet and columns that were named for GOLD hold here only if they exist.
            if predicted_column:
                return read_test(source, token_column=token_column, tag_column=predicted_column, **table)
            return read_gold_way(source)
        return read_test(source, tag_column=predicted_column)

    corpus = read_gold(tag_column=tag_column)
    systems = [read_system(source) for source in predicted or []]
    if predicted_column and not predicted:
        systems.append(read_gold(tag_column=predicted_column))
    with progress("Scoring"):
        results = evaluation.score(corpus, *systems, types=types, strict=strict)
    title = f"{predicted[0]} against {gold}" if predicted and len(predicted) == 1 else None
    show(results, as_json=as_json, html=html, title=title)
