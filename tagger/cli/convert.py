from pathlib import Path
from typing import Annotated

import typer

from tagger.choices import Scheme
from tagger.cli import options
from tagger.cli.outputs import check_not_among
from tagger.runtime.notices import log

EXAMPLE = "tagger convert doccano.jsonl train.conll --scheme bioes"


@options.reads_corpora
def convert_command(
    reading: options.Reading,
    corpus: options.Corpus,
    output: Annotated[Path, typer.Argument(metavar="OUT", help="Its suffix decides: .conll, .conllu or .jsonl.")],
    scheme: Annotated[Scheme | None, typer.Option(help="How to spell span tags.", show_default="iob2")] = None,
    lang: options.Lang = None,
) -> None:
    """Write a corpus's tokens and tags in another layout or scheme."""
    from tagger.formats.convert import corpus_format, save_corpus
    from tagger.formats.sources import read

    corpus_format(output)  # This refuses a wrong suffix before the work of reading.
    check_not_among(output, [corpus])
    data = read(corpus, lang=lang, **reading)
    if lang and not any(origin.layout.startswith("character spans") for origin in data.origins):
        raise typer.BadParameter("this corpus is cut into tokens already", param_hint="--lang")
    save_corpus(data, output, scheme and scheme.value)
    log.info("Wrote %s.", output)
