"""Distilling a teacher into a student, and measuring how well the student learned."""

import timeit
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tagger.choices import StudentKind
from tagger.corpus import Corpus
from tagger.corpus.matching import Comparison, Side, spans_of
from tagger.data.arrays import batches
from tagger.data.sentences import Sentences
from tagger.data.tag_set import TagSet
from tagger.data.tags import Tags
from tagger.features.vectors.sources import listed_sources, reduced_table
from tagger.formats.passages import public_name
from tagger.formats.sources import as_corpus
from tagger.jobs.distilling.calibration import calibrate_by_teacher
from tagger.jobs.distilling.examples import gold_in_teachers_terms, mix_teacher
from tagger.jobs.distilling.from_llm import LLMTeacher
from tagger.jobs.distilling.from_rules import DROPOUT, mix_rules
from tagger.jobs.distilling.labelling import Labelled, annotator_of, label
from tagger.jobs.distilling.teacher import EncoderTeacher, ExternalTeacher, Teacher, TeacherLike, open_teacher
from tagger.jobs.distilling.text import Text
from tagger.models import CRF, NeuralCRF, Tagger, Transformer
from tagger.models.crf_model import GazetteerLike
from tagger.models.estimator import Estimator
from tagger.models.external.description import TypesLike
from tagger.models.familiarity import sentence_keys
from tagger.models.inputs import CorpusLike, SentencesLike, TextsLike
from tagger.models.loading import load, model_class
from tagger.models.rules_model import RulesModel
from tagger.models.stored_source import StoredSource
from tagger.models.transformer.folder import check_folder
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike
from tagger.runtime.notices import log
from tagger.text import Tokenisation

_LITTLE_TEXT = 20_000  # tokens
_TIMED_TOKENS = 200_000
_NEGLIGIBLE_SHARE = 0.05
"""If more of the text was held out, a transformer's student is trained again on all of it once it is measured."""
_NETWORK_WEIGHT = 0.5
"""Held-out text would choose the CRF alone, which remembers that text's names, and does worse on new ones."""


class DevScores(NamedTuple):
    """Each is the F1, or the accuracy, on the dev corpus."""

    teacher: float | None
    """An LLM is not scored, since that would go beyond its budget."""
    student: float
    labels_alone: float | None
    """A model like the student was trained on just the gold corpora, if there are any."""

    @property
    def student_is_best(self) -> bool:
        return self.labels_alone is None or self.student >= self.labels_alone


class Distilled(NamedTuple):
    student: Estimator
    """If the model of the labels alone scores better on the dev corpus, it is that one."""
    agreement: float | None
    """This is the F1 on the teacher's types, or the accuracy, against its tags on held-out text, if any."""
    held_out_tokens: int
    teacher_speed: float | None
    """Both speeds are in tokens a second. An LLM is not timed, nor are rules, which nobody distils for speed."""
    student_speed: float
    dev_scores: DevScores | None = None


