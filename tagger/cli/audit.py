"""`tagger audit`."""

import json
from typing import Annotated, Literal

import typer

from tagger.cli import options
from tagger.runtime.notices import log

EXAMPLE = "tagger audit train.conll --limit 20"


def audit(
    corpus: options.Corpus,
    model: Annotated[Literal["hmm", "crf"], typer.Option(help="The kind of model that judges the labels.")] = "hmm",
    folds: Annotated[int, typer.Option(min=2, help="How many parts the corpus is tagged in.")] = 5,
    limit: Annotated[int, typer.Option(min=1, help="How many rows to list.")] = 100,
    as_json: options.Json = False,
    subset: options.Subset = None,
    split: options.Split = None,
    revision: options.Revision = None,
    token_column: options.TokenColumn = None,
    tag_column: options.TagColumn = None,
    encoding: options.Encoding = None,
) -> None:
    """List a corpus's likeliest labelling mistakes, by file and line."""
    from tagger import CRF, HMM, evaluation, read

    labelled = read(
        corpus,
        subset=subset,
        split=split,
        revision=revision,
        token_column=token_column,
        tag_column=tag_column,
        encoding=encoding,
    )
    suspects = evaluation.audit(labelled, model=CRF() if model == "crf" else HMM(), folds=folds, limit=limit)
    if as_json:
        print(json.dumps([suspect.to_dict() for suspect in suspects], indent=2))
    elif suspects:
        print(evaluation.audit_report(suspects))
    else:
        log.info("Cross-validation agrees with every label.")
