"""Training en-pos."""

from pathlib import Path

from scripts.built_in.conventions import TOKENISATION
from scripts.built_in.vectors import BERT, pruned_spacy_table
from tagger import Corpus, NeuralCRF, read
from tagger.models.neural.learner import Recipe


def train_parts_of_speech(folder: Path) -> NeuralCRF:
    treebank, dev = (read(folder / "en_ewt" / f"{split}.conllu") for split in ("train", "dev"))
    corpus = Corpus.concat([treebank, read(folder / "en_ner_more" / "gum.conllu.gz")])
    model = NeuralCRF(vectors=[pruned_spacy_table(100_000, 68_000), BERT], epochs=24)
    model.recipe = Recipe(channels=128, most_features=20_000, vector_precision=0.35)
    model.fit(corpus, dev=dev).trained.tokenisation = TOKENISATION
    return model
