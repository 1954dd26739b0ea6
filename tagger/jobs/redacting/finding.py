"""From cells to the edits that redact them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from tagger.data.spans import Spans
from tagger.data.strings import Strings
from tagger.features.rules.matching import Rules
from tagger.jobs.redacting.cells import Cells, Edits
from tagger.jobs.redacting.date_names import Verdict, date_words
from tagger.jobs.redacting.placeholders import placeholders
from tagger.jobs.redacting.spreading import in_batches, spread
from tagger.jobs.redacting.suspects import LIKELY, THRESHOLD, find_suspects, has_context, joined
from tagger.models import Tagger
from tagger.models.options import chosen_types
from tagger.models.rules_model import RulesModel
from tagger.runtime.errors import InputError, option
from tagger.text.invisible import without_invisible
from tagger.text.offsets import before_dropping, continuation_bytes

_PERSON = ("PER", "PERSON", "PERS", "PS", "NAME")


class Finder:
    def __init__(
        self, model: Tagger, types: str | Iterable[str] | None, rules: Any, threshold: float | None, lines: str
    ) -> None:
        given = model.all_rules(rules if model.finds_spans else "pii")  # which refuses a model of single words
        self.model = model
        self.rules = Rules(given, "pii") if given else Rules.of("pii")
        self.threshold = THRESHOLD if threshold is None else threshold
        self.lines = lines
        if not 0 < self.threshold <= 1:
            raise InputError(f"{option('threshold')} is a probability above 0, and {threshold} is not")
        own = [] if isinstance(model, RulesModel) else model.tag_set.types
        self.person = next((name for usual in _PERSON for name in own if name.upper() == usual), None)
        named = chosen_types(types, model.tag_set, self.rules.tag_set) or []
        self.types = [name for name in own if name == self.person or name in named]
        """Those that the model is asked for."""
        if own and not self.types:
            remedy = f"name those to replace with {option('types')}: {', '.join(own)}"
            raise InputError(f"this model has no type for people, such as PER; {remedy}")

    def find(self, cells: Cells, source: str = "<text>") -> Edits:
        """Invisible characters hide nothing."""
        data = cells.texts.data
        if not (cleaned := without_invisible(data, continuation_bytes(data.tobytes()), final=True)):
            return self._find(cells, source)
        visible, dropped = cleaned

        def moved(texts: Strings) -> Strings:
            return Strings(visible, *(edges - np.searchsorted(dropped, edges) for edges in (texts.starts, texts.ends)))

        edits = self._find(cells._replace(texts=moved(cells.texts), prose=moved(cells.prose)), source)
        return Edits(*before_dropping(edits.starts, edits.ends, dropped), edits.texts)

    def _find(self, cells: Cells, source: str) -> Edits:
        suspects, likely = find_suspects(self.model, cells, self.types, self.person, self.threshold, self.lines, source)
        types = list(dict.fromkeys([*self.types, *self.rules.tag_set.types]))
        kinds = np.array([types.index(rule.label) for rule in self.rules.rules])
        starts, ends, rules = np.hstack([self.rules.candidates(some) for some in in_batches(cells.texts)])
        matches = Spans(types, starts, ends, kinds[rules]).take(np.argsort(-rules, kind="stable"))
        elsewhere = spread(self.model, cells, suspects, likely, self.person)
        return placeholders(cells, joined(self._date_names(cells), elsewhere, suspects, matches), self.person)

    def _date_names(self, cells: Cells) -> Spans:
        """Names such as April, with their other mentions, except those that are plainly dates."""
        if self.person is None:
            return Spans(self.types, *np.zeros((3, 0), np.int64))
        starts, ends, rows, verdicts = date_words(cells.prose)
        is_name = verdicts == Verdict.NAME
        knows_english_dates = self.model.tokenisation_.lang == "en" and "DATE" in self.model.tag_set.types
        if knows_english_dates and self.threshold <= LIKELY:
            is_name |= (verdicts == Verdict.MAY_BE_NAME) & has_context(cells)[rows]
        names = Spans(self.types, starts, ends, np.full(len(starts), self.types.index(self.person))).take(is_name)
        mentions = joined(names, spread(self.model, cells, names, names, self.person))
        return mentions.take(~np.isin(mentions.starts, starts[verdicts == Verdict.NO_NAME]))
