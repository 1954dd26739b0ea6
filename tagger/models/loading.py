"""Opening a model by its path, or by the name of a built-in one."""

from pathlib import Path

from tagger.models import storage
from tagger.models.crf.model import CRF
from tagger.models.hmm.model import HMM
from tagger.models.tagger import Tagger
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike

KINDS: dict[str, type[Tagger]] = {"hmm": HMM, "crf": CRF}
_BUILT_IN = Path(__file__).parent / "built_in"


def model_path(model: PathLike) -> Path:
    """A file of that name comes before a built-in model."""
    built_in = {path.stem: path for path in _BUILT_IN.glob("*.model")}
    return Path(model) if Path(model).is_file() else built_in.get(str(model), Path(model))


def is_model(model: PathLike) -> bool:
    """Whether this names a model, whole or damaged. The header is a model's first member, so its name is near."""
    if not (path := model_path(model)).is_file():
        return False
    with path.open("rb") as file:
        start = file.read(64)
    return start.startswith(b"PK") and storage.HEADER.encode() in start


def load(model: PathLike) -> Tagger:
    """Open a model file, or a built-in model such as "en-ner"."""
    path = model_path(model)
    if not path.exists():
        names = ", ".join(sorted(path.stem for path in _BUILT_IN.glob("*.model")))
        raise InputError(f"no such file, nor a built-in model ({names})", model)
    if not is_model(path):
        raise InputError("this is not a seqtagger model; `tagger train` makes one", model)
    try:
        stored = storage.read(path)
        return KINDS[stored.header["kind"]].from_stored(stored)
    except Exception as error:  # zipfile, numpy and json have many ways to fail on damaged bytes
        if isinstance(error, InputError) and error.source:
            raise
        raise InputError(f"this model is damaged ({error}); copy or train it again", model) from None
