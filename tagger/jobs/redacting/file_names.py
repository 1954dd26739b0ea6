"""The outputs' names, without what is found in the inputs' own names and folders."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import offsets_of, row_of
from tagger.data.strings import Strings
from tagger.formats.base.editor import FieldBatch, FieldKind
from tagger.formats.registry import all_formats
from tagger.jobs.redacting.columns import Survey
from tagger.jobs.redacting.fields import excerpts
from tagger.jobs.redacting.finding import Finder
from tagger.runtime.files import unpacked_name
from tagger.text.names import compounds, folded, parse_name

_WORD = re.compile(r"\d+|[^\W\d_](?:[^\W\dA-Z_]|[\u0300-\u036f]|(?<![a-z])[A-Z](?![a-z]))*")
"""It matches each word of Mira_Novak2024 and of MiraNovak."""
_NAME = re.compile(r"(?:[^\W\d_]|[\s.,'’\u0300-\u036f-])+")
_FILES_AT_A_TIME = 200
_REACH = 300  # bytes of context on each side of a word
_SHORTEST_PART = 4  # characters of a longer word, such as the name in mnovak
_SHORTEST_NUMBER = 5  # digits


class _Span(NamedTuple):
    """The characters `start:end` of a name go."""

    start: int
    end: int
    placeholder: str


class _Folding(dict[int, str]):
    """This table for `str.translate` gives each character one plain character, so that offsets hold."""

    def __missing__(self, point: int) -> str:
        return self.setdefault(point, folded(chr(point))[:1] or chr(point))


class FileNames:
    """This redacts relative paths. The outputs are named before any is written, so that a rerun finds them."""

    def __init__(self, finder: Finder) -> None:
        self._finder = finder
        self._spans: defaultdict[str, set[_Span]] = defaultdict(set)
        """They are listed by the stem of a file's or a folder's name."""
        self._waiting: list[tuple[FieldBatch, list[str]]] = []
        self._searched: set[str] = set()
        self._numbers: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self._folding = _Folding()

    def search_names(self, paths: Iterable[PurePath]) -> None:
        """Note what is found in the names themselves, both as they are and with spaces between their words."""
        stems = sorted({_stem(part) for path in paths for part in path.parts} - self._searched)
        if not stems:
            return
        self._searched.update(stems)
        spellings = [_encodable(spelling) for stem in stems for spelling in (stem, re.sub("[_.+-]", " ", stem))]
        texts = Strings.from_list(spelling + "\n" for spelling in spellings)
        batch = FieldBatch.of_texts(Strings(texts.data, texts.starts, texts.ends - 1), FieldKind.HIDDEN)
        edits = self._finder.find(batch, {}).edits
        places = np.array([batch.fields_at(edits.starts), *batch.offsets(edits)]).T.tolist()
        for (field, start, end), placeholder in zip(places, edits.texts.to_list(), strict=True):
            self._spans[stems[field // 2]].add(_Span(start, end, placeholder))

    def search_file(self, path: PurePath, read: Callable[[], Iterable[FieldBatch]]) -> None:
        """Note the words of a file's path that are found in its text. Only the text around them is searched."""
        stems = [*map(_stem, path.parts)]
        words = {folded(word) for stem in stems for word in _WORD.findall(stem)}
        if not (patterns := sorted(pattern for word in words for pattern in _patterns_of(word))):
            return
        probe = re.compile("|".join(patterns))
        survey = self._finder.survey(read())
        for batch in read():
            data = batch.texts.data
            text = str(data.data, "utf-8", "replace").translate(self._folding)
            places = np.array([found.start() for found in probe.finditer(text)], np.int64)
            if len(text) < len(data):
                places = np.flatnonzero(data & 0xC0 != 0x80)[places]
            near = excerpts(batch, places, _REACH)
            if len(near.texts) and near.names != ("",):
                self._search(near, survey, [stems] * len(near.texts))
            elif len(near.texts):
                self._waiting.append((near, stems))
        if len(self._waiting) >= _FILES_AT_A_TIME:
            self._search_waiting()

    def _search_waiting(self) -> None:
        """Search the excerpts of many files without columns in one call, which costs about as much as one file's."""
        if self._waiting:
            batches, stems = zip(*self._waiting, strict=True)
            files = row_of(offsets_of([len(batch.texts) for batch in batches]))
            texts = Strings.concat([batch.texts for batch in batches])
            kinds = np.concatenate([batch.kinds for batch in batches])
            self._search(FieldBatch(texts, kinds, files, 0 * files), {}, [stems[file] for file in files])
            self._waiting = []

    def _search(self, batch: FieldBatch, survey: Survey, stems: list[list[str]]) -> None:
        """Note what is found in each field among the stems that are listed for that field."""
        starts, ends, placeholders = self._finder.find(batch, survey).edits
        values = Strings(batch.texts.data, starts, ends).to_list()
        for field, value, placeholder in zip(batch.fields_at(starts), values, placeholders.to_list(), strict=True):
            self._note(value, placeholder, stems[field])

    def _note(self, value: str, placeholder: str, stems: list[str]) -> None:
        """Note where each word of a name stands in the stems, or any other value as a whole."""
        if _NAME.fullmatch(value):
            words = parse_name(value)
            forms = {*words, *compounds(words, True)}
            for stem in stems:
                found = (word for word in _WORD.finditer(stem) if len(word[0]) > 1 and folded(word[0]) in forms)
                self._spans[stem].update(_Span(*word.span(), placeholder) for word in found)
        elif _SHORTEST_NUMBER <= len(characters := re.findall(r"[^\W_]", value)) <= max(map(len, stems)):
            for stem in stems:
                matches = re.finditer(r"[\W_]?".join(characters), stem, re.IGNORECASE)
                self._spans[stem].update(_Span(*whole.span(), placeholder) for whole in matches)

    def redact(self, path: PurePath) -> PurePath:
        self._search_waiting()
        self.search_names([path])
        return type(path)(*map(self._redact_part, path.parts))

    def _redact_part(self, part: str) -> str:
        runs: list[_Span] = []
        for span in sorted(self._spans[_stem(part)], key=lambda span: (span.start, -span.end, span.placeholder)):
            if runs and re.fullmatch(r"[\W_]?", part[runs[-1].end : span.start]):
                runs[-1] = runs[-1]._replace(end=max(runs[-1].end, span.end))
            else:
                runs.append(span)
        placeholders = [self._numbered(part[start:end], placeholder) for start, end, placeholder in runs]
        for (start, end, _), placeholder in zip(runs[::-1], placeholders[::-1], strict=True):
            part = part[:start] + re.sub(r'[<>:"/\\|?*]', "_", placeholder) + part[end:]
        return part

    def _numbered(self, value: str, placeholder: str) -> str:
        """Return a placeholder that is the value's own in all the paths, so that two people's folders stay apart."""
        if self._finder.key:
            return placeholder
        opening = placeholder.rpartition(" ")[0]
        numbers = self._numbers[opening]
        return f"{opening} {numbers.setdefault(''.join(_WORD.findall(folded(value))), len(numbers) + 1)}]"


def _patterns_of(word: str) -> set[str]:
    """Return patterns for the places in a folded text that could give a word of a file's name away."""
    if word.isdecimal():
        return {word[-_SHORTEST_PART:]} if len(word) >= _SHORTEST_PART else set()
    parts = {part for size in range(_SHORTEST_PART, len(word)) for part in (word[:size], word[-size:])}
    return {f"{re.escape(part)}(?![a-z])(?<![a-z].{{{len(part)}}})" for part in {word, *parts} if len(part) > 1}


def _stem(name: str) -> str:
    """Return a name without the suffixes of its format. What follows the dot in mira.novak is no such suffix."""
    path = unpacked_name(name)
    is_suffix = len(path.suffix) <= len(".html") or any(path.suffix in each.suffixes for each in all_formats().values())
    return path.stem if is_suffix else path.name


def _encodable(name: str) -> str:
    """Return a name with a question mark for each byte that the file system's encoding could not decode."""
    return name.encode(errors="replace").decode()
