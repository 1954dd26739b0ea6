"""This module writes and reads a network's part of the model file."""

import numpy as np

from tagger.data.matrices import PANEL, in_panels
from tagger.data.stored import Stored
from tagger.data.strings import Strings
from tagger.features.index import FeatureIndex
from tagger.features.vectors.compression import quantised
from tagger.features.vectors.table import MappedVectors
from tagger.features.word_counts import WordCounts
from tagger.models.neural.layers import Convolution
from tagger.models.neural.network import Network, check_architecture
from tagger.models.neural.scorer import NetworkScorer

_EMBEDDING_STEP = 1 / 16


def store_network(scorer: NetworkScorer) -> Stored:
    """Store embeddings as bytes and the other weights as float16. Rounding them a second time changes nothing."""
    network = scorer.network
    stored = Stored(
        {
            "shifts": [layer.shifts.tolist() for layer in network.layers],
            "window": scorer.window,
            "embedding_step": _EMBEDDING_STEP,
        },
        {},
    )
    for part in scorer.index, scorer.word_counts, scorer.vectors:
        part.store(stored)
    stored.arrays["embeddings"] = quantised(network.embeddings, _EMBEDDING_STEP / network.embedding_step)
    stored.arrays["output"] = network.output.astype(np.float16)
    for i, layer in enumerate(network.layers):
        stored.arrays[f"layer_{i}"] = layer.weights.astype(np.float16)
        stored.arrays[f"layer_{i}_edges"] = layer.edges.astype(np.float16)
    return stored


def restore_network(stored: Stored, state_count: int, words: Strings) -> NetworkScorer:
    index, layers = FeatureIndex.restore(stored, gram_columns=0), []
    embeddings = stored.array("embeddings", np.int8, index.row_count, None)
    output = stored.array("output", np.float16, None, -(-state_count // PANEL) * PANEL)
    width, channels = embeddings.shape[1], len(output)
    check_architecture(width, channels, stored.header["shifts"])
    for i, listed in enumerate(stored.header["shifts"]):
        shifts = np.array(listed, np.int64)
        weights = stored.array(f"layer_{i}", np.float16, channels if i else width, len(shifts) * channels)
        edges = stored.array(f"layer_{i}_edges", np.float16, len(shifts) + 1, channels)
        layers.append(Convolution(in_panels(weights), in_panels(edges), shifts))
    network = Network(embeddings, layers, in_panels(output), float(stored.number("embedding_step", 1e-4, 1e4)))
    vectors = MappedVectors.restore(stored, width)
    return NetworkScorer(
        index, WordCounts.restore(stored), network, vectors, words, state_count, int(stored.number("window", 1, 9))
    )
