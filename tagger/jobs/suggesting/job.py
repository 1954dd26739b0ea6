"""One pass over a pool tags it, scores its sentences, and keeps the best."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tagger.data.arrays import Array, batches
from tagger.data.prediction import Prediction
from tagger.data.sentences import Sentences
from tagger.formats.base.source import PIECE_SIZE, STDIN, ReadOptions
from tagger.formats.passages import passage_of_rows, read_passages
from tagger.formats.tools.tasks import Tasks
from tagger.jobs.predicting import PredictionTask, prediction_tasks
from tagger.jobs.sources import SourcesLike, check_reading, each_source
from tagger.jobs.suggesting.shortlist import Shortlist
from tagger.jobs.suggesting.suggestions import Suggestions
from tagger.jobs.suggesting.uncertainty import Words, score_words
from tagger.models import Tagger, load
from tagger.models.inputs import TextsLike, texts_and_index
from tagger.models.options import TagOptions
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike
from tagger.runtime.notices import log, progress
from tagger.runtime.threads import parallel_map
from tagger.text import Passage, Tokenisation, split_rows

_NGRAM_WORDS, _NGRAM_CHARACTERS = 4, 8


def suggest(
    model: Tagger | PathLike,
    sources: SourcesLike = (),
    n: int = 100,
    *,
    texts: str | TextsLike | None = None,
    exclude: SourcesLike = (),
    column: str | int | None = None,
    lines: str = "auto",
    encoding: str | None = None,
    tokenised: bool | None = None,
    sheet: str | None = None,
    delimiter: str | None = None,
    header: int | str | None = None,
) -> Suggestions:
    """Return the sentences most worth labelling: uncertain, varied, and new to the model.

    The options from `column` on hold for the files of both `sources` and `exclude`.

    Args:
        model: A model, or anything that `load` takes.
        sources: The pool: files, folders or corpora, whose tags are ignored, or tokenised sentences.
        n: How many sentences to choose.
        texts: Raw documents that belong to the pool.
        exclude: Sentences, given as `sources` is. Nothing like them is chosen.
        column: The name, or the number from 1, of the column of texts or tokens.
        lines: "sentences" if each line stands alone, "wrapped" if lines only wrap paragraphs, or "auto".
        encoding: The encoding of files that are not UTF-8.
        tokenised: Whether a file has tokens or running text. By default its name and first lines decide.
        sheet: The name of a workbook's sheet.
        delimiter: The character between a table's cells.
        header: The number of the row that holds a table's headings, from 1, or "none".
    """
    if not isinstance(n, int | np.integer) or n < 1:
        raise InputError(f"ask for at least 1 sentence, not {n!r}")
    model = model if isinstance(model, Tagger) else load(model)
    tokenisation = model.tokenisation_
    reading: dict[str, Any] = {"token_column": column, "lines": lines, "encoding": encoding, "tokenised": tokenised}
    reading |= {"sheet": sheet, "delimiter": delimiter, "header": header}
    pool, others = list(each_source(sources)), list(each_source(exclude))
    check_reading([source for source in pool + others if not isinstance(source, Sentences)], reading)
    streams = [_passages(source, tokenisation, reading) for source in pool]
    if texts is not None:
        rows = [texts] if isinstance(texts, str) else texts_and_index(texts)[0]
        streams.append(split_rows(rows, 0, tokenisation, "<texts>", lines, PIECE_SIZE))
    excluded = [words for source in others for words in _excluded(source, tokenisation, reading)]
    ngram_length = _NGRAM_CHARACTERS if tokenisation.of_characters else _NGRAM_WORDS
    shortlist = Shortlist(n, ngram_length, Words.concat([Words.of(Sentences.of([])), *excluded]))

    options = TagOptions(lines=lines, marginals=model.finds_spans)
    tasks = (task for stream in streams for task in prediction_tasks(model, stream, options))
    pool_size = known_count = 0
    with progress("Reading the pool"):
        for passage, prediction, words, known in parallel_map(_scored, tasks):
            pool_size += len(passage.sentences)
            shortlist.add_to_totals(words)
            known_count += int(known.sum())
            good = np.flatnonzero((words.utilities() > shortlist.min_utility) & ~known)
            shortlist.offer(words.take(good), Tasks.of(passage, prediction, good))
    if not pool_size:
        raise InputError("there is no text here to choose from")
    suggestions = Suggestions(*shortlist.choose())
    if len(suggestions) < n:
        trained = f"the model was trained on {known_count:,}, and " if known_count else ""
        left_out = f"{trained}the rest are repeats, fragments or in {option('exclude')}"
        if not suggestions:
            raise InputError(f"none of the {pool_size:,} sentences is worth labelling: {left_out}")
        if len(suggestions) == pool_size:
            log.warning("The pool has only %d sentence(s).", pool_size)
        else:
            log.warning("Only %d of the %d sentences are worth labelling: %s.", len(suggestions), pool_size, left_out)
    return suggestions


def _scored(task: PredictionTask) -> tuple[Passage, Prediction, Words, Array]:
    """Return a task's passage, prediction and scored words, and whether the model was trained on each sentence."""
    passage, prediction = task()
    if (known := task.model.knows_sentences(passage.sentences)) is None:
        known = np.zeros(len(passage.sentences), bool)
    return passage, prediction, score_words(passage.sentences, prediction), known


def _passages(source: PathLike | Sentences, tokenisation: Tokenisation, reading: dict[str, Any]) -> Iterable[Passage]:
    """Return a source's passages. A file is opened only when they are asked for."""
    return _of_sentences(source) if isinstance(source, Sentences) else read_passages(source, tokenisation, **reading)


def _excluded(source: PathLike | Sentences, tokenisation: Tokenisation, reading: dict[str, Any]) -> list[Words]:
    """Return a file's words. It may be like the pool's or, as tasks are, of another kind, so it is read both ways.

    The wrong way fails, or gives sentences that are like none in the pool. A column or a sheet counts where it exists.
    """

    def read(options: dict[str, Any]) -> list[Words]:
        return [Words.of(passage.sentences) for passage in _passages(source, tokenisation, options)]

    if isinstance(source, Sentences) or source == STDIN or Path(source).is_fifo():  # A pipe can be read only once.
        return read(reading)
    how = {name: value for name, value in reading.items() if value != getattr(ReadOptions, name, None)}
    where = {name: how.pop(name) for name in ("token_column", "sheet", "delimiter", "header") if name in how}
    readings, errors = [], []
    for way in [how, {}] if how else [{}]:
        for options in [way | where, way] if where else [way]:
            try:
                readings.append(read(options))
                break
            except InputError as error:
                errors.append(error)
    if not readings:
        raise errors[0]
    return [words for each in readings for words in each]


def _of_sentences(sentences: Sentences) -> Iterator[Passage]:
    """Yield passages in which each sentence is a row, so that it can be found again."""
    for rows in batches(sentences.offsets, PIECE_SIZE // 4):
        batch = sentences.take(rows)
        if len(batch.tokens):
            yield passage_of_rows(batch, "<sentences>", rows.start)
