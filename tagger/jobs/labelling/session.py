"""A session hands out sentences, stores the answers, and has a thread learn from them."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tagger.corpus.corpus import format_names
from tagger.jobs.labelling.answers import Answer, AnswerFile
from tagger.jobs.labelling.learner import Learner
from tagger.jobs.labelling.pool import Pool
from tagger.models import Tagger
from tagger.runtime.errors import InputError, option

_HELD_OUT_EVERY = 5
_RECENT = 100


class Conflict(InputError):
    """A sentence has another answer than the one that the page knew of."""


class Session:
    """Several threads may call a session. Until the pool is ranked, its sentences come in a random order."""

    def __init__(self, pool: Pool, output: Path, start: Tagger | None, types: list[str], each_word: bool) -> None:
        self.training, self.held_out, self.skipped = self._files = [*map(AnswerFile, answer_paths(output))]
        used = {tag for file in self._files for answer in file.read().values() for tag in answer.tags}
        self.has_spans, self.labels = _choose_labels(used, start, types, each_word)
        self._tags = {"O", *(f"{p}-{name}" for name in self.labels for p in "BI")} if self.has_spans else {*self.labels}
        self._pool = pool
        self._learner = Learner(start, self._tags)
        # A key is a hash, so the same random part of the pool is held out in every run, and is never ranked.
        self._held_out_keys = [key for key in pool.rows if _is_held_out(key)]
        self._training_keys = [key for key in pool.rows if not _is_held_out(key)]
        self._ranked: list[str] = []
        self._shown: dict[str, None] = {}
        self._lock = threading.RLock()
        self._changed = threading.Event()
        self._is_learning = self._is_closed = False
        self._problem: str | None = None

    def describe(self) -> dict[str, Any]:
        """Return what a page needs at the start. `recent` has the keys of the last answers that it can go back to."""
        with self._lock:
            last = list(self.training.read().items())[-_RECENT:]
        recent = [key for key, answer in last if key in self._pool.rows and self._pool[key].tokens == answer.tokens]
        return {"file": self.training.path.name, "entities": self.has_spans, "labels": self.labels, "recent": recent}

    def progress(self) -> dict[str, Any]:
        with self._lock:
            counts = dict(zip(["labelled", "held_out", "skipped"], (len(f.read()) for f in self._files), strict=True))
        is_learning = self._is_learning or self._changed.is_set()
        return counts | self._learner.scores | {"learning": is_learning, "problem": self._problem}

    def next_sentence(self) -> dict[str, Any] | None:
        """Return a sentence without an answer, and if possible one that no other page is showing."""
        with self._lock:
            training, held_out, skipped = (file.read() for file in self._files)
            parts = [chain(self._ranked, self._training_keys), self._held_out_keys]
            if len(training) >= (_HELD_OUT_EVERY - 1) * (len(held_out) + 1):
                parts.reverse()
            keys = chain((key for key in chain(*parts) if key not in self._shown), self._shown)
            key = next(
                (key for key in keys if key not in training and key not in held_out and key not in skipped), None
            )
            if key is None:
                return None
            self._shown[key] = None
        return self.sentence(key)

    def sentence(self, key: str) -> dict[str, Any]:
        """Return a sentence with its `saved` tags, which are empty if it was skipped, and the `tags` to show."""
        with self._lock:
            file, saved = self._find(key)
        sentence = self._pool[key]
        is_held_out = file is self.held_out
        blank = ["O" if self.has_spans else None] * len(sentence.tokens)
        tags = saved or (blank if is_held_out else self._learner.propose(sentence.tokens))
        shown = {"words": sentence.words, "source": sentence.source}
        return {"key": key, **shown, "tags": tags, "saved": saved, "held_out": is_held_out}

    def answer(self, key: str, tags: list[str], saved: list[str] | None) -> None:
        """Store a sentence's tags, or none to skip it, in place of those that the page knows to be `saved`."""
        with self._lock:
            file, current = self._find(key)
            sentence = self._pool[key]
            if len(tags) not in (0, len(sentence.tokens)) or not self._tags.issuperset(tags):
                raise InputError("these tags do not fit the sentence and the labels; reload the page")
            if current and current not in (saved, tags):
                raise Conflict("this sentence was answered in another tab")
            text = {"text": "".join(sentence.words)} if sentence.is_raw else {}
            # The line is ASCII, so an --encoding that `distill` is given for the text cannot garble it.
            line = json.dumps(text | {"tokens": sentence.tokens, "tags": tags})
            target, other = (file, self.skipped) if tags else (self.skipped, file)
            target.put(key, Answer(sentence.tokens, tags, line))
            if key in other.read():
                other.put(key, None)
        self._changed.set()

    def _find(self, key: str) -> tuple[AnswerFile, list[str] | None]:
        """Return the file where a sentence's tags belong, and its answer so far."""
        if key not in self._pool.rows:
            raise InputError("this sentence is not among the files that are being labelled; reload the page")
        for file in self.training, self.held_out:
            if answer := file.read().get(key):
                if answer.tokens != self._pool[key].tokens:
                    raise InputError("this sentence was answered when it was cut into other tokens")
                return file, answer.tags
        return self.held_out if _is_held_out(key) else self.training, [] if key in self.skipped.read() else None

    @contextmanager
    def learning(self) -> Iterator[None]:
        """Learn from the answers so far, and from each new one in the background until the block ends."""
        self._train_and_rank()
        thread = threading.Thread(target=self._keep_learning, daemon=True)
        self._changed.set()
        thread.start()
        try:
            yield
        finally:
            self._is_closed = True
            self._changed.set()
            thread.join()

    def _keep_learning(self) -> None:
        while self._changed.wait():
            self._is_learning = True
            self._changed.clear()
            if self._is_closed:
                return
            try:
                self._train_and_rank()
                for _ in self._learner.score(self.labelled(self.held_out)):
                    if self._is_closed:
                        return
                self._problem = None
            except Exception as error:  # Answers are still saved, and the page says what went wrong.
                self._problem = f"{type(error).__name__}: {error}"
            self._is_learning = False

    def _train_and_rank(self) -> None:
        self._learner.train(self.labelled(self.training))
        with self._lock:
            done = self.training.read() | self.skipped.read()
        keys = [key for key in self._training_keys if key not in done]
        self._ranked = self._learner.rank(self._pool, keys, list(done.values()))

    def labelled(self, file: AnswerFile) -> list[Answer]:
        with self._lock:
            return [answer for answer in file.read().values() if answer.tags]


