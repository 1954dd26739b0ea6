"""Opening a model by its path, by the name of a built-in one, or by that of another library's."""

import errno
from pathlib import Path
from pkgutil import resolve_name

from numba.core.errors import NumbaError

from tagger.choices import MODELS
from tagger.data.stored import HEADER, Stored
from tagger.features.rules.matching import Rules
from tagger.features.rules.reading import is_rules_file
from tagger.models.estimator import Estimator
from tagger.models.external.model import ExternalModel
from tagger.models.external.names import ExternalName
from tagger.models.migrations import migrated
from tagger.models.rules_model import RulesModel
from tagger.models.tagger import Tagger
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike

_BUILT_IN = Path(__file__).parent / "built_in"
_OTHERS = "other models are named as hf:OWNER/NAME or spacy:NAME"


def model_class(kind: str) -> type[Estimator]:
    return resolve_name(MODELS[kind])


def model_path(model: PathLike) -> Path:
    """A file of that name comes before a built-in model."""
    built_in = {path.stem: path for path in _BUILT_IN.glob("*.model")}
    return Path(model) if Path(model).is_file() else built_in.get(str(model), Path(model))


def is_model(model: PathLike) -> bool:
    """Whether this names a model, whole or damaged. `hf:OWNER/NAME` may as well be a corpus."""
    if external := ExternalName.of(model):
        return external.is_model()
    return _is_ours(model) or is_rules_file(model)


def _is_ours(model: PathLike) -> bool:
    """The header is a model's first member, so its name is near."""
    if not (path := model_path(model)).is_file():
        return False
    with path.open("rb") as file:
        start = file.read(64)
    return start.startswith(b"PK") and HEADER.encode() in start


def load(model: PathLike) -> Tagger:
    """Open a model or rules file, a built-in such as "en-ner", "hf:OWNER/NAME", "spacy:NAME", or their folder."""
    if is_rules_file(model):
        return RulesModel(rules=Rules.of(model))
    path = model_path(model)
    if not path.is_file() and (external := ExternalName.of(model)):
        return ExternalModel(name=external)
    if path.is_dir():
        raise InputError("this folder holds neither a Hugging Face model nor a spaCy pipeline", model)
    if not path.exists():
        names = ", ".join(sorted(path.stem for path in _BUILT_IN.glob("*.model")))
        raise InputError(f"no such file, nor a built-in model ({names}); {_OTHERS}", model)
    if not _is_ours(path):
        raise InputError("this is not a seqtagger model; `tagger train` makes one", model)
    try:
        stored = migrated(Stored.read(path), path)
        return model_class(stored.header["kind"]).from_stored(stored)
    except Exception as error:  # zipfile, numpy and json have many ways to fail on damaged bytes
        if _is_not_the_models_fault(error):
            raise
        raise InputError(f"this model is damaged ({error}); copy or train it again", model) from None


def _is_not_the_models_fault(error: Exception) -> bool:
    """Or is one that already says what is wrong with the model."""
    if isinstance(error, InputError):
        return error.source is not None
    from_the_machine = isinstance(error, OSError) and error.errno not in (None, errno.EINVAL)  # a seek out of the file
    return from_the_machine or isinstance(error, MemoryError | ImportError | NumbaError)
