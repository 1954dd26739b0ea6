"""This module keeps a person's answers, in files that `train` and `evaluate` read."""

import hashlib
import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

from tagger.runtime.errors import InputError
from tagger.runtime.files import atomic_write, read_text, remove_partials


def sentence_key(letters: bytes) -> str:
    """Return the key of a sentence whose tokens are joined without spaces, so that any tokenisation has the same."""
    return hashlib.blake2b(letters, digest_size=8).hexdigest()


class Answer(NamedTuple):
    tokens: list[str]
    tags: list[str]
    """These are empty for a sentence that was skipped."""
    line: str
    """This is the answer as its file has it, with any other fields."""


class AnswerFile:
    """A JSONL file has a line for each sentence. It is replaced whole, so a kill cannot leave half a line."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._answers: dict[str, Answer] = {}
        self._stamp: tuple[int, int] | None = None
        remove_partials([path])

    def read(self) -> dict[str, Answer]:
        """Return the answers by their sentences' keys, with any edits that another program has made meanwhile."""
        if (stamp := self._current_stamp()) != self._stamp:
            self._answers = self._parse() if stamp else {}
            self._stamp = stamp
        return self._answers

    def put(self, key: str, answer: Answer | None) -> None:
        """Add, replace or remove an answer, and return once that is on disk."""
        answers = {key: each for key, each in (self.read() | {key: answer}).items() if each}
        with atomic_write(self.path) as file:
            file.write("".join(each.line + "\n" for each in answers.values()).encode())
        if sys.platform != "win32":  # The new file's name must outlast a power cut too.
            folder = os.open(self.path.resolve().parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
        self._answers = answers
        self._stamp = self._current_stamp()

    def _current_stamp(self) -> tuple[int, int] | None:
        return ((status := self.path.stat()).st_mtime_ns, status.st_size) if self.path.exists() else None

    def _parse(self) -> dict[str, Answer]:
        answers: dict[str, Answer] = {}
        for number, line in enumerate(read_text(self.path).split("\n"), 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
                tokens, tags = record["tokens"], record["tags"]
                key = sentence_key("".join(tokens).encode())
                is_valid = type(tokens) is type(tags) is list and set(map(type, tags)) <= {str}
            except (ValueError, TypeError, KeyError, RecursionError):
                is_valid = False
            if not is_valid or len(tags) not in (0, len(tokens)):
                cause = 'expected {"tokens": [...], "tags": [...]} with a tag for each token'
                raise InputError(f"{cause}; mend the line, or name another file", self.path, number)
            if key in answers:
                raise InputError("an earlier line has the same sentence; keep one of them", self.path, number)
            answers[key] = Answer(tokens, tags, line.strip())
        return answers
