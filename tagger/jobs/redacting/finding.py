"""Deciding what in a batch of fields is replaced, and why."""

import hashlib
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.keys import distinct
from tagger.data.strings import Strings
from tagger.features.rules.checks import is_valid_phone_number
from tagger.features.rules.ignoring import IgnoreLike, IgnoreList
from tagger.features.rules.matching import Rules
from tagger.formats.base.editor import FieldBatch, FieldKind
from tagger.formats.base.edits import Edits
from tagger.jobs.redacting import columns
from tagger.jobs.redacting.addresses import ADDRESS, find_address_blocks
from tagger.jobs.redacting.candidates import Candidates, Reason, in_batches, rows_at, take_fields
from tagger.jobs.redacting.columns import Column, Survey, Topic
from tagger.jobs.redacting.cues import CUES, PERSON, cues_by_word, find_labelled
from tagger.jobs.redacting.disguises import Undisguised
from tagger.jobs.redacting.placeholders import placeholders, read_key
from tagger.jobs.redacting.shapes import find_shapes
from tagger.jobs.redacting.spreading import any_word, are_ordinary, spread
from tagger.jobs.redacting.suspects import (
    LIKELY,
    THRESHOLD,
    Setting,
    capitalised_phrases,
    find_other_scripts,
    find_suspects,
)
from tagger.models import Tagger
from tagger.models.inputs import RulesLike
from tagger.models.options import chosen_types
from tagger.models.rules_model import RulesModel
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike
from tagger.text.names import PERSON_TYPES, without_possessive
from tagger.values.dates import MONTHS

_HASH = re.compile(r"(?=.*\d)(?=.*[a-f])[\da-f-]{7,}")
_SHORT_CELL = 24  # bytes
_SURELY_A_DATE = 0.9
_SETTINGS_OF_TOPICS = np.array([Setting.CELL, Setting.PROSE, Setting.OTHER_CELL])
"""This gives a short cell's setting by its column's `Topic`."""


class Findings(NamedTuple):
    edits: Edits
    """The spans in the batch's buffer, each within one field, with their placeholders."""
    types: list[str]
    type_ids: Array
    """(edits,): places in `types`."""
    reasons: Array
    is_certain: Array
    """(edits,): whether the same text must be gone wherever it stands as whole words in the same document."""


