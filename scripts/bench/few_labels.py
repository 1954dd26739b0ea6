"""The test F1 of a fine-tuned transformer and of its student, by the product's own commands with their defaults.

    python -m scripts.bench.few_labels DATA WORK [RUN...]

A run is named as in `skills-200:0`, with its seed, and `skills-200:0:teacher` leaves out the student. All of them take
about an hour of one core. Models and scores are kept in WORK, so the same command goes on where it stopped.
"""

import json
import resource
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import tagger
from scripts.tables import markdown_table


class Task(NamedTuple):
    corpus: str
    labels: str | None = None
    """This file in `few_labels` holds some sentences of `train`. Without one, all of `train` is labelled."""
    seeds: int = 1


TASKS = {
    "skills-200": Task("skills", "skills-200.conll", seeds=3),
    "bc5cdr-300": Task("bc5cdr", "bc5cdr-300.conll", seeds=3),
    "wnut17": Task("wnut17"),
    "bc5cdr": Task("bc5cdr"),
    "hr_set": Task("hr_set"),
}


def main(data: Path, work: Path, runs: list[str]) -> None:
    work.mkdir(exist_ok=True)
    for run in runs or [f"{name}:{seed}" for name, task in TASKS.items() for seed in range(task.seeds)]:
        name, seed, *only_teacher = run.split(":")
        measure(data, work, name, seed, with_student=not only_teacher)
    print(markdown_table(table(work)))


def measure(data: Path, work: Path, name: str, seed: str, with_student: bool) -> None:
    task = TASKS[name]
    train, test = (next((data / task.corpus).glob(f"{split}.*")) for split in ("train", "test"))
    labels = data / "few_labels" / task.labels if task.labels else train
    teacher, student = work / f"{name}-{seed}-transformer", work / f"{name}-{seed}-student"
    make_and_score(teacher, ["train", labels, "--model", "transformer", "--seed", seed], test)
    if task.labels and with_student:
        text = write_unlabelled(train, labels, work / f"{name}-text.conll")
        make_and_score(student, ["distill", teacher, text, "--train", labels, "--seed", seed], test)


def make_and_score(model: Path, command: list[object], test: Path) -> None:
    """Make a model and score it, and keep the processor time of the one and the result of the other."""
    seconds, scores = model.with_suffix(".seconds"), model.with_suffix(".json")
    if not seconds.exists():
        before = processor_time()
        run_tagger(*command, "-o", model)
        seconds.write_text(f"{processor_time() - before:.0f}")
    if not scores.exists():
        scores.write_text(run_tagger("evaluate", model, test, "--json"))


def write_unlabelled(train: Path, labels: Path, path: Path) -> Path:
    """Write the sentences of `train` that are not among the labelled ones, with O for every tag."""
    labelled = set(map(tuple, tagger.read(labels).sentences))
    rest = (words for words in tagger.read(train).sentences if tuple(words) not in labelled)
    path.write_text("\n".join("".join(f"{word}\tO\n" for word in words) for words in rest), "utf-8")
    return path


def run_tagger(*arguments: object) -> str:
    command = [sys.executable, "-m", "tagger", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def processor_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def table(work: Path) -> Iterator[list[str]]:
    """Yield the mean F1 of the seeds that are done, with their number and the seconds that one took to make."""

    def cell(pattern: str) -> str:
        if not (paths := sorted(work.glob(pattern))):
            return ""
        f1 = mean(json.loads(path.read_text())["f1"] for path in paths)
        seconds = mean(int(path.with_suffix(".seconds").read_text()) for path in paths)
        return f"{100 * f1:.1f} ({len(paths)} x {seconds:.0f} s)"

    yield ["", *TASKS]
    for model in "transformer", "student":
        yield [model.title(), *(cell(f"{name}-?-{model}.json") for name in TASKS)]


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]) if sys.argv[2:] else sys.exit(__doc__)
