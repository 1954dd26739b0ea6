"""Rebuild the built-in models, and write the tables of their cards.

    python -m scripts.built_in FOLDER [en-ner] [en-pos] [--work FOLDER] [--scores-only]

The cards in tagger/models/built_in say what FOLDER holds, and where its files come from.
"""

from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Callable, Iterator
from pathlib import Path

from scripts.built_in.conventions import NAME_TYPES, NO_NAME, Article, Sentence, as_corpus, without_breaks
from scripts.built_in.entities import train_entities, with_teachers_labels
from scripts.built_in.parts_of_speech import train_parts_of_speech
from scripts.built_in.sources import own_sources, read_sources
from scripts.tables import put_table
from tagger import Corpus, Tagger, evaluate, load, read

BUILT_IN = Path(__file__).parents[2] / "tagger" / "models" / "built_in"
MOST_BYTES = 35_000_000


def save(model: Tagger, name: str) -> None:
    model.save(path := BUILT_IN / f"{name}.model")
    if path.stat().st_size >= MOST_BYTES:
        raise SystemExit(f"{path} has {path.stat().st_size:,} bytes, and must have under {MOST_BYTES:,}")


def percentages(*shares: float, places: int = 1) -> list[str]:
    return [f"{100 * share:.{places}f}" for share in shares]


def scores_of_parts_of_speech(model: Tagger, folder: Path) -> Iterator[list[str]]:
    yield ["Text", "Accuracy", "Known words", "Unknown words", "Calibration error"]
    for name, file, raw in [("dev", "dev", False), ("test", "test", False), ("test, from raw text", "test", True)]:
        result = evaluate(model, folder / f"{file}.conllu", raw=raw)
        shares = result.accuracy, result.seen.recall, result.unseen.recall
        yield [name, *percentages(*shares, places=2), f"{result.calibration_error:.3f}"]


def fully_labelled(articles: list[Article]) -> Corpus:
    def closed(sentence: Sentence) -> Sentence:
        return [(word, "O" if tag == NO_NAME else tag) for word, tag in without_breaks(sentence)]

    return as_corpus([[*map(closed, article)] for article in articles])[0]


def scores_of_names(model: Tagger, news: Corpus, held_out: dict[str, list[Article]]) -> Iterator[list[str]]:
    def recased(recase: Callable[[str], str]) -> Corpus:
        return Corpus.of([[*map(recase, words)] for words in news.sentences], news.tags, news.sentences.documents)

    texts = {
        "World news": news,
        "World news, from raw text": news,
        "World news in lower case": recased(str.lower),
        "World news in capitals": recased(str.upper),
        "E-mail": fully_labelled(held_out["E-mail"]),
        "Tweets": fully_labelled(held_out["Tweets"]),
        "Fiction, against spaCy's labels": fully_labelled(held_out["novels"]),
    }
    yield ["Text", "F1", "95% interval", "Precision", "Recall", *NAME_TYPES, "Calibration error"]
    for name, corpus in texts.items():
        result = evaluate(model, corpus, types=list(NAME_TYPES), raw="raw" in name)
        by_type = (result.by_type[kind].f1 for kind in NAME_TYPES)
        f1, *shares = percentages(result.f1, result.precision, result.recall, *by_type)
        yield [name, f1, " to ".join(percentages(*result.interval)), *shares, f"{result.calibration_error:.3f}"]


def scores_of_dates(model: Tagger, articles: list[Article]) -> list[list[str]]:
    scores = evaluate(model, fully_labelled(articles), types=["DATE"]).overall
    row = ["Re-DocRED", *percentages(scores.f1, scores.precision, scores.recall), f"{scores.gold:,}"]
    return [["Text", "F1", "Precision", "Recall", "Dates"], row]


def main() -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("names", nargs="*", default=["en-ner", "en-pos"], metavar="NAME")
    parser.add_argument("--work", type=Path, default=Path("build"), metavar="FOLDER", help="keeps en-ner's teacher")
    parser.add_argument("--scores-only", action="store_true", help="score the models as they are")
    arguments = parser.parse_args()
    folder, trains = arguments.folder, not arguments.scores_only
    if "en-ner" in arguments.names:
        sources, held_out = read_sources(folder)
        dev, test = (read(folder / "world_news" / f"{split}.conll") for split in ("dev", "test"))
        if trains:
            sources = with_teachers_labels(sources | own_sources(folder), folder, arguments.work)
            save(train_entities(sources, folder, dev), "en-ner")
        put_table(BUILT_IN / "en-ner.md", "names", scores_of_names(load("en-ner"), test, held_out))
        put_table(BUILT_IN / "en-ner.md", "dates", scores_of_dates(load("en-ner"), held_out["Dates"]))
    if "en-pos" in arguments.names:
        if trains:
            save(train_parts_of_speech(folder), "en-pos")
        put_table(BUILT_IN / "en-pos.md", "scores", scores_of_parts_of_speech(load("en-pos"), folder / "en_ewt"))


if __name__ == "__main__":
    main()
