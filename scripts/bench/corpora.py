"""The public corpora, a folder each under one folder, with files named train, dev and test."""

import re
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import tagger
from scripts.bench.peers import Lists

_LOOSE_SPACE = re.compile(r" (?=[-.,;:!?%)”’]|'s\b)|(?<=[-(“‘$]) |(?<=’) (?=s\b)")


class Task(NamedTuple):
    corpus: str
    column: str | None = None

    def __str__(self) -> str:
        return self.corpus + (f" {self.column.upper()}" if self.column else "")


TASKS = [Task(name) for name in ("en_ewt", "ko_gsd", "hr_set", "bc5cdr", "klue_ner", "wnut17")]
EN_EWT, KO_GSD, HR_SET, BC5CDR, KLUE, WNUT = TASKS
EN_XPOS, KO_XPOS = Task("en_ewt", "xpos"), Task("ko_gsd", "xpos")


WORLD_NEWS = Task("world_news")
_ENGLISH = ["spacy:en_core_web_lg", "hf:google-bert/bert-base-cased"]
VECTORS = {
    EN_EWT: _ENGLISH,
    HR_SET: ["spacy:hr_core_news_lg", "hf:FacebookAI/xlm-roberta-base"],
    BC5CDR: _ENGLISH,
    KLUE: ["spacy:ko_core_news_lg", "hf:FacebookAI/xlm-roberta-base"],
    WNUT: _ENGLISH,
}
VECTORS[KO_GSD] = VECTORS[KLUE]
NAME_TYPES = ["PER", "ORG", "LOC"]


def articles(data: Path, split: str) -> list[list[str]]:
    """Return each article of world_news as sentences of running text, which are joined from the corpus's tokens."""
    sentences = read(data, WORLD_NEWS, split).sentences
    texts = [_LOOSE_SPACE.sub("", " ".join(words)) for words in sentences]
    return [texts[first:stop] for first, stop in pairwise(sentences.document_offsets())]


def path_of(data: Path, task: Task, split: str) -> Path:
    return next((data / task.corpus).glob(f"{split}.*"))


@cache
def read(data: Path, task: Task, split: str) -> tagger.Corpus:
    return tagger.read(path_of(data, task, split), tag_column=task.column)


def lists(data: Path, task: Task, split: str) -> tuple[Lists, Lists]:
    """Return words and tags, with a str of its own for each word, as a program has after splitting its text."""
    corpus = read(data, task, split)
    tokens = iter(corpus.sentences.tokens.to_list())
    return [[next(tokens) for _ in row] for row in corpus.tags], corpus.tags.to_lists()


def all_unseen(data: Path, task: Task) -> Lists:
    """Return the sentences of every split of every corpus, but for those that the task's model was trained on."""
    splits = [(other, split) for other in TASKS for split in ("train", "dev", "test")]
    return [
        row
        for other, split in splits
        if (other.corpus, split) != (task.corpus, "train")
        for row in lists(data, other, split)[0]
    ]