class Finder:
    """Finds personal data with a model, rules, headings and labels. It may be used on several threads at once."""

    def __init__(
        self,
        model: Tagger,
        types: str | Iterable[str] | None = None,
        rules: RulesLike | None = None,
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
        self.key = None if key is None else read_key(key)

        own = [] if isinstance(model, RulesModel) else model.tag_set.types
        known = [*own, *self.rules.tag_set.types]
        person = next((name for usual in PERSON_TYPES for name in known if name.upper() == usual), PERSON)
        named = chosen_types(types, model.tag_set, self.rules.tag_set) or []
        self._model_types = [name for name in own if name in (person, ADDRESS, *named)]
        if own and not {person, *named} & {*own}:
            remedy = f"name those to replace with {option('types')}: {', '.join(own)}"
            raise InputError(f"this model has no type for people, such as PER; {remedy}")

        of_cues = {cue.type: person if cue.type == PERSON else cue.type for cue in CUES}
        self.types = list(dict.fromkeys([*self._model_types, *self.rules.tag_set.types, *of_cues.values()]))
        self._cue_types = {name: self.types.index(ours) for name, ours in of_cues.items()}
        self._person = self.types.index(person)
        built_in = Rules.of("pii")
        self._rule_types = np.array([self.types.index(rule.label) for rule in self.rules.rules])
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
            "key": self.key and hashlib.pbkdf2_hmac("sha256", self.key, b"seqtagger key", 200_000, 8).hex(),
        }

    def survey(self, batches: Iterable[FieldBatch]) -> Survey:
        """Return what each column of a file holds, judged by its heading and its first values."""
        samples = columns.sample_values(batches)
        if not samples:
            return {}
        values = Strings.from_list(value for sample in samples.values() for value in sample)
        sizes = [*map(len, samples.values())]
        topics = np.repeat([columns.column_of_heading(name).topic for name in samples], sizes)
        guesses = self._guesses(values, _SETTINGS_OF_TOPICS[topics], LIKELY)
        matches = self._matches(values)
        is_code = np.array([*map(_may_be_code, matches.texts(values.data).to_list())], bool)
        needs_check = is_code | (topics == Topic.OTHER)[rows_at(values, matches.starts)]
        matches = matches.take(~(needs_check & (matches.reasons == Reason.SHAPE)))
        found = Candidates.concat(guesses, matches).merged()

        covered = np.zeros((len(values), len(self.types)))
        np.add.at(covered, (rows_at(values, found.starts), found.type_ids), found.ends - found.starts)
        names = np.array(self.types, object)
        names[self._person] = PERSON
        shares = covered.max(axis=1) / np.maximum(values.ends - values.starts, 1)
        is_enough = shares > np.where(topics == Topic.PEOPLE, 1 / 3, 1 / 2)  # It may miss half of "BAKER, WILL".
        types = np.where(is_enough, names[covered.argmax(axis=1)], "")
        by_column = zip(samples.items(), np.split(types, np.cumsum(sizes)[:-1]), strict=True)
        return {name: columns.column_of_values(name, sample, some.tolist()) for (name, sample), some in by_column}

    def find(self, batch: FieldBatch, survey: Survey) -> Findings:
        """Return the spans to be replaced, with their placeholders."""
        plain = Undisguised(batch.texts)
        batch = FieldBatch(plain.texts, batch.kinds, batch.documents, batch.columns, batch.names)
        batch = columns.under_labels(batch, survey)
        places = len(FieldKind) * batch.columns.astype(np.int64) + batch.kinds
        numbers, firsts = distinct(batch.texts.keys() + places)  # A value is searched once for each column.
        fields = take_fields(batch, firsts)
        found = self._in_fields(fields, columns.columns_of(batch, survey)).repeated(fields.texts, batch.texts, numbers)
        found, is_certain = self._with_mentions(batch, found.take(~self._are_ignored(batch, found)))
        documents = batch.documents[batch.fields_at(found.starts)]
        values = found.texts(batch.texts.data)
        labels = placeholders(values, found.type_ids, documents, self.types, self._person, self.key)
        edits = plain.in_original(Edits(found.starts, found.ends, labels))
        return Findings(edits, self.types, found.type_ids, found.reasons, is_certain)

    def _with_mentions(self, batch: FieldBatch, found: Candidates) -> tuple[Candidates, Array]:
        """Return what was found and its other mentions, merged, and whether each one's text goes wherever it stands."""
        data = batch.texts.data
        mentions, is_everywhere = spread(self.model, batch, found.take(found.spreads), self._person, self._name_types)
        is_date = np.append(np.zeros(len(found.starts), bool), self._are_dates(batch, mentions))
        found = Candidates.concat(found, mentions)
        is_ignored = self._are_ignored(batch, found) | is_date
        merged = _without_possessives(_with_whole_numbers(found.take(~is_ignored), batch).merged(), data)
        certain = mentions.take(is_everywhere)
        is_certain = np.isin(merged.starts * len(data) + merged.ends, certain.starts * len(data) + certain.ends)
        is_left_elsewhere = np.isin(merged.texts(data).keys(), found.take(is_ignored).texts(data).keys())
        return merged, is_certain & ~is_left_elsewhere

    def _in_fields(self, batch: FieldBatch, table: list[Column]) -> Candidates:
        """Return what each field shows by itself and by its column, which is `table[batch.columns[field]]`."""
        cells = self._trusted(batch, columns.find_whole_cells(batch, table, self._cue_types))
        batch = take_fields(batch, np.delete(np.arange(len(batch.kinds)), batch.fields_at(cells.starts)))

        is_short = columns.are_named(batch) & (batch.texts.ends - batch.texts.starts <= _SHORT_CELL)
        topics = np.array([column.topic for column in table], int)[batch.columns]
        settings = np.where(is_short, _SETTINGS_OF_TOPICS[topics], Setting.PROSE)
        holds_codes = np.array([column.holds_codes for column in table], bool)[batch.columns]
        found = [cells, self._matches_in_fields(batch, settings, holds_codes), self._names(batch, settings)]
        for some in in_batches(batch.texts.take(batch.kinds != FieldKind.NUMBER)):
            found.append(self._trusted(batch, find_labelled(some, self._cue_types)))
            if scripts := self.model.trained.scripts:
                found.append(find_other_scripts(some, scripts, self._person))
        return Candidates.concat(*found)

    def _matches_in_fields(self, batch: FieldBatch, settings: Array, holds_codes: Array) -> Candidates:
        """Return the matches, but for those that their field shows to be chance. The arrays are (fields,)."""
        matches = self._matches(batch.texts)
        fields = batch.fields_at(matches.starts)
        settings = settings[fields]
        is_digits = np.array([text.isdecimal() for text in matches.texts(batch.texts.data).to_list()], bool)
        is_code = is_digits & holds_codes[fields] & (matches.reasons != Reason.RULE)
        needs_check = (batch.kinds[fields] != FieldKind.SHOWN) | (settings == Setting.OTHER_CELL)
        needs_check |= is_digits & (settings == Setting.CELL)
        return matches.take(~(is_code | (needs_check & (matches.reasons == Reason.SHAPE))))

    def _names(self, batch: FieldBatch, settings: Array) -> Candidates:
        """Return the names in what is shown, and in the capitalised phrases of the rest. `settings` is (fields,)."""
        is_shown = (batch.kinds == FieldKind.SHOWN) & ~columns.are_plain_headings(batch)
        shown = batch.texts.take(is_shown), settings[is_shown]
        phrases = capitalised_phrases(batch.texts.take(np.isin(batch.kinds, (FieldKind.HIDDEN, FieldKind.KEY))))
        holders = take_fields(batch, batch.fields_at(phrases.starts))
        is_whole = (phrases.starts == holders.texts.starts) & (phrases.ends == holders.texts.ends)
        of_phrases = np.where(is_whole & (holders.kinds == FieldKind.HIDDEN), Setting.ATTRIBUTE, Setting.CODE)
        found = [self._guesses(*shown), self._guesses(phrases, of_phrases)]
        if ADDRESS in self._model_types:
            found.append(find_address_blocks(self.model, shown[0], self.types.index(ADDRESS), self.threshold))
        return Candidates.concat(*found)

    def _matches(self, texts: Strings) -> Candidates:
        """Return the matches of the rules, and the numbers that only have the shape of one."""
        found = []
        for some in in_batches(texts):
            starts, ends, rules = self.rules.candidates(some)
            type_ids, reasons = self._rule_types[rules], np.take(self._rule_reasons, rules)
            found.append(Candidates.of(starts, ends, type_ids, reasons, True))
            found.append(find_shapes(some, self.types))
        return Candidates.concat(*found)

    def _guesses(self, texts: Strings, settings: Array, floor: float = 0) -> Candidates:
        """Return the model's guesses, but for hashes, words such as NaN, and labels such as "Cardholder:"."""
        found = find_suspects(self.model, texts, settings, self._model_types, max(self.threshold, floor), self.lines)
        guesses, numbers = found.texts(texts.data).distinct()
        written = guesses.to_list()
        is_no_name = np.array([columns.is_missing(text) or bool(_HASH.fullmatch(text)) for text in written], bool)
        is_cue = np.array([text.lower() in cues_by_word() for text in written], bool)
        is_label = is_cue[numbers] & (texts.data.take(found.ends, mode="clip") == ord(":"))
        return found.take(~(is_no_name[numbers] | is_label))

    def _trusted(self, batch: FieldBatch, found: Candidates) -> Candidates:
        """Return the values of cues, but for a weak one's ordinary word. One with an unusual word comes to spread."""
        weak = found.take(~found.spreads)
        # Of "mira at example.org" only the first word counts, since "look at example.org" has a domain too.
        values = [value.partition(" at ")[0] for value in weak.texts(batch.texts.data).to_list()]
        is_unusual = any_word(values, self._are_unusual)
        is_phrase = np.array([" " in value for value in values], bool)
        trusted = weak._replace(spreads=is_unusual).take(is_unusual | is_phrase)
        return Candidates.concat(found.take(found.spreads), trusted)

    def _are_unusual(self, words: list[str]) -> Array:
        """Return whether each is no ordinary word. A model without a vocabulary can tell only by digits and marks."""
        is_word = np.array([word.isalpha() for word in words], bool)
        return ~(is_word & are_ordinary(self.model, words) if self.model.trained.familiarity else is_word)

    def _are_dates(self, batch: FieldBatch, mentions: Candidates) -> Array:
        """Return whether the model is sure that a mention of a name such as June is the month there."""
        words = mentions.texts(batch.texts.data).to_list()
        is_month = np.array([word.lower() in MONTHS for word in words], bool)
        if not is_month.any() or "DATE" not in set(self.model.tag_set.types) - set(self._model_types):
            return np.zeros(len(words), bool)
        texts = batch.texts.take(np.unique(batch.fields_at(mentions.starts[is_month])))
        settings = np.full(len(texts), Setting.PROSE)
        dates = find_suspects(self.model, texts, settings, ["DATE"], _SURELY_A_DATE, self.lines).merged()
        last_end = np.append(dates.ends, 0)[np.searchsorted(dates.starts, mentions.starts, "right") - 1]
        return is_month & (mentions.ends <= last_end)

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
        terms = [term if plain else term.lower() for term, plain in zip(rule.terms, is_ordinary, strict=True)]
        rules.append(rule._replace(terms=terms))
    return Rules(rules, [rule for rule in Rules.of("pii").rules if rule not in rules])


def _with_whole_numbers(found: Candidates, batch: FieldBatch) -> Candidates:
    fields = take_fields(batch, batch.fields_at(found.starts))
    is_number = fields.kinds == FieldKind.NUMBER
    starts = np.where(is_number, fields.texts.starts, found.starts)
    return found._replace(starts=starts, ends=np.where(is_number, fields.texts.ends, found.ends))


def _without_possessives(found: Candidates, data: Array) -> Candidates:
    rows = np.flatnonzero(np.isin(data[found.ends - 1], [*b"sS"]))
    sizes = [len(without_possessive(text).encode()) for text in found.take(rows).texts(data).to_list()]
    ends = found.ends.copy()
    ends[rows] = found.starts[rows] + sizes
    return found._replace(ends=ends)


def _may_be_code(number: str) -> bool:
    """Return whether a number is bare digits that are no phone in use, as those in a column of ids are."""
    is_dialled = number.startswith("0") and len(number) < 12
    return number.isdecimal() and not (is_dialled or is_valid_phone_number(number, "US"))
