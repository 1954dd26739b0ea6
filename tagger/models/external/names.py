"""The kinds of external model, and their names, such as `hf:OWNER/NAME` or a folder, with options after a `+`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tagger.models.external.description import Description
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike

_TO_CONLL = {"PERSON": "PER", "GPE": "LOC", "FAC": "LOC"}
_CONFIG = "config.json"
_SWITCHES = ("conll", "iob1", "bfloat16", "float32")


class Kind(NamedTuple):
    opener: str
    """This is the `module:callable` that makes an `Annotator` from an `ExternalName`."""
    extra: str | None = None
    """This extra installs the libraries that the module imports."""
    files: tuple[str, ...] = ()
    """A folder that holds all of these is a model of this kind, and needs no prefix."""
    settings: tuple[str, ...] = ()
    """A model of this kind takes these keywords of `load`."""


KINDS = {
    "spacy": Kind("tagger.models.external.spacy_pipeline:PipelineAnnotator", files=("config.cfg", "meta.json")),
    "hf": Kind("tagger.models.external.hugging_face:open_classifier", extra="transformers", files=(_CONFIG,)),
    "gliner": Kind(
        "tagger.models.external.gliner_model:GlinerAnnotator", "gliner", ("gliner_config.json",), ("describe",)
    ),
    "llm": Kind("tagger.models.external.llm:LLMAnnotator", extra="llm", settings=("describe", "endpoint", "examples")),
}
"""Each kind of external model is listed under the prefix of its names."""


class ExternalName(NamedTuple):
    prefix: str
    location: str
    """This is a folder, or a name that the model's library knows."""
    options: tuple[str, ...] = ()
    description: Description | None = None

    @staticmethod
    def of(model: PathLike) -> "ExternalName | None":
        """Parse a model's name, or return None if it names no external model."""
        if Path(model).is_file():
            return None
        before, colon, after = str(model).partition(":")
        prefix, location = (before, after) if colon and before in KINDS else (None, str(model))
        options: list[str] = []
        while "+" in location and not Path(location).exists():
            location, _, last = location.rpartition("+")
            options.insert(0, last)
        prefix = prefix or _prefix_of(Path(location))
        if prefix is None:
            return None
        if not location:
            raise InputError("name a model after the colon, as in hf:OWNER/NAME or spacy:en_core_web_sm", model)
        for each in options:
            if each not in _SWITCHES and not all(each.partition("=")):
                raise InputError(f"there is no option +{each}; there are +{', +'.join(_SWITCHES)} and +OLD=NEW", model)
        return ExternalName(prefix, location, tuple(options))

    def __str__(self) -> str:
        return "+".join([f"{self.prefix}:{self.location}", *self.options])

    @property
    def folder(self) -> Path | None:
        return Path(self.location) if self.prefix != "llm" and Path(self.location).is_dir() else None

    def absolute(self) -> "ExternalName":
        """Return a name that holds in any working folder."""
        return self._replace(location=str(self.folder.resolve())) if self.folder else self

    def public(self) -> str:
        """Return the name without the folders of its user's machine."""
        return str(self._replace(location=self.folder.resolve().name) if self.folder else self)

    def as_vectors(self) -> str:
        """Return the name of the model as a source of word vectors."""
        return str(self.folder.resolve()) if self.folder else f"{self.prefix}:{self.location}"

    def is_model(self) -> bool:
        """Return False if this names a corpus, as `hf:OWNER/NAME` may. On the hub, only a model has a config.json."""
        if self.prefix != "hf" or self.options:
            return True
        if self.folder:
            return any(self.folder.glob("*.safetensors")) or any(self.folder.glob("pytorch_model*.bin"))
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        with suppress(OSError, ValueError):
            config = try_to_load_from_cache(self.location, _CONFIG) or hf_hub_download(self.location, _CONFIG)
            return isinstance(config, str)
        return False

    def new_names(self, known: list[str]) -> dict[str, str]:
        """Return the new name that the options give to each of the types or tags that they rename."""
        asked = dict(each.split("=", 1) for each in self.options if each not in _SWITCHES)
        for old in asked.keys() - set(known):
            raise InputError(f"there is no {old!r} to rename; the model has {', '.join(known)}", str(self))
        return (_TO_CONLL if "conll" in self.options else {}) | asked

    @contextmanager
    def importing(self) -> Iterator[None]:
        """Turn a library that is missing into an error that names the extra to install."""
        try:
            yield
        except ModuleNotFoundError as error:
            if (extra := KINDS[self.prefix].extra) is None:
                raise
            remedy = f"install it with: pip install 'seqtagger[{extra}]'"
            raise InputError(f"this model needs {error.name}; {remedy}", str(self)) from None


def _prefix_of(folder: Path) -> str | None:
    for prefix, kind in KINDS.items():
        if kind.files and all((folder / file).is_file() for file in kind.files):
            return prefix
    return None
