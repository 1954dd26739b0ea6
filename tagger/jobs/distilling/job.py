"""From a teacher and text to a student, and how well it learned."""

import timeit
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from tagger.choices import MODELS
from tagger.corpus.matching import Comparison, Side, spans_of
from tagger.data.arrays import batches
from tagger.data.sentences import Sentences
from tagger.data.tags import Tags
from tagger.features.vectors.sources import listed_sources, reduced_table
from tagger.formats.passages import public_name
from tagger.formats.sources import as_corpus
from tagger.jobs.distilling.examples import gold_in_teachers_terms, mix_teacher
from tagger.jobs.distilling.from_rules import DROPOUT, mix_rules
from tagger.jobs.distilling.labelling import label
from tagger.jobs.distilling.text import Text
from tagger.models import CRF, NeuralCRF, Tagger, load
from tagger.models.estimator import Estimator
from tagger.models.external.model import ExternalModel
from tagger.models.external.names import ExternalName
from tagger.models.familiarity import sentence_keys
from tagger.models.kept import Kept
from tagger.models.loading import model_class
from tagger.models.rules_model import RulesModel
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike
from tagger.runtime.notices import log
from tagger.text import Tokenisation

_LITTLE_TEXT = 20_000  # tokens
_TIMED_TOKENS = 200_000
_NETWORK_WEIGHT = 0.5
"""Held-out text would choose the CRF alone, which remembers that text's names, and does worse on new ones."""


class Distilled(NamedTuple):
    student: Estimator
    agreement: float | None
    """On held-out text, with the teacher's tags as the gold ones: F1 on its types, or accuracy. None without cases."""
    held_out_tokens: int
    teacher_speed: float
    """In tokens a second."""
    student_speed: float


def distill(
    teacher: Tagger | PathLike,
    sources: Any = (),
    *,
    texts: Any = None,
    train: Any = None,
    model: str | None = None,
    column: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    delimiter: str | None = None,
    header: int | str | None = None,
    lines: str = "auto",
    **settings: Any,
) -> Distilled:
    """Train a fast model on text that the teacher labels.

    `sources` are files, folders or corpora, whose tags are ignored, or tokenised sentences; `texts` are raw documents.
    `train` is a gold corpus or a list of them. `model` is the student's kind, and `settings` are its own, such as
    `vectors`. By default it has the teacher's vectors, and is neural if it has any.
    """
    name = _name_of(teacher)
    teacher = teacher if isinstance(teacher, Tagger) else load(teacher)
    student = _student(teacher, model, settings)
    corpora = train if isinstance(train, list | tuple) else [] if train is None else [train]
    golds = [gold_in_teachers_terms(teacher, as_corpus(corpus)) for corpus in corpora]
    gold_names = [source for gold in golds for source in gold.sources]
    tokenisation = _tokenisation(teacher, student)
    table = {"token_column": column, "sheet": sheet, "delimiter": delimiter, "header": header}
    text = Text.read(sources, texts, tokenisation, encoding=encoding, lines=lines, **table)
    if (size := len(text.sentences.tokens)) < _LITTLE_TEXT and not golds:
        log.warning("%s tokens will teach the student little; give some hundred thousand.", f"{size:,}")

    labelled = label(teacher, text.sentences)
    if teacher.finds_spans and not golds and not labelled.tags.ids.any():
        raise InputError("the teacher finds no entity in this text, so there is nothing to learn")
    held_out = text.held_out()
    if isinstance(teacher, RulesModel):
        log.info("The student should find more than the rules do, so a low agreement with them is no fault.")
    learned = np.delete(np.arange(len(text.sentences)), held_out)
    if text.is_raw:
        student.set_params(lang=tokenisation.lang, tokenisation=tokenisation.kind)
    shared = {name: getattr(student, name, None) for name in ("vectors", "gazetteers", "lang", "tokenisation")}
    helper = CRF(calibrate=False).set_params(**shared)
    taught = text.sentences.take(learned), labelled.take(learned), golds, helper
    examples = mix_rules(teacher, *taught) if isinstance(teacher, RulesModel) else mix_teacher(teacher, *taught)
    log.info("Training the %s on %s tokens.", type(student).__name__, f"{len(examples.weights):,}")
    examples.teach(student)
    if text.is_raw:
        student.trained.tokenisation = tokenisation
    if familiarity := student.trained.familiarity:  # the teacher's sentences are still worth labelling, or scoring on
        gold_keys = [sentence_keys(gold.sentences) for gold in golds]
        familiarity.sentences = np.unique(np.concatenate([np.zeros(0, np.int64), *gold_keys]))

    check = text.sentences.take(held_out)
    agreement = _agreement(teacher, labelled.tags.take(held_out), student.best_tags(check))
    student.trained.trained_on |= {
        "sources": list(map(public_name, text.names + gold_names)),
        "teacher": name,
        "agreement": agreement and round(agreement, 4),
    }
    teacher_speed = labelled.speed if isinstance(teacher, ExternalModel) else _speed(teacher, text.sentences)
    return Distilled(student, agreement, len(check.tokens), teacher_speed, _speed(student, text.sentences))


