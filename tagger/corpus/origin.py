"""How a source was read, and what was wrong with it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.runtime.errors import InputError
from tagger.runtime.notices import log

ONTONOTES = "OntoNotes"


class Problem(NamedTuple):
    """A problem is one kind of thing that was left out or repaired, with the line of each case."""

    what: str
    lines: list[int]


@dataclass
class Origin:
    """An origin records how one file or data set was read."""

    name: str
    layout: str
    token_column: str | None = None
    tag_column: str | None = None
    scheme: str | None = None
    unit: str = "line"
    """Its line numbers count lines, records or sentences."""
    problems: list[Problem] = field(default_factory=list)

    @property
    def is_export(self) -> bool:
        """Return whether an annotation tool marked its spans, so that a token without a mark is O."""
        return self.layout.startswith(("character spans", "WebAnno"))

    @property
    def infers_sentences(self) -> bool:
        """Return whether the ends of its sentences were inferred, whereas lists and CoNLL-U state them."""
        return self.layout.startswith(("columns", "word", "character spans"))

    def note(self, what: str, lines: Array | list[int]) -> None:
        """Record the lines that have a problem, after any that are already known to have it."""
        if not len(lines):
            return
        known = next((problem for problem in self.problems if problem.what == what), None)
        if known:
            known.lines.extend(np.asarray(lines).tolist())
        else:
            self.problems.append(Problem(what, np.asarray(lines).tolist()))

    def error(self, message: str, line: int) -> InputError:
        if self.unit == "line":
            return InputError(message, self.name, int(line))
        return InputError(f"{self.unit} {line}: {message}", None if self.layout == "lists" else self.name)


def report_problems(origins: list[Origin]) -> None:
    """Log one warning for each kind of problem, however many files have it."""
    kinds: dict[str, list[tuple[Origin, list[int]]]] = {}
    for origin in origins:
        for what, lines in origin.problems:
            kinds.setdefault(what, []).append((origin, lines))
    for what, cases in kinds.items():
        first, lines = cases[0]
        count = f"{sum(len(lines) for _, lines in cases):,}" + (f" in {len(cases):,} files" if cases[1:] else "")
        log.warning("%s: %s: %s (the first at %s %s).", first.name, what, count, first.unit, lines[0])
