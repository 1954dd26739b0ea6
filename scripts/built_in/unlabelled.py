"""Choosing the business text that the teacher labels."""

from collections import Counter
from pathlib import Path
from random import Random

from scripts.built_in.business import training_records
from scripts.built_in.conventions import UNKNOWN, Article
from scripts.built_in.sources import as_article, relabelled
from scripts.built_in.teacher import first_tokens, windows

GENRE_TOKENS = {
    "news": 400_000,
    "headlines": 25_000,
    "filings": 200_000,
    "earnings_calls": 180_000,
    "email": 280_000,
    "court": 180_000,
    "contracts": 140_000,
    "dialogue": 120_000,
    "meetings": 150_000,
    "software": 80_000,
    "sports": 40_000,
    "people_lists": 30_000,
    "bibliographies": 30_000,
    "clinical": 50_000,
    "reviews": 25_000,
}


def chosen_windows(folder: Path, genre: str) -> list[Article]:
    """Return some of a genre's windows. Those with rare capitalised words are favoured."""
    articles = [as_article(each["text"], []) for each in training_records(folder / "en_business" / f"{genre}.jsonl.gz")]
    candidates = list(windows(relabelled(articles, lambda word: UNKNOWN)))
    counts = Counter(word.lower() for window in candidates for sentence in window for word, _ in sentence)

    def rank(window: Article) -> float:
        words = [word for sentence in window for word, _ in sentence]
        novelty = sum(counts[word.lower()] ** -0.7 for word in set(words) if word[0].isupper() and word.isalpha())
        # Each window has its own seed, so a change elsewhere in the text leaves this choice, and its cached labels.
        random = Random(" ".join(words))
        return random.expovariate((0.002 + novelty / (len(words) + 10)) ** 2)

    return list(first_tokens(sorted(candidates, key=rank), GENRE_TOKENS[genre]))