def _student(teacher: Tagger, kind: str | None, settings: dict[str, Any]) -> Estimator:
    """With whatever can be checked before the teacher spends an hour."""
    if kind not in (None, *MODELS):
        raise InputError(f"{option('model')} is one of {', '.join(MODELS)}, and not {kind!r}")
    if kind != "hmm":
        for source in listed_sources(settings.get("vectors")):
            if not isinstance(source, Kept):
                reduced_table(source)
        if isinstance(teacher, CRF):
            settings = {"gazetteers": teacher.gazetteers} | settings
        if isinstance(teacher, RulesModel):
            settings = {"dropout": DROPOUT} | settings
        if settings.get("vectors") is None:
            settings = settings | {"vectors": _own_vectors(teacher)}
    student = model_class(kind or ("neural" if settings["vectors"] else "crf"))()
    if isinstance(student, NeuralCRF) and settings["vectors"]:
        student.network_weight = _NETWORK_WEIGHT
    return student.set_params(**settings)


def _own_vectors(teacher: Tagger) -> Any:
    if isinstance(teacher, CRF):
        return teacher.vectors
    if not isinstance(teacher, ExternalModel):
        return None
    source = "spacy:" * (teacher.name.library == "spacy") + str(teacher.folder)
    try:
        reduced_table(source)
    except InputError:
        log.info("The teacher has no word vectors that can be read; %s gives the student some.", option("vectors"))
        return None
    log.info("The student gets the teacher's own word vectors; %s gives it others.", option("vectors"))
    return source


def _tokenisation(teacher: Tagger, student: Estimator) -> Tokenisation:
    """The teacher's, unless the student was given a language or a kind."""
    own = teacher.trained.tokenisation
    if student.lang is None and student.tokenisation is None:
        return own
    return Tokenisation(student.tokenisation or own.kind, student.lang or own.lang)


def _name_of(teacher: Tagger | PathLike) -> str:
    """Without the folders of its user's machine."""
    if isinstance(teacher, Tagger) and not isinstance(teacher, ExternalModel):
        return teacher.kind
    external = teacher.name if isinstance(teacher, ExternalModel) else ExternalName.of(teacher)
    if external is None:
        return PurePath(str(teacher)).name
    return str(external._replace(place=external.folder.resolve().name) if external.folder else external)


def _agreement(teacher: Tagger, teachers_tags: Tags, students_tags: Tags) -> float | None:
    types = teacher.tag_set.types or None
    sides = (Side(spans_of(tags, teacher.tag_set)).of_types(types) for tags in (teachers_tags, students_tags))
    comparison = Comparison.on_tokens(next(sides), next(sides), teachers_tags)
    cases = len(comparison.right) + len(comparison.found)
    return 2 * int(comparison.right.sum()) / cases if cases else None


def _speed(model: Tagger, sentences: Sentences) -> float:
    """In tokens a second, by the better of two runs, since the first may have to load machine code."""
    sample = sentences.take(batches(sentences.offsets, _TIMED_TOKENS)[0])
    seconds = min(timeit.repeat(lambda: model.best_tags(sample.take(slice(None))), number=1, repeat=2))
    return len(sample.tokens) / seconds
