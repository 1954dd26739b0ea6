"""How an external model is named: `hf:OWNER/NAME`, `spacy:NAME` or a folder, and then options, each after a `+`."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike

_TO_CONLL = {"PERSON": "PER", "GPE": "LOC", "FAC": "LOC"}
_CONFIG = "config.json"
_SWITCHES = ("conll", "iob1", "bfloat16")


class ExternalName(NamedTuple):
    library: str
    """`hf` or `spacy`."""
    place: str
    """A name that the library knows, or a folder."""
    options: tuple[str, ...] = ()

    @staticmethod
    def of(model: PathLike) -> "ExternalName | None":
        """None for what is no external model."""
        prefix, _, rest = str(model).partition(":")
        library, place = (prefix, rest) if prefix in ("hf", "spacy") else (None, str(model))
        if Path(model).is_file():
            return None
        options: list[str] = []
        while "+" in place and not Path(place).exists():
            place, _, last = place.rpartition("+")
            options.insert(0, last)
        library = library or _library_of(Path(place))
        if library is None:
            return None
        if not place:
            raise InputError("name a model after the colon, as in hf:OWNER/NAME or spacy:en_core_web_sm", model)
        for each in options:
            if each not in _SWITCHES and not all(each.partition("=")):
                raise InputError(f"there is no option +{each}; there are +conll, +iob1, +bfloat16 and +OLD=NEW", model)
        return ExternalName(library, place, tuple(options))

    def __str__(self) -> str:
        return "+".join([f"{self.library}:{self.place}", *self.options])

    @property
    def folder(self) -> Path | None:
        return Path(self.place) if Path(self.place).is_dir() else None

    def is_model(self) -> bool:
        """On the hub a data set may have the name instead, and only a model has a config.json."""
        if self.library == "spacy" or self.options:
            return True
        if self.folder:
            return any(self.folder.glob("*.safetensors")) or any(self.folder.glob("pytorch_model*.bin"))
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        with suppress(OSError, ValueError):
            return isinstance(try_to_load_from_cache(self.place, _CONFIG) or hf_hub_download(self.place, _CONFIG), str)
        return False

    def new_names(self, known: list[str]) -> dict[str, str]:
        """What the options call some of these types or tags."""
        asked = dict(each.split("=", 1) for each in self.options if each not in _SWITCHES)
        for old in asked.keys() - set(known):
            raise InputError(f"there is no {old!r} to rename; the model has {', '.join(known)}", str(self))
        return (_TO_CONLL if "conll" in self.options else {}) | asked


def _library_of(folder: Path) -> str | None:
    if (folder / "config.cfg").is_file() and (folder / "meta.json").is_file():
        return "spacy"
    return "hf" if (folder / _CONFIG).is_file() else None
