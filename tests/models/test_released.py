"""Saved models must keep giving what they gave when they were saved.

A failure here means that keys, features or smoothing changed under files that users already have. Make the change
compatible or raise the format; do not make the fixtures again.
"""

import json
from pathlib import Path

import pytest

import tagger

FIXTURES = Path(__file__).parent / "fixtures"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_a_saved_model_gives_the_same_results(name):
    found, expected = tagger.load(FIXTURES / name).decode(EXPECTED["sentences"]), EXPECTED["models"][name]
    assert found.tags.to_lists() == expected["tags"]
    for part in "probabilities", "confidences", "log_scores":
        assert getattr(found, part) == pytest.approx(expected[part], abs=1e-4)
