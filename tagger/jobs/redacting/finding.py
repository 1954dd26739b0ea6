"""Deciding what in a batch of fields is replaced, and why."""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from tagger.data.arrays import Array
from tagger.data.keys import distinct
from tagger.data.strings import Strings
from tagger.features.rules.ignoring import IgnoreLike, IgnoreList
from tagger.features.rules.matching import Rules
from tagger.formats.base.editor import FieldBatch, FieldKind
from tagger.formats.base.edits import Edits
from tagger.jobs.redacting import columns
from tagger.jobs.redacting.candidates import Candidates, Reason, in_batches, rows_at
from tagger.jobs.redacting.columns import Column, Survey, Topic
from tagger.jobs.redacting.cues import CUES, PERSON, find_labelled
from tagger.jobs.redacting.date_names import Verdict, date_words
from tagger.jobs.redacting.findings import Findings
from tagger.jobs.redacting.placeholders import placeholders, read_key
from tagger.jobs.redacting.shapes import find_shapes
from tagger.jobs.redacting.spreading import are_ordinary, spread
from tagger.jobs.redacting.suspects import (
    LIKELY,
    THRESHOLD,
    Setting,
    capitalised_phrases,
    find_other_scripts,
    find_suspects,
)
from tagger.models import Tagger
from tagger.models.options import chosen_types
from tagger.models.rules_model import RulesModel
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike
from tagger.text.invisible import without_invisible
from tagger.text.names import without_possessive
from tagger.text.offsets import before_dropping, continuation_bytes

_PERSON_TYPES = ("PER", "PERSON", "PERS", "PS", "NAME")
_SHORT_CELL = 24  # bytes
_REASONS = [reason.name.lower() for reason in Reason]