def distill(
    teacher: TeacherLike,
    sources: PathLike | Sequence[PathLike | Corpus] | SentencesLike = (),
    *,
    texts: str | TextsLike | None = None,
    train: CorpusLike | Sequence[CorpusLike] | None = None,
    dev: CorpusLike | None = None,
    save_teacher: PathLike | None = None,
    describe: TypesLike | None = None,
    endpoint: str | None = None,
    examples: CorpusLike | None = None,
    budget: int | None = None,
    encoder: str | None = None,
    model: str | None = None,
    column: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    delimiter: str | None = None,
    header: int | str | None = None,
    lines: str = "auto",
    lang: str | None = None,
    tokenisation: str | None = None,
    random_state: int | None = None,
    calibrate: bool | None = None,
    context: bool | None = None,
    vectors: PathLike | Sequence[PathLike] | None = None,
    gazetteers: GazetteerLike | Sequence[GazetteerLike] | Mapping[str, GazetteerLike] | None = None,
    epochs: int | None = None,
    dropout: float | None = None,
    network_weight: float | None = None,
    smoothing: str | None = None,
    k: float | None = None,
    order: int | None = None,
    own_words: int | None = None,
) -> Distilled:
    """Train a fast model on text that the teacher labels.

    The teacher is a model or its name, or a function from a list of texts to each one's (start, end, type) spans.
    An encoder that cannot tag yet is first fine-tuned on `train`, and `save_teacher` names a folder to keep it in.
    `describe`, `endpoint` and `examples` are as in `load`. An LLM labels only `budget` sentences, 500 by default, from
    which `encoder` learns to label the rest. That is "hf:OWNER/NAME" or "none", and by default it suits the language.
    `sources` are files, folders or corpora, whose tags are ignored, or tokenised sentences; `texts` are raw documents.
    `train` is a gold corpus or a list of them. On `dev`, the student is compared with a model of `train` alone.
    `model` is the student's kind, and the keywords from `lang` on are the settings of its class. By default it has the
    teacher's vectors, and is neural if it has any.
    """
    corpora = train if isinstance(train, list | tuple) else [] if train is None else [train]
    golds = [*map(as_corpus, corpora)]
    dev = None if dev is None else as_corpus(dev, default_split="dev")
    shared = _given(lang=lang, tokenisation=tokenisation, random_state=random_state)
    settings = shared | _given(calibrate=calibrate, context=context, vectors=vectors, gazetteers=gazetteers)
    settings |= _given(epochs=epochs, dropout=dropout, network_weight=network_weight)
    settings |= _given(smoothing=smoothing, k=k, order=order, own_words=own_words)
    if not (describe is None and endpoint is None and examples is None):
        if isinstance(teacher, Tagger):
            raise InputError("this teacher is loaded already; give its description and endpoint to `load`")
        teacher = load(teacher, describe=describe, endpoint=endpoint, examples=examples)
    opened = open_teacher(teacher, golds, dev, shared)
    llm = None
    if isinstance(opened, ExternalTeacher) and opened.model.annotator.is_metered:
        llm = LLMTeacher(opened.model, golds, budget, encoder)
    elif budget is not None or encoder is not None:
        raise InputError(f"{option('budget')} and {option('encoder')} are for llm:NAME")
    if save_teacher is not None:
        if not (isinstance(opened, EncoderTeacher) or (llm and llm.has_encoder)):
            raise InputError(f"{option('save_teacher')} is for an encoder that is fine-tuned here, and this one tags")
        check_folder(save_teacher)
    student = _student(opened, model, settings)
    cutting = _tokenisation(opened, student)
    table = {"token_column": column, "sheet": sheet, "delimiter": delimiter, "header": header}
    text = Text.read(sources, texts, cutting, encoding=encoding, lines=lines, **table)
    if (size := len(text.sentences.tokens)) < _LITTLE_TEXT and not golds:
        log.warning("%s tokens will teach the student little; give some hundred thousand.", f"{size:,}")
    if llm:
        opened = llm.assistant(text.sentences, dev, shared, needs_encoder=save_teacher is not None)
        student = _student(opened, model, settings)
    if text.is_raw:
        student.set_params(lang=cutting.lang, tokenisation=cutting.kind)

    with opened.ready_for(text.sentences) as tagger:
        if save_teacher is not None:
            tagger.save(save_teacher)
            log.info("Wrote %s.", save_teacher)
        golds = [gold_in_teachers_terms(tagger, gold) for gold in golds]
        dev = dev and gold_in_teachers_terms(tagger, dev)
        text, labelled = _without_unlabelled(text, label(tagger, text.sentences))
        agreement, held_out_tokens = _teach(student, tagger, text, labelled, golds, dev, llm)
        student.trained.trained_on["teacher"] = (llm or opened).name
        scores = None
        if dev:
            student, scores = _better_on_dev(student, None if llm else tagger, golds, dev)
    if text.is_raw:
        student.trained.tokenisation = cutting
    teacher_speed = None
    if not (llm or isinstance(tagger, RulesModel)):
        teacher_speed = opened.speed(labelled) if annotator_of(tagger) else _speed(tagger, text.sentences)
    return Distilled(student, agreement, held_out_tokens, teacher_speed, _speed(student, text.sentences), scores)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _student(teacher: Teacher, kind: str | None, settings: dict[str, Any]) -> Estimator:
    """Return the untrained student, after checking whatever can be checked before the teacher spends an hour."""
    if kind not in (None, *StudentKind):
        raise InputError(f"{option('model')} is one of {', '.join(StudentKind)}, and not {kind!r}")
    if kind != "hmm":
        for source in listed_sources(settings.get("vectors")):
            if not isinstance(source, StoredSource):
                reduced_table(source)
        if isinstance(teacher.model, CRF):
            settings = {"gazetteers": teacher.model.gazetteers} | settings
        if isinstance(teacher.model, RulesModel):
            settings = {"dropout": DROPOUT} | settings
        if settings.get("vectors") is None:
            settings = settings | {"vectors": _teachers_vectors(teacher)}
    student = model_class(kind or ("neural" if settings["vectors"] else "crf"))()
    if isinstance(student, NeuralCRF) and settings["vectors"]:
        student.network_weight = _NETWORK_WEIGHT
    return student.set_params(**settings)


