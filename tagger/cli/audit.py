import json
from typing import Annotated

import typer

from tagger.choices import ModelKind
from tagger.cli import options
from tagger.runtime.notices import log

EXAMPLE = "tagger audit train.conll --limit 20"


@options.reads_corpora
def audit_command(
    reading: options.Reading,
    corpus: options.Corpus,
    model: Annotated[ModelKind, typer.Option(help="The kind that judges the labels.")] = ModelKind["hmm"],
    folds: Annotated[int, typer.Option(min=2, help="How many parts the corpus is tagged in.")] = 5,
    limit: Annotated[int, typer.Option(min=1, help="How many rows to list.")] = 100,
    as_json: options.Json = False,
) -> None:
    """List a corpus's likeliest labelling mistakes, by file and line."""
    from tagger import evaluation, read
    from tagger.models.loading import model_class

    labelled = read(corpus, **reading)
    suspects = evaluation.audit(labelled, model=model_class(model.value)(), folds=folds, limit=limit)
    if as_json:
        print(json.dumps([suspect.to_dict() for suspect in suspects], indent=2))
    elif suspects:
        print(evaluation.audit_report(suspects))
    else:
        log.info("Cross-validation agrees with every label.")
