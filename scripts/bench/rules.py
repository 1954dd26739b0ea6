"""What a term list teaches, alone and with a few labelled sentences."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

import tagger
from scripts.bench.corpora import BC5CDR, Task, read
from scripts.bench.taggers import Jobs
from scripts.bench.timing import Row
from tagger.data.spans import Spans
from tagger.models.rules_model import RulesModel

TERMS, SENTENCES, SEEDS = 200, 100, 3


def rules(jobs: Jobs, split: str = "test") -> Iterator[Row]:
    """Yield the mean F1 of several draws. The terms, the sentences and the unlabelled text are all from `train`."""
    yield ["Terms", "Rules alone", "Sentences alone", "Distilled from rules", "From both", "Least gain of a draw"]
    for task in BC5CDR, Task("skills"):
        yield from _rows(task, read(jobs.data, task, "train"), read(jobs.data, task, split))


def _rows(task: Task, train: tagger.Corpus, test: tagger.Corpus) -> Iterator[Row]:
    words, spans = train.sentences.tokens.to_list(), Spans.of(train.tags)
    counts = Counter((" ".join(words[start:end]).lower(), kind) for start, end, kind in zip(*spans[1:], strict=True))
    ranked = [entity for entity, _ in counts.most_common()]
    for choice in "The commonest", "Drawn at random":
        scores = []
        for seed in range(SEEDS):
            random = np.random.default_rng(seed)
            gold = train.take(np.sort(random.permutation(len(train))[:SENTENCES]))
            terms = ranked if choice == "The commonest" else [ranked[i] for i in random.permutation(len(ranked))]
            tables = {
                name: {"terms": [term for term, kind in terms[:TERMS] if spans.types[kind] == name]}
                for name in spans.types
            }
            teacher = RulesModel(rules=tagger.Rules(tables))
            students = (tagger.distill(teacher, train, train=corpus).student for corpus in (None, gold))
            scores.append([100 * model.score(test) for model in (teacher, tagger.CRF().fit(gold), *students)])
        gain = min(both - max(alone, labelled) for alone, labelled, _, both in scores)
        yield [f"{task}, {choice.lower()}", *(f"{score:.1f}" for score in np.mean(scores, axis=0)), f"{gain:+.1f}"]
