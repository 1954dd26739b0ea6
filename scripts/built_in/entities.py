"""Training en-ner."""

import re
from random import Random

import numpy as np

from scripts.built_in.conventions import NAME_TYPES, NO_NAME, TOKENISATION, UNKNOWN, Article
from scripts.built_in.tables import BERT, pruned_spacy_table
from scripts.built_in.variation import Renamer, cut_at_punctuation, recased, title_case
from tagger import NeuralCRF
from tagger.corpus import Corpus
from tagger.data.arrays import Array
from tagger.decoding.calibration import Calibration
from tagger.models.neural.learner import Recipe
from tagger.models.training.held_out import Hits

COPIES = {
    "wikinews": 3,
    "onestop": 2,
    "oanc": 2,
    "novels": 1,
    "wikipedia": 1,
    "wikigold": 1,
    "UNER PUD": 2,
    "UNER EWT": 1,
    "Broad Twitter Corpus": 1,
    "CrossNER": 1,
    "Re-DocRED": 1,
    "MultiCoNER": 1,
    "Few-NERD": 1,
}
"""How often each source is in the training text. Copies after the first have other names in them."""
RECASED = {str.lower: 0.14, str.upper: 0.07, title_case: 0.04}
RENAMED_SENTENCES, CUT_AT_PUNCTUATION = 0.5, 0.3


_OTHER_SCRIPT = re.compile(r"(?![\u1e00-\u1eff])(?=[^\x00-\u036f])[^\W\d_]")
_RECIPE = Recipe(
    shifts=((-2, -1, 0, 1, 2), (-1, 0, 1), (-4, 0, 4)),
    batch_tokens=2000,
    rate=0.004,
    vector_rate=5,
    word_dropout=0.5,
    rare_dropout=30,
    most_features=30_000,
    vector_precision=0.45,
)


def train_entities(sources: dict[str, list[Article]], news: Corpus) -> NeuralCRF:
    """The network alone, which leaves its vectors the room in the file. `news` only calibrates the confidences."""
    corpus, weights = as_corpus(varied(sources, Random(0)))
    model = NeuralCRF(vectors=[pruned_spacy_table(105_000, 122_000), BERT], network_weight=1, epochs=4, calibrate=False)
    model.recipe = _RECIPE
    trained = model.fit(corpus, tag_weights=weights).trained
    trained.tokenisation = TOKENISATION
    trained.trained_on["sources"] = list(COPIES)
    prediction = model.decode(news)
    is_name = np.isin(np.array(prediction.spans.types)[prediction.spans.type_ids], NAME_TYPES)
    names = prediction.spans.take(is_name).to_tags(news.sentences.offsets)
    hits = Hits.of(names, news, prediction.probabilities[is_name])
    trained.calibration = Calibration.fit(hits.probabilities, hits.right)
    return model


def as_corpus(articles: list[Article]) -> tuple[Corpus, Array]:
    """With the weights that say which tags an unlabelled token may have."""
    sentences = [sentence for article in articles for sentence in article]
    documents = [number for number, article in enumerate(articles) for _ in article]
    tags = [[None if tag in (NO_NAME, UNKNOWN) else tag for _, tag in sentence] for sentence in sentences]
    corpus = Corpus.of([[word for word, _ in sentence] for sentence in sentences], tags, documents)
    names = corpus.tag_set.names
    rows = np.vstack([np.eye(len(names)), [name[2:] not in NAME_TYPES for name in names], np.ones(len(names))])
    is_unknown = np.array([tag == UNKNOWN for sentence in sentences for _, tag in sentence])
    return corpus, rows.astype(np.float16)[np.where(corpus.tags.ids < 0, len(names) + is_unknown, corpus.tags.ids)]


def varied(sources: dict[str, list[Article]], random: Random) -> list[Article]:
    sources = {name: [*map(_in_latin_letters, sources[name])] for name in COPIES}
    rename, articles = Renamer([article for name in COPIES for article in sources[name]], random), []
    for name, copies in COPIES.items():
        articles += sources[name]
        for article in sources[name] * (copies - 1):
            articles.append([rename(each) if random.random() < RENAMED_SENTENCES else each for each in article])
    random.shuffle(articles)
    finely_cut = int(CUT_AT_PUNCTUATION * len(articles))
    articles[:finely_cut] = cut_at_punctuation(articles[:finely_cut])
    for recase, share in RECASED.items():
        articles += [recased(article, recase) for article in random.sample(articles, int(share * len(articles)))]
    return articles


def _in_latin_letters(article: Article) -> Article:
    """Wikipedia's few words of Chinese or Russian would pass for knowledge of their scripts."""
    return [sentence for sentence in article if not any(_OTHER_SCRIPT.search(word) for word, _ in sentence)]