def _teachers_vectors(teacher: Teacher) -> Any:
    if not teacher.vectors or isinstance(teacher.model, CRF):
        return teacher.vectors
    try:
        reduced_table(teacher.vectors)
    except InputError:
        log.info("The teacher has no word vectors that can be read; %s gives the student some.", option("vectors"))
        return None
    log.info("The student gets the teacher's own word vectors; %s gives it others.", option("vectors"))
    return teacher.vectors


def _tokenisation(teacher: Teacher, student: Estimator) -> Tokenisation:
    """Return the teacher's way to cut text, unless the student was given another language or kind."""
    own = teacher.tokenisation
    kind, lang = student.tokenisation or own.kind, student.lang or own.lang
    return own if (kind, lang) == (own.kind, own.lang) else Tokenisation(kind, lang)


def _without_unlabelled(text: Text, labelled: Labelled) -> tuple[Text, Labelled]:
    """Leave out the sentences that the teacher gave no answer for, so that the student does not take them for O."""
    rows = labelled.answered_rows()
    if len(rows) == len(text.sentences):
        return text, labelled
    if len(rows) < 2:
        raise InputError("the teacher left the text unlabelled, so there is nothing to learn")
    counts = f"{len(text.sentences) - len(rows):,} of {len(text.sentences):,}"
    log.warning("The teacher left %s sentences unlabelled, and they are not learned from.", counts)
    return text._replace(sentences=text.sentences.take(rows)), labelled.take(rows)


