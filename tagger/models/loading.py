"""Opening a model by its path, or by the name of a built-in or external one."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name

from numba import NumbaError

from tagger.choices import MODELS
from tagger.corpus import Corpus
from tagger.data.stored import HEADER, Stored
from tagger.features.rules.matching import Rules
from tagger.features.rules.reading import is_rules_file
from tagger.formats.sources import as_corpus
from tagger.models.estimator import Estimator
from tagger.models.external.description import Description, TypesLike
from tagger.models.external.function import FunctionAnnotator, SpanFunction
from tagger.models.external.model import ExternalModel
from tagger.models.external.names import KINDS, ExternalName
from tagger.models.inputs import CorpusLike
from tagger.models.migrations import migrated
from tagger.models.renaming import renamed, split_new_names
from tagger.models.rules_model import RulesModel
from tagger.models.tagger import Tagger
from tagger.models.transformer.folder import OUR_FILE, is_transformer
from tagger.models.transformer.model import Transformer
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike

_BUILT_IN = Path(__file__).parent / "built_in"
_OTHERS = "other models are named as hf:OWNER/NAME, spacy:NAME, gliner:OWNER/NAME or llm:NAME"


def model_class(kind: str) -> type[Estimator]:
    return resolve_name(MODELS[kind])


def model_path(model: PathLike) -> Path:
    """Return the file that a name stands for. A file of that name comes before a built-in model."""
    model = split_new_names(model)[0]
    built_in = {path.stem: path for path in _BUILT_IN.glob("*.model")}
    return Path(model) if Path(model).is_file() else built_in.get(str(model), Path(model))


def is_model(model: PathLike) -> bool:
    """Return whether this names a model, whole or damaged. `hf:OWNER/NAME` may as well be a corpus."""
    if external := ExternalName.of(model):
        return external.is_model()
    return _is_ours(model) or is_rules_file(split_new_names(model)[0])


def _is_ours(model: PathLike) -> bool:
    """Return whether a file is a zip whose first member is our header."""
    if not (path := model_path(model)).is_file():
        return False
    with path.open("rb") as file:
        start = file.read(64)
    return start.startswith(b"PK") and HEADER.encode() in start


def settings_of(model: PathLike | SpanFunction) -> tuple[str, ...]:
    """Return the keywords of `load` that this model takes."""
    if callable(model):
        return ("describe",)
    return KINDS[external.prefix].settings if (external := _external(model)) else ()


def _external(model: PathLike) -> ExternalName | None:
    return None if is_rules_file(model) or model_path(model).is_file() else ExternalName.of(model)


def load(
    model: PathLike | SpanFunction,
    *,
    describe: TypesLike | None = None,
    endpoint: str | None = None,
    examples: CorpusLike | None = None,
) -> Tagger:
    """Open a model.

    Args:
        model: A model or rules file, a built-in such as "en-ner", "hf:OWNER/NAME", "spacy:NAME", "gliner:OWNER/NAME",
            the folder of one of those, "llm:NAME", or a function from a list of texts to each one's (start, end, type).
        describe: The types for GLiNER, an LLM or a function: a dict of descriptions, its TOML file, or a list of names.
        endpoint: The address of an LLM's server, which gets all text that the model tags.
        examples: A corpus, of which an LLM is shown a few sentences.
    """
    taken = settings_of(model)
    for name, value in {"describe": describe, "endpoint": endpoint, "examples": examples}.items():
        if value is not None and name not in taken:
            kinds = " and ".join(f"{prefix}:NAME" for prefix, kind in KINDS.items() if name in kind.settings)
            raise InputError(f"{option(name)} is for {kinds}")
    description = Description.of(describe, endpoint) if taken else None
    if description and examples is not None:
        description = description.with_examples(as_corpus(examples))
    if callable(model):
        return ExternalModel.of_function(model, description.types if description else ())
    if is_rules_file(model):
        return RulesModel(rules=Rules.of(model))
    if external := _external(model):
        return _open_external(external._replace(description=description))
    path = model_path(model)
    original, new_names = split_new_names(model)
    if new_names:
        return renamed(load(original), new_names)
    if path.is_dir():
        raise InputError("this folder holds neither a Hugging Face model nor a spaCy pipeline", model)
    if not path.exists():
        names = ", ".join(sorted(path.stem for path in _BUILT_IN.glob("*.model")))
        raise InputError(f"no such file, nor a built-in model ({names}); {_OTHERS}", model)
    if not _is_ours(path):
        raise InputError("this is not a seqtagger model; `tagger train` makes one", model)
    with _reporting_damage(model):
        stored = migrated(Stored.read(path, use_cache=path.parent == _BUILT_IN), path)
        return model_class(stored.header["kind"]).from_stored(stored)


def as_model(model: Tagger | PathLike | SpanFunction) -> Tagger:
    """Return a model to be scored or distilled. A function has no types until it is `prepared_for` its text."""
    return model if isinstance(model, Tagger) else ExternalModel.of_function(model) if callable(model) else load(model)


def prepared_for_scoring(model: Tagger, corpus: Corpus) -> Tagger:
    """Return the model. A function without types gets those that it finds here, or else the corpus's."""
    if not (isinstance(model, ExternalModel) and isinstance(model.annotator, FunctionAnnotator)):
        return model
    model.annotator.prepare(corpus.sentences)
    model.annotator.set_types(model.annotator.types or corpus.tag_set.types)
    return ExternalModel(name=model.name, annotator=model.annotator)


def _open_external(name: ExternalName) -> Tagger:
    """Open a model by its library, or as a `Transformer` if we fine-tuned it."""
    if not (name.folder and is_transformer(name.folder)) or {"conll", "iob1"} & set(name.options):
        return ExternalModel.open(name)
    with _reporting_damage(name.folder):
        model = Transformer.from_folder(migrated(Stored.read(name.folder / OUR_FILE), name.folder), name)
    new_names = name.new_names(model.tag_set.types or model.labels)
    return renamed(model, new_names) if new_names else model


@contextmanager
def _reporting_damage(model: PathLike) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The libraries have many ways to fail on damaged bytes.
        if _is_not_the_models_fault(error):
            raise
        raise InputError(f"this model is damaged ({error}); copy or train it again", model) from None


def _is_not_the_models_fault(error: Exception) -> bool:
    """Return whether an error comes from the machine, or already says what is wrong with the model."""
    if isinstance(error, InputError):
        return error.source is not None
    # EINVAL comes from a seek outside the file, which damage causes.
    from_the_machine = isinstance(error, OSError) and error.errno not in (None, errno.EINVAL)
    return from_the_machine or isinstance(error, MemoryError | ImportError | NumbaError)
