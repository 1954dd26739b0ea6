"""The table of a spaCy package or saved pipeline. Only its data files are opened, so none of its code is run."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from tagger.data.stored import Stored
from tagger.data.strings import Strings
from tagger.features.spelling import normalised
from tagger.features.vectors.floret import HashedNgrams
from tagger.features.vectors.subwords import Subwords
from tagger.features.vectors.summing import QuantisedRows
from tagger.features.vectors.table import VectorTable
from tagger.runtime.errors import InputError
from tagger.runtime.parsing import read_json


def spacy_vectors_file(name: str) -> Path:
    folder = Path(name)
    if not folder.is_dir() and name.isidentifier() and (package := find_spec(name)) and package.origin:
        folder = Path(package.origin).parent
    if not name or not folder.is_dir():
        raise InputError(f"no such folder or installed package; try: python -m spacy download {name}", f"spacy:{name}")
    for pattern in "vocab/vectors", "*/vocab/vectors", "vectors":
        for path in sorted(folder.glob(pattern)):
            if path.is_file():
                return path
    raise InputError("this is not a spaCy pipeline with vectors", f"spacy:{name}")


def read_spacy_vectors(name: str, path: Path) -> VectorTable:
    try:
        rows = np.require(np.load(path, allow_pickle=False), np.float32, ["C", "W"])
        if rows.size and (rows.ndim != 2 or not np.isfinite(rows).all()):
            raise ValueError("its table is not a matrix of numbers")
        vocabulary = _vocabulary(path.parent, len(rows)) if rows.size else None
    except (ValueError, KeyError, TypeError, EOFError) as error:
        raise InputError(f"these vectors cannot be read ({error})", f"spacy:{name}") from None
    if vocabulary is None:
        raise InputError("this pipeline has no word vectors; the md and lg ones have", f"spacy:{name}")
    return VectorTable(vocabulary, QuantisedRows(rows, 1.0))


def _vocabulary(folder: Path, row_count: int) -> Subwords | HashedNgrams:
    settings = read_json(folder / "vectors.cfg") if (folder / "vectors.cfg").is_file() else {}
    if settings.get("mode") == "floret":
        values = [settings[key] for key in ("minn", "maxn", "hash_count", "hash_seed")]
        header = dict(zip(HashedNgrams._fields, [*values, ord(settings["bow"]), ord(settings["eow"])], strict=True))
        return HashedNgrams.from_stored(Stored(header, {}), row_count)

    import srsly
    from spacy.strings import get_string_id

    row_of = srsly.read_msgpack(folder / "key2row")
    words = [word for word in read_json(folder / "strings.json") if word.isprintable()]
    rows = np.array([row_of.get(get_string_id(word), row_count) for word in words], np.int64)
    order = np.argsort(rows, kind="stable")[: np.count_nonzero(rows < row_count)]
    return Subwords.of_words(normalised(Strings.from_list(words).take(order)), rows[order])
