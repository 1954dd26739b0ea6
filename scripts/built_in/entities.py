"""Training en-ner."""

import re
from pathlib import Path
from random import Random

import numpy as np

from scripts.built_in.conventions import NAME_TYPES, TOKENISATION, Article, as_corpus, without_breaks
from scripts.built_in.teacher import fine_tuned, taught, windows
from scripts.built_in.unlabelled import GENRE_TOKENS, chosen_windows
from scripts.built_in.variation import Renamer, cells, cut_at_punctuation, recased, title_case
from scripts.built_in.vectors import BERT, gazetteer_table, pruned_spacy_table
from tagger import NeuralCRF
from tagger.corpus import Corpus
from tagger.decoding.calibration import Calibration
from tagger.models.neural.learner import Recipe
from tagger.models.training.held_out import Hits
from tagger.values.grammar import FIGURE_TYPES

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
    "labelled": 3,
    "written": 5,
    "generated": 1,
    **dict.fromkeys(GENRE_TOKENS, 1),
    "news": 3,
}
"""How often each source is in the training text. Copies after the first have other names in them."""
RELABELLED = "wikinews", "onestop", "oanc"
"""Our teacher labels these again, and spaCy's labels then have a vote."""
RECASED = {str.lower: 0.14, str.upper: 0.06, title_case: 0.03}
RENAMED_SENTENCES, CUT_AT_PUNCTUATION = 0.5, 0.3
CELLS = 12_000
EPOCHS = 6

_OTHER_SCRIPT = re.compile(r"(?![\u1e00-\u1eff])(?=[^\x00-\u036f])[^\W\d_]")
_MAIL_ADDRESS, _LONG_NUMBER = re.compile(r"\w@\w"), re.compile(r"(?:\d[().+/-]{0,2}){7}")
RECIPE = Recipe(
    shifts=((-2, -1, 0, 1, 2), (-1, 0, 1), (-4, 0, 4)),
    batch_tokens=2000,
    rate=0.004,
    vector_rate=5,
    dropout=0.1,
    word_dropout=0.5,
    rare_dropout=30,
    most_features=40_000,
    vector_precision=0.45,
)


def with_teachers_labels(sources: dict[str, list[Article]], folder: Path, work: Path) -> dict[str, list[Article]]:
    """Return the sources together with the text that the teacher labels, who is first trained on them."""
    teacher = fine_tuned(sources, work)
    texts = {genre: chosen_windows(folder, genre) for genre in GENRE_TOKENS}
    texts |= {name: list(windows(sources[name])) for name in RELABELLED}
    return sources | {name: taught(teacher, text) for name, text in texts.items()}


def train_entities(sources: dict[str, list[Article]], folder: Path, news: Corpus) -> NeuralCRF:
    """Train the network alone, which leaves its vectors the room in the file. `news` only calibrates it."""
    corpus, weights = as_corpus(varied(sources, Random(0)))
    vectors = [pruned_spacy_table(105_000, 122_000), BERT, gazetteer_table(folder)]
    model = NeuralCRF(vectors=vectors, network_weight=1, epochs=EPOCHS, calibrate=False)
    model.recipe = RECIPE
    trained = model.fit(corpus, tag_weights=weights).trained
    trained.tokenisation, trained.figures = TOKENISATION, FIGURE_TYPES
    trained.trained_on["sources"] = list(COPIES)
    words = trained.familiarity.words
    is_contact = [bool(_MAIL_ADDRESS.search(word) or _LONG_NUMBER.search(word)) for word in words.to_list()]
    trained.familiarity.words = words.take(~np.array(is_contact))
    prediction = model.decode(news)
    is_name = np.isin(np.array(prediction.spans.types)[prediction.spans.type_ids], NAME_TYPES)
    names = prediction.spans.take(is_name).to_tags(news.sentences.offsets)
    hits = Hits.of(names, news, prediction.probabilities[is_name])
    trained.calibration = Calibration.fit(hits.probabilities, hits.right)
    return model


def varied(sources: dict[str, list[Article]], random: Random) -> list[Article]:
    sources = {name: [*filter(None, map(_for_student, sources[name]))] for name in COPIES}
    originals = [article for name in COPIES for article in sources[name]]
    rename, articles = Renamer(originals, random), []
    for name, copies in COPIES.items():
        articles += sources[name]
        for article in sources[name] * (copies - 1):
            articles.append([rename(each) if random.random() < RENAMED_SENTENCES else each for each in article])
    articles += cells(originals, CELLS, random)
    random.shuffle(articles)
    finely_cut = int(CUT_AT_PUNCTUATION * len(articles))
    articles[:finely_cut] = cut_at_punctuation(articles[:finely_cut])
    for recase, share in RECASED.items():
        articles += [recased(article, recase) for article in random.sample(articles, int(share * len(articles)))]
    return articles


def _for_student(article: Article) -> Article:
    """Leave out sentences with other scripts, since a few words of Chinese would pass for knowledge of it."""
    latin = (sentence for sentence in article if not _OTHER_SCRIPT.search("".join(word for word, _ in sentence)))
    return [without_breaks([_anonymous(word, tag) for word, tag in sentence]) for sentence in latin]


def _anonymous(word: str, tag: str) -> tuple[str, str]:
    """Replace a mail address, which is never an entity, or what may be a phone number. A model keeps words' hashes."""
    if _MAIL_ADDRESS.search(word):
        return f"{word.partition('@')[0]}@example.com", "O"
    if _LONG_NUMBER.search(word):
        random = Random(word)
        return re.sub(r"\d", lambda digit: str(random.randrange(10)), word), tag
    return word, tag
