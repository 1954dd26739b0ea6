import gzip
import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from random import Random

import numpy as np
import pytest

import tagger
from scripts.built_in import business, generated, written
from tagger.text import split_texts

TYPES = {"PER", "ORG", "LOC", "ADDRESS", "DATE", "TIME", "MONEY", "PERCENT"}
FLOOR = 0.93
UNSEEN = [
    written.unmarked(line.replace("¶", "\n"))
    for line in Path(__file__).with_name("english_sentences.txt").read_text("utf-8").splitlines()
]


def rows(split):
    return business.read_records(business.LABELS / f"{split}.jsonl")


def save_texts(folder, records):
    path = folder / "en_business" / "email.jsonl.gz"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress("".join(f"{json.dumps(record)}\n" for record in records).encode()))
    return path


def test_en_ner_keeps_its_f1_on_sentences_that_it_never_saw():
    model, right, total = tagger.load("en-ner"), 0, 0
    for text, gold in UNSEEN:
        found = {(entity.start, entity.end, entity.label) for entity in model.tag(text).entities}
        right += len(found.intersection(gold))
        total += len(gold) + len(found)
    assert 2 * right / total >= FLOOR


def test_those_sentences_are_not_in_its_training_text():
    model = tagger.load("en-ner")
    sentences = split_texts([each.text for each in UNSEEN], model.tokenisation_).sentences
    is_long = np.diff(sentences.offsets) > 4  # A line such as "Regards," is in any text.
    assert is_long.sum() > 200
    assert not model.knows_sentences(sentences)[is_long].any()


def test_written_text_is_well_marked():
    excerpts = written.written_excerpts()
    assert {kind for excerpt in excerpts for _, _, kind in excerpt.entities} == TYPES
    assert not [excerpt.text for excerpt in excerpts if re.search(r"[\[\]]|^%%", excerpt.text, re.MULTILINE)]


def test_the_splits_share_no_document():
    dev, test, train = ({row["doc"] for row in rows(split)} for split in ("dev", "test", "train"))
    assert len(dev | test | train) == len(dev) + len(test) + len(train)


@pytest.mark.parametrize("split", ["dev", "test", "train"])
def test_labels_lie_in_order_within_their_excerpts(split):
    for row in rows(split):
        bounds = [0, *(bound for start, end, _ in row["entities"] for bound in (start, end)), row["end"] - row["start"]]
        assert bounds == sorted(bounds)
        assert {kind for _, _, kind in row["entities"]} <= TYPES


def test_training_leaves_out_the_documents_of_the_yardstick(tmp_path):
    records = [{"text": "Hello", "doc": rows(split)[0]["doc"]} for split in ("dev", "test", "train")]
    assert business.training_records(save_texts(tmp_path, records)) == records[2:]


def test_labels_are_joined_only_to_the_text_that_was_labelled(tmp_path, monkeypatch):
    row = {"file": "email", "record": 0, "source": "us", "start": 4, "end": 10, "entities": [[3, 6, "PER"]]}
    (tmp_path / "dev.jsonl").write_text(json.dumps(row | {"digest": business.digest("Hi Ivy")}))
    monkeypatch.setattr(business, "LABELS", tmp_path)
    save_texts(tmp_path, [{"text": "Re: Hi Ivy!"}])
    assert business.labelled_excerpts(tmp_path, "dev") == [("Hi Ivy", [(3, 6, "PER")])]
    save_texts(tmp_path, [{"text": "Re: Hi Eve!"}])
    with pytest.raises(ValueError, match="line 1: this is not the text"):
        business.labelled_excerpts(tmp_path, "dev")


def test_generated_text_is_repeatable_and_its_labels_fit_it():
    def generate(count):
        generator = generated.Generator(sources, Random(0))
        return [generator.excerpt() for _ in range(count)]

    sources = defaultdict(lambda: lambda: "Xy")
    excerpts = generate(1000)
    assert generate(20) == excerpts[:20]
    assert {name for name in sources if not name.startswith("fake_")} == set(generated.NAME_LISTS.split())
    assert {kind for excerpt in excerpts for _, _, kind in excerpt.entities} == TYPES
    for text, entities in excerpts:
        assert not re.search("[\x02-\x04¶]", text)
        assert all(text[start:end] == text[start:end].strip() != "" for start, end, _ in entities)
        assert all(first[1] <= second[0] for first, second in pairwise(entities))


@pytest.mark.slow
def test_generated_names_do_not_vary_with_the_hash_seed():
    pytest.importorskip("faker")
    program = """
from random import Random
from scripts.built_in import generated
generated.read_names = lambda folder, kind: []
city = generated.name_sources(None, Random(0))["fake_city"]
print(ascii([city() for _ in range(300)]))
"""
    environments = (os.environ | {"PYTHONHASHSEED": seed} for seed in "12")
    first, second = (subprocess.check_output([sys.executable, "-c", program], env=each) for each in environments)
    assert first == second