class Finder:
    """Finds personal data with a model, rules, headings and labels. It may be used on several threads at once."""

    def __init__(
        self,
        model: Tagger,
        types: str | Iterable[str] | None = None,
        rules: Any = None,
        threshold: float | None = None,
        lines: str = "auto",
        *,
        ignore: IgnoreLike | None = None,
        key: PathLike | bytes | None = None,
    ) -> None:
        given = model.all_rules(rules if model.finds_spans else "pii")  # This refuses a model of single words.
        self.model = model
        self.rules = _with_built_in(model, given)
        self.threshold = THRESHOLD if threshold is None else threshold
        if not 0 < self.threshold <= 1:
            raise InputError(f"{option('threshold')} is a probability above 0, and {threshold} is not")
        self.lines = lines
        self.ignore = None if ignore is None else IgnoreList.of(ignore)
        self._key = None if key is None else read_key(key)

        own = [] if isinstance(model, RulesModel) else model.tag_set.types
        known = [*own, *self.rules.tag_set.types]
        person = next((name for usual in _PERSON_TYPES for name in known if name.upper() == usual), PERSON)
        named = chosen_types(types, model.tag_set, self.rules.tag_set) or []
        self._model_types = [name for name in own if name == person or name in named]
        if own and not self._model_types:
            remedy = f"name those to replace with {option('types')}: {', '.join(own)}"
            raise InputError(f"this model has no type for people, such as PER; {remedy}")

        of_cues = {cue.type: person if cue.type == PERSON else cue.type for cue in CUES}
        self.types = list(dict.fromkeys([*self._model_types, *self.rules.tag_set.types, *of_cues.values()]))
        self._cue_types = {name: self.types.index(ours) for name, ours in of_cues.items()}
        self._person = self.types.index(person)
        built_in = Rules.of("pii")
        self._rule_types = [self.types.index(rule.label) for rule in self.rules.rules]
        self._rule_reasons = [Reason.PATTERN if rule in built_in.rules else Reason.RULE for rule in self.rules.rules]
        of_terms = [rule.label for rule in self.rules.rules if rule.terms]
        self._name_types = [self.types.index(name) for name in (person, *self._model_types, *of_terms)]

    def settings(self) -> dict[str, Any]:
        """Return all that decides the result. The key's digest is slow to compute, so that it helps nobody to guess."""
        return {
            "model": self.model.digest(),
            "rules": self.rules.digest,
            "types": self._model_types,
            "threshold": self.threshold,
            "lines": self.lines,
            "ignore": self.ignore and self.ignore.digest,
            "key": self._key and hashlib.pbkdf2_hmac("sha256", self._key, b"seqtagger key", 200_000, 8).hex(),
        }

    def survey(self, batches: Iterable[FieldBatch]) -> Survey:
        """Return what each column of a file holds, judged by its heading and its first values."""
        samples = columns.sample_values(batches)
        if not samples:
            return {}
        values = Strings.from_list(value for sample in samples.values() for value in sample)
        settings = [
            Setting.PROSE if columns.column_of_heading(name).topic == Topic.PEOPLE else Setting.CELL for name in samples
        ]
        guesses = self._guesses(values, np.repeat(settings, [*map(len, samples.values())]))
        found = Candidates.concat(guesses.take(guesses.spreads), self._matches(values)).merged()
        rows = rows_at(values, found.starts)
        covered = np.zeros((len(values), len(self.types)))
        np.add.at(covered, (rows, found.type_ids), found.ends - found.starts)
        is_whole = 2 * covered.max(axis=1) > values.ends - values.starts
        names = [PERSON if type_id == self._person else name for type_id, name in enumerate(self.types)]
        types = iter(np.where(is_whole, np.array(names, object)[covered.argmax(axis=1)], None).tolist())
        return {
            name: columns.column_of_values(name, some, [next(types) for _ in some]) for name, some in samples.items()
        }

    def find(self, batch: FieldBatch, survey: Survey) -> Findings:
        """Return the spans to be replaced, with their placeholders. Invisible characters hide nothing."""
        texts = batch.texts
        if not (cleaned := without_invisible(texts.data, continuation_bytes(texts.data.tobytes()), final=True)):
            return self._find(batch, survey)
        visible, dropped = cleaned
        bounds = (edges - np.searchsorted(dropped, edges) for edges in (texts.starts, texts.ends))
        findings = self._find(
            FieldBatch(Strings(visible, *bounds), batch.kinds, batch.documents, batch.columns, batch.names), survey
        )
        starts, ends, labels = findings.edits
        return findings._replace(edits=Edits(*before_dropping(starts, ends, dropped), labels))

    def _find(self, batch: FieldBatch, survey: Survey) -> Findings:
        table = [survey.get(name) or columns.column_of_heading(name) for name in batch.names]
        numbers, firsts = distinct(batch.texts.keys() + (len(FieldKind) * batch.columns.astype(np.int64) + batch.kinds))
        fields = _take(batch, firsts)
        found = self._in_fields(fields, table).repeated(fields.texts, batch.texts, numbers)
        found = found.take(~self._are_ignored(batch, found))

        is_date_name = (found.reasons == Reason.CONTEXT) & (found.type_ids == self._person)
        mentions, is_everywhere = self._spread(batch, found.take(found.spreads & ~is_date_name))
        found = Candidates.concat(found, mentions, self._date_mentions(batch, found.take(is_date_name)))
        is_ignored = self._are_ignored(batch, found)
        ignored = found.take(is_ignored).texts(batch.texts.data)
        found = _without_possessives(found.take(~is_ignored).merged(), batch.texts.data)

        values = found.texts(batch.texts.data)
        size = len(batch.texts.data) + 1
        is_certain = np.isin(found.starts * size + found.ends, (mentions.starts * size + mentions.ends)[is_everywhere])
        is_certain &= ~np.isin(values.keys(), ignored.keys())
        documents = batch.documents[batch.fields_at(found.starts)]
        labels = placeholders(values, found.type_ids, documents, self.types, self._person, self._key)
        edits = Edits(found.starts, found.ends, labels)
        return Findings(edits, self.types, found.type_ids, _REASONS, found.reasons, is_certain)

    def _in_fields(self, batch: FieldBatch, table: list[Column]) -> Candidates:
        """Return what each field shows by itself and by its column, which is `table[batch.columns[field]]`."""
        is_value = batch.kinds != FieldKind.KEY
        cells = self._trusted(
            batch,
            *columns.find_whole_cells(batch.texts.take(is_value), table, batch.columns[is_value], self._cue_types),
        )
        batch = _take(batch, ~np.isin(np.arange(len(batch.kinds)), batch.fields_at(cells.starts)))
        texts = batch.texts

        topics = np.array([column.topic for column in table], int)[batch.columns]
        matches = self._matches(texts)
        holds_codes = np.array([column.holds_codes for column in table], bool)[batch.columns]
        is_short = np.array([bool(name) for name in batch.names], bool)[batch.columns] & (
            texts.ends - texts.starts <= _SHORT_CELL
        )
        is_chance = columns.are_codes(matches, texts, holds_codes) & (matches.reasons != Reason.RULE)
        needs_check = (is_short & (topics == Topic.OTHER)) | (batch.kinds != FieldKind.SHOWN)
        is_chance |= (matches.reasons == Reason.SHAPE) & needs_check[batch.fields_at(matches.starts)]

        has_words = batch.kinds != FieldKind.NUMBER
        labelled = [
            self._trusted(batch, *find_labelled(some, self._cue_types)) for some in in_batches(texts.take(has_words))
        ]
        settings = np.where(
            is_short, np.array([Setting.CELL, Setting.PROSE, Setting.OTHER_CELL])[topics], Setting.PROSE
        )
        is_shown = batch.kinds == FieldKind.SHOWN
        phrases = capitalised_phrases(texts.take(has_words & ~is_shown))
        holders = batch.fields_at(phrases.starts)
        is_attribute = (batch.kinds[holders] == FieldKind.HIDDEN) & (
            phrases.ends - phrases.starts == (texts.ends - texts.starts)[holders]
        )
        return Candidates.concat(
            cells,
            matches.take(~is_chance),
            *labelled,
            self._guesses(texts.take(is_shown), settings[is_shown]),
            self._guesses(phrases, np.where(is_attribute, Setting.ATTRIBUTE, Setting.CODE)),
            self._date_names(texts.take(is_shown), settings[is_shown]),
            *(
                find_other_scripts(some, scripts, self._person)
                for some in in_batches(texts)
                if (scripts := self.model.trained.scripts)
            ),
        )

    def _matches(self, texts: Strings) -> Candidates:
        """Return the matches of the rules, and the numbers that only have the shape of one."""
        found = []
        for some in in_batches(texts):
            starts, ends, rules = self.rules.candidates(some)
            type_ids, reasons = np.take(self._rule_types, rules), np.take(self._rule_reasons, rules)
            found.append(Candidates.of(starts, ends, type_ids, reasons, True))
            found.append(find_shapes(some, self.types))
        return Candidates.concat(*found)

    def _guesses(self, texts: Strings, settings: Array) -> Candidates:
        found = find_suspects(self.model, texts, settings, self._model_types, self.threshold, self.lines)
        guesses, numbers = found.texts(texts.data).distinct()
        return found.take(~np.array([*map(columns.is_missing, guesses.to_list())], bool)[numbers])

    def _trusted(self, batch: FieldBatch, strong: Candidates, weak: Candidates) -> Candidates:
        """Return the values of strong cues, and those of weak ones that are more than one ordinary word."""
        values = weak.texts(batch.texts.data).to_list()
        words = [value.partition(" at ")[0] for value in values]  # The domain of a spelled-out address proves nothing.
        is_word = np.array([word.replace("-", "").isalpha() for word in words], bool)
        if self.model.trained.familiarity:
            is_word &= are_ordinary(self.model, [word.rpartition("-")[2] for word in words])
        return Candidates.concat(strong, weak.take(~is_word))

    def _date_names(self, texts: Strings, settings: Array) -> Candidates:
        """Return the names that are also words for dates, such as April."""
        if self.types[self._person] not in self._model_types:
            return Candidates.concat()
        starts, ends, rows, verdicts = date_words(texts)
        is_name = verdicts == Verdict.NAME
        knows_english_dates = self.model.tokenisation_.lang == "en" and "DATE" in self.model.tag_set.types
        if knows_english_dates and self.threshold <= LIKELY:
            is_name |= (verdicts == Verdict.MAY_BE_NAME) & (settings[rows] == Setting.PROSE)
        return Candidates.of(starts, ends, self._person, Reason.CONTEXT, True).take(is_name)

    def _date_mentions(self, batch: FieldBatch, names: Candidates) -> Candidates:
        """Return the other mentions of names such as April, but for those that are plainly dates."""
        mentions, _ = self._spread(batch, names)
        starts, _, _, verdicts = date_words(batch.texts.take(np.unique(batch.fields_at(mentions.starts))))
        return mentions.take(~np.isin(mentions.starts, starts[verdicts == Verdict.NO_NAME]))

    def _spread(self, batch: FieldBatch, found: Candidates) -> tuple[Candidates, Array]:
        return spread(self.model, batch, found, self._person, self._name_types)

    def _are_ignored(self, batch: FieldBatch, found: Candidates) -> Array:
        if self.ignore is None:
            return np.zeros(len(found.starts), bool)
        found = _without_possessives(found, batch.texts.data)
        return np.any([self.ignore.covers(some, found.starts, found.ends) for some in in_batches(batch.texts)], axis=0)


def _with_built_in(model: Tagger, given: Rules | None) -> Rules:
    """Return the user's rules and the built-in ones. A term that is no ordinary word also matches in lower case."""
    if given is None:
        return Rules.of("pii")
    rules = []
    for rule in given.rules:
        is_ordinary = are_ordinary(model, rule.terms).tolist()
        rules.append(
            rule._replace(
                terms=[term if plain else term.lower() for term, plain in zip(rule.terms, is_ordinary, strict=True)]
            )
        )
    return Rules(rules, [rule for rule in Rules.of("pii").rules if rule not in rules])


def _take(batch: FieldBatch, fields: Array) -> FieldBatch:
    kinds, documents, places = batch.kinds[fields], batch.documents[fields], batch.columns[fields]
    return FieldBatch(batch.texts.take(fields), kinds, documents, places, batch.names)


def _without_possessives(found: Candidates, data: Array) -> Candidates:
    rows = np.flatnonzero(data[found.ends - 1] | 0x20 == ord("s"))
    ends = found.ends.copy()
    ends[rows] = found.starts[rows] + [
        len(without_possessive(text).encode()) for text in found.take(rows).texts(data).to_list()
    ]
    return found._replace(ends=ends)