def answer_paths(output: Path) -> list[Path]:
    """Return the files of the sentences to train on, of those that are held out, and of those that were skipped."""
    return [output, output.with_suffix(".held-out.jsonl"), output.with_suffix(".skipped.jsonl")]


@contextmanager
def sole_writer(output: Path) -> Iterator[None]:
    """Keep any other process from labelling into the same files."""
    path = output.resolve()
    try:
        with FileLock(path.with_name(f".{path.name}.lock"), timeout=0):
            yield
    except Timeout:
        raise InputError("another `tagger label` is writing this file; open its page, or stop it", output) from None


def _is_held_out(key: str) -> bool:
    return int(key, 16) % _HELD_OUT_EVERY == 0


def _choose_labels(used: set[str], start: Tagger | None, types: list[str], each_word: bool) -> tuple[bool, list[str]]:
    """Return whether the labels are types of entity, and their names. The tags that were `used` before always count."""
    used_spans = all(re.fullmatch("O|[BI]-.+", tag) for tag in used)
    has_spans = not each_word and (start.finds_spans if start else used_spans)
    if start and start.finds_spans != has_spans:
        raise InputError(f"{option('each_word')} needs a model that tags single words, such as en-pos")
    if used and used_spans != has_spans:
        kinds = "entities" if used_spans else "a tag for each word"
        raise InputError(f"the answers so far have {kinds}, such as {format_names(sorted(used), 3)}; name another file")
    if not types and start:
        types = start.tag_set.types if has_spans else start.labels
    names = {tag[2:] for tag in used - {"O"}} if has_spans else used
    if not (labels := list(dict.fromkeys([*types, *sorted(names)]))):
        raise InputError(f"name the types to label, as in {option('types', 'PER,ORG')}, or give a {option('model')}")
    return has_spans, labels
