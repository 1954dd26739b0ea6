"""Score the merging of names on Re-DocRED's gold people and organisations: `python -m scripts.bench.names FOLDER`.

A pair is two mentions of one type in one document whose spellings differ by more than case.
"""

import gzip
import json
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, combinations
from pathlib import Path
from typing import Any

import numpy as np

from scripts.tables import markdown_table
from tagger.data.sentences import Sentences
from tagger.data.spans import Spans
from tagger.text import Passage
from tagger.values.mentions import Mentions, settle

TYPES = ["ORG", "PER"]


def pairs(document: dict[str, Any]) -> Iterator[tuple[str, str, str, bool, bool]]:
    """Yield each pair's type and names, whether they are one entity, and whether they get one value."""
    origins = [0, *accumulate(map(len, document["sents"]))]
    gold = {
        (*(origins[mention["sent_id"]] + edge for edge in mention["pos"]), TYPES.index(mention["type"])): entity
        for entity, mentions in enumerate(document["vertexSet"])
        for mention in mentions
        if mention["type"] in TYPES
    }
    places = sorted(gold)
    spans = Spans(TYPES, *np.array(places, np.int64).reshape(-1, 3).T.copy())
    mentions = Mentions.of(Passage.of(Sentences.of(document["sents"]), ""), spans, None)
    rows = zip(places, mentions.names.to_list(), settle(mentions).texts.to_list(), strict=True)
    for (place, name, value), (other_place, other_name, other_value) in combinations(rows, 2):
        if place[2] == other_place[2] and name.lower() != other_name.lower():
            yield TYPES[place[2]], name, other_name, gold[place] == gold[other_place], value == other_value != ""


def table(folder: Path) -> Iterator[list[str]]:
    yield ["Split", "Type", "Precision", "Recall", "Gold pairs"]
    for split in ("dev", "test"):
        with gzip.open(folder / "en_ner_more" / f"redocred-{split}.json.gz") as file:
            found = [pair for document in json.load(file) for pair in pairs(document)]
        for types in (TYPES, *([name] for name in TYPES)):
            counts = Counter((is_same, is_merged) for name, _, _, is_same, is_merged in found if name in types)
            right = counts[True, True]
            merged, gold = right + counts[False, True], right + counts[True, False]
            yield [split, ", ".join(types), f"{100 * right / merged:.1f}", f"{100 * right / gold:.1f}", f"{gold:,}"]


if __name__ == "__main__":
    print(markdown_table(table(Path(sys.argv[1]))))
