"""Each set of choices, once. Only the standard library is imported, so that the command's help stays quick.

A member is a str, and `tuple(Decoder)` lists a set. What is stored or compared should be the plain `str(member)`.
"""

from enum import StrEnum
from typing import NamedTuple


class FormatModule(NamedTuple):
    name: str
    """Under `tagger.formats`. It defines `FORMAT`."""
    is_output: bool = False
    """Whether tagged text can be written in it."""


FORMAT_MODULES = {
    "parquet": FormatModule("records.parquet", is_output=True),
    "arrow": FormatModule("records.arrow"),
    "docbin": FormatModule("records.docbin"),
    "cells": FormatModule("records.cells"),
    "excel": FormatModule("records.excel"),
    "word": FormatModule("office.word"),
    "pdf": FormatModule("pdf.format"),
    "mail": FormatModule("mail.format"),
    "markdown": FormatModule("prose.markdown"),
    "html": FormatModule("prose.html", is_output=True),
    # From here on formats look at the text, and a page declares its encoding, so it must come before them.
    "brat": FormatModule("annotated.brat"),
    "pubtator": FormatModule("annotated.pubtator"),
    "webanno": FormatModule("annotated.webanno"),
    "jsonl": FormatModule("records.jsonl", is_output=True),
    "label-studio": FormatModule("tools.label_studio", is_output=True),
    "doccano": FormatModule("tools.doccano", is_output=True),
    "csv": FormatModule("records.csv", is_output=True),
    "counts": FormatModule("records.counts", is_output=True),
    "names": FormatModule("records.names", is_output=True),
    "inline": FormatModule("annotated.inline"),
    "word-tag": FormatModule("token_rows.word_tag"),
    "conll": FormatModule("token_rows.conll", is_output=True),
    "conllu": FormatModule("token_rows.conllu", is_output=True),
    "text": FormatModule("prose.text", is_output=True),
}
"""Every format. A file has the first that recognises it, so the least particular come last."""

OutputFormat = StrEnum("OutputFormat", sorted(name for name, module in FORMAT_MODULES.items() if module.is_output))  # type: ignore[misc]


MODELS = {
    "hmm": "tagger.models.hmm.model:HMM",
    "crf": "tagger.models.crf_model:CRF",
    "neural": "tagger.models.neural.model:NeuralCRF",
    "transformer": "tagger.models.transformer.model:Transformer",
}
"""The class of each kind of model that can be trained and saved."""
ModelKind = StrEnum("ModelKind", list(MODELS))  # type: ignore[misc]
StudentKind = StrEnum("StudentKind", ["hmm", "crf", "neural"])


class Smoothing(StrEnum):
    interpolated = "interpolated"
    add_k = "add-k"


class Decoder(StrEnum):
    viterbi = "viterbi"
    marginal = "marginal"


class TokenisationKind(StrEnum):
    words = "words"
    punctuation = "punctuation"
    characters = "characters"
    characters_no_spaces = "characters-no-spaces"


class LabellingTool(StrEnum):
    label_studio = "label-studio"
    doccano = "doccano"


class Lines(StrEnum):
    """What a line break in raw text is."""

    auto = "auto"
    sentences = "sentences"
    wrapped = "wrapped"


RedactedFormat = StrEnum("RedactedFormat", ["text", "html", "markdown", "csv", "jsonl"])


class Scheme(StrEnum):
    """The spellings of span tags that can be written."""

    iob2 = "iob2"
    iob1 = "iob1"
    bioes = "bioes"
    bilou = "bilou"
    bmes = "bmes"