def _teach(
    student: Estimator,
    teacher: Tagger,
    text: Text,
    labelled: Labelled,
    golds: list[Corpus],
    dev: Corpus | None,
    llm: LLMTeacher | None,
) -> tuple[float | None, int]:
    """Train the student, and return its agreement with the teacher and the number of tokens held out for that."""
    if teacher.finds_spans and not golds and not labelled.tags.ids.any():
        raise InputError("the teacher finds no entity in this text, so there is nothing to learn")
    held_out = text.held_out()
    learned = np.delete(np.arange(len(text.sentences)), held_out)
    if isinstance(teacher, RulesModel):
        log.info("The student should find more than the rules do, so a low agreement with them is no fault.")
    dev = _fit(student, teacher, text.sentences.take(learned), labelled.take(learned), golds, dev)
    rows, tags = llm.answers_among(held_out) if llm else (held_out, labelled.tags.take(held_out))
    check = text.sentences.take(rows)
    agreement = _score(tags, student.best_tags(check), teacher.tag_set)

    # An encoder that has learned an LLM's labels is calibrated to those, and not to the truth.
    if isinstance(teacher, Transformer) and not llm:
        if student.calibrate and not dev and student.labels == teacher.labels:
            calibrate_by_teacher(student, teacher, check, labelled.take(held_out).marginals)
        if len(check.tokens) > _NEGLIGIBLE_SHARE * len(text.sentences.tokens):
            calibration = student.trained.calibration
            if not _fit(student, teacher, text.sentences, labelled, golds, dev):
                student.trained.calibration = calibration
    if familiarity := student.trained.familiarity:  # The teacher's sentences are still worth labelling, or scoring on.
        gold_keys = [sentence_keys(gold.sentences) for gold in golds]
        familiarity.sentences = np.unique(np.concatenate([np.zeros(0, np.int64), *gold_keys]))
    sources = [*text.names, *(source for gold in golds for source in gold.sources)]
    student.trained.trained_on["sources"] = [*map(public_name, sources)]
    student.trained.trained_on["agreement"] = agreement and round(agreement, 4)
    return agreement, len(check.tokens)


def _fit(
    student: Estimator, teacher: Tagger, text: Sentences, labelled: Labelled, golds: list[Corpus], dev: Corpus | None
) -> Corpus | None:
    """Train the student on the teacher's labels and the gold corpora, and return `dev` if it could be used."""
    shared = {name: getattr(student, name, None) for name in ("vectors", "gazetteers", "lang", "tokenisation")}
    taught = text, labelled, golds, CRF(calibrate=False).set_params(**shared)
    examples = mix_rules(teacher, *taught) if isinstance(teacher, RulesModel) else mix_teacher(teacher, *taught)
    log.info("Training the %s on %s tokens.", type(student).__name__, f"{len(examples.weights):,}")
    # A dev corpus that lacks some of the types would count their entities as mistakes.
    if dev and teacher.finds_spans and not set(TagSet.of_iob2(examples.tags.names).types) <= set(dev.tag_set.types):
        dev = None
    examples.teach(student, dev)
    return dev


def _better_on_dev(
    student: Estimator, teacher: Tagger | None, golds: list[Corpus], dev: Corpus
) -> tuple[Estimator, DevScores]:
    """Return the better of the student and a model of the gold corpora alone, and all three scores."""

    def score(tags: Tags) -> float:
        return _score(dev.tags, tags, dev.tag_set) or 0.0

    alone = None
    if golds:
        log.info("Training a model on the labels alone, to compare.")
        alone = replace(student).fit(Corpus.concat(golds), dev=dev)
    scores = DevScores(
        teacher=None if teacher is None else score(label(teacher, dev.sentences).tags),
        student=score(student.best_tags(dev.sentences)),
        labels_alone=score(alone.best_tags(dev.sentences)) if alone else None,
    )
    return student if alone is None or scores.student_is_best else alone, scores


def _score(gold: Tags, predicted: Tags, tag_set: TagSet) -> float | None:
    """Return the F1 on a tag set's types, or the accuracy, or None if neither side has a case."""
    sides = (Side(spans_of(tags, tag_set)).of_types(tag_set.types or None) for tags in (gold, predicted))
    comparison = Comparison.on_tokens(next(sides), next(sides), gold)
    cases = len(comparison.right) + len(comparison.found)
    return 2 * int(comparison.right.sum()) / cases if cases else None


def _speed(model: Tagger, sentences: Sentences) -> float:
    """Return the tokens tagged in a second, by the better of two runs, since the first may load machine code."""
    sample = sentences.take(batches(sentences.offsets, _TIMED_TOKENS)[0])
    seconds = min(timeit.repeat(lambda: model.best_tags(sample.take(slice(None))), number=1, repeat=2))
    return len(sample.tokens) / seconds
