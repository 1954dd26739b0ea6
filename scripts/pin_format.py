"""Save a model of each kind, with what it answers, for tests/models/test_released.py to hold later releases to.

    python -m scripts.pin_format FOLDER

Run it once, when a model format is released, with a new FOLDER under tests/models/fixtures.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

import tagger

CORPORA = Path(__file__).parents[1] / "corpora"
ODD_WORDS = ["'s", "5,000", "10:20", "Zoe\u0308", "O’Neil", "KÖLN", "한강", "whe", "e-mail", "?!", "x" * 60, "A1"]


def toy_encoder(folder: Path, words: list[str]) -> Path:
    """Save random vectors for the commonest words and for single letters."""
    letters = sorted({letter for word in words for letter in word})
    pieces = [word for word, _ in Counter(words).most_common(150) if len(word) > 1]
    pieces += [*letters, *(f"##{piece}" for piece in [*letters, "whe", "ing", "ed"])]
    table = np.random.default_rng(0).normal(size=(len(pieces), 8)).astype(np.float32)
    (folder / "vocab.txt").write_text("\n".join(pieces), "utf-8")
    save_file({"word_embeddings.weight": table}, folder / "model.safetensors")
    return folder


def answers(model: tagger.Tagger, sentences: list[list[str]], text: str) -> dict[str, list]:
    found, document = model.decode(sentences), model.tag(text)
    return {
        "tags": [" ".join(tags) for tags in found.tags],
        "log_scores": found.log_scores.round(4).tolist(),
        "confidences": found.confidences[:40].round(5).tolist(),
        "text_tags": document.tags,
        "text_probabilities": document.prediction.probabilities[:40].round(5).tolist(),
    }


def main(folder: Path) -> None:
    names = tagger.read(CORPORA / "news" / "train.conll")
    words = names.sentences.to_lists()
    parts_of_speech = tagger.Corpus.of(words, tagger.load("en-pos").predict(words))
    sentences = [*tagger.read(CORPORA / "news" / "test.conll").sentences[:30], ODD_WORDS]
    text = (CORPORA / "news.txt").read_text("utf-8")
    with tempfile.TemporaryDirectory() as scratch:
        vectors = toy_encoder(Path(scratch), [word for sentence in words for word in sentence])
        models = {
            "hmm-entities": tagger.HMM().fit(names),
            "hmm-order-2": tagger.HMM(order=2).fit(parts_of_speech),
            "hmm-add-k": tagger.HMM(smoothing="add-k").fit(parts_of_speech),
            "crf-vectors": tagger.CRF(vectors=vectors, gazetteers={"places": ["Porto", "New York"]}).fit(names),
            "neural": tagger.NeuralCRF(vectors=vectors, network_weight=0.5).fit(names),
        }
    folder.mkdir()
    expected = {}
    for name, model in models.items():
        model.save(folder / f"{name}.model")
        expected[f"{name}.model"] = answers(model, sentences, text)
    (folder / "expected.json").write_text(json.dumps({"sentences": sentences, "text": text, "models": expected}) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
