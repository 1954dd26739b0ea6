"""Tables of vectors, and the linear maps of them that models learn."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.matrices import multiply
from tagger.data.stored import Stored, require
from tagger.data.strings import Strings
from tagger.features.spelling import normalised
from tagger.features.vectors.compression import principal_axes, quantised, root_mean_square
from tagger.features.vectors.floret import HashedNgrams
from tagger.features.vectors.subwords import Subwords
from tagger.features.vectors.summing import QuantisedRows

_REDUCED_DIMENSIONS, _CORPUS_DIMENSIONS = 384, 192
_WORDS_PER_DIMENSION = 600  # A corpus with very many different words can learn from more dimensions.
_SAMPLE_ROWS, _ROWS_AT_ONCE = 8000, 2048


class VectorTable(NamedTuple):
    vocabulary: Subwords | HashedNgrams
    rows: QuantisedRows

    @property
    def dimensions(self) -> int:
        return self.rows.values.shape[1]

    def vectors(self, words: Strings, spelling: Array) -> Array:
        """Return the words' vectors, (words, dimensions). A word without any piece has zeros."""
        vectors = np.zeros((len(words), self.dimensions), np.float32)
        self.vocabulary.add_vectors(self.rows, normalised(words), spelling, vectors)
        return vectors

    def reduced(self) -> "VectorTable":
        """Return the table centred, with rows of length 1, in at most _REDUCED_DIMENSIONS principal components."""
        mean = _sample(self.rows.values).astype(np.float32).mean(axis=0)

        def standardised(rows: Array) -> Array:
            rows = rows - mean
            if isinstance(self.vocabulary, HashedNgrams):  # The length of an n-gram's row is its weight.
                return rows
            return rows / np.maximum(np.sqrt(np.square(rows).sum(axis=1, keepdims=True)), 1e-12)

        if self.dimensions <= _REDUCED_DIMENSIONS:
            return self._mapped(standardised, precision=0.1)
        axes = principal_axes(standardised(_sample(self.rows.values)), _REDUCED_DIMENSIONS)
        return self._mapped(lambda rows: multiply(standardised(rows), axes), precision=0.1)

    def times(self, weights: Array, precision: float) -> "VectorTable":
        """Return the table whose vectors are these times `weights`, (dimensions, outputs)."""
        weights = weights * np.float32(self.rows.step)
        return self._mapped(lambda rows: multiply(rows, weights), precision)

    def _mapped(self, function: Callable[[Array], Array], precision: float) -> "VectorTable":
        """Map the rows, a few at a time, and round them to steps of `precision` times their typical value."""
        values, sample = self.rows.values, function(_sample(self.rows.values))
        step = max(precision * root_mean_square(sample), float(np.abs(sample).max()) / 127)
        mapped = np.empty((len(values), sample.shape[1]), np.int8)
        for at in range(0, len(values), _ROWS_AT_ONCE):
            mapped[at : at + _ROWS_AT_ONCE] = quantised(function(values[at : at + _ROWS_AT_ONCE]), step)
        return VectorTable(self.vocabulary, QuantisedRows(mapped, step))

    def to_stored(self) -> Stored:
        stored, values = self.vocabulary.to_stored(), self.rows.values
        stored.header["step"] = self.rows.step
        stored.arrays["rows"] = values if values.dtype == np.int8 else values.astype(np.float16)
        return stored

    @staticmethod
    def from_stored(stored: Stored) -> "VectorTable":
        if stored.arrays["rows"].dtype == np.int8:
            values = stored.array("rows", np.int8, None, None)
        else:
            values = stored.array("rows", np.float16, None, None).astype(np.float32)
        vocabulary = {"subwords": Subwords, "floret": HashedNgrams}[stored.header["cutting"]]
        rows = QuantisedRows(values, float(stored.number("step", 0, 1e4)))
        return VectorTable(vocabulary.from_stored(stored, len(values)), rows)  # type: ignore[attr-defined]


class MappedVectors(NamedTuple):
    """This sums a word's vectors from several tables, each times a matrix."""

    tables: Sequence[VectorTable] = ()
    weights: Sequence[Array] | None = None
    """(dimensions, outputs) for each table, or None once they are folded into the tables."""

    def add_to(self, total: Array, words: Strings, spelling: Array) -> None:
        """Add each word's sum to `total`, (words, outputs)."""
        words = normalised(words) if self.tables else words
        for i, table in enumerate(self.tables):
            if self.weights is None:
                table.vocabulary.add_vectors(table.rows, words, spelling, total)
            else:
                total += multiply(table.vectors(words, spelling), self.weights[i])

    def folded(self, precision: float) -> "MappedVectors":
        """Return the tables times their weights, which are smaller and leave no product for tagging to take."""
        pairs = zip(self.tables, self.weights or (), strict=True)
        return MappedVectors([table.times(weights, precision) for table, weights in pairs])

    def store(self, stored: Stored) -> None:
        stored.header["vector_tables"] = len(self.tables)
        for i, table in enumerate(self.tables):
            stored.put_part(f"vectors_{i}", table.to_stored())

    @staticmethod
    def restore(stored: Stored, outputs: int) -> "MappedVectors":
        tables = [VectorTable.from_stored(stored.part(f"vectors_{i}")) for i in range(stored.header["vector_tables"])]
        require(all(table.dimensions == outputs for table in tables), "vectors")
        return MappedVectors(tables)


class CorpusVectors:
    """This holds the vectors of a corpus's words from all tables side by side, in those words' principal axes."""

    def __init__(self, tables: Sequence[VectorTable], words: Strings, spelling: Array) -> None:
        self._tables, self._axes, parts = tables, [], []
        covered = np.zeros(len(words), bool)
        dimensions = max(_CORPUS_DIMENSIONS, len(words) // _WORDS_PER_DIMENSION)
        for table in tables:
            vectors = table.vectors(words, spelling)
            self._axes.append(principal_axes(_sample(vectors), dimensions) / np.float32(len(tables) ** 0.5))
            parts.append(multiply(vectors, self._axes[-1]))
            covered |= vectors.any(axis=1)
        self.coverage = float(covered.mean())
        self.values = np.pad(np.hstack(parts), ((0, 1), (0, 0)))
        """(words + 1, dimensions), of length about 1. The last is zeros, for the edge of a sentence."""

    def mapped(self, weights: Array) -> MappedVectors:
        """Return the map that gives `values @ weights` for any word, also one outside the corpus."""
        parts = np.split(weights, np.cumsum([axes.shape[1] for axes in self._axes]))
        return MappedVectors(self._tables, [multiply(*pair) for pair in zip(self._axes, parts, strict=False)])


def _sample(rows: Array) -> Array:
    return rows[:: 1 + len(rows) // _SAMPLE_ROWS]
