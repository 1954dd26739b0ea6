"""Labelled sentences, and where they came from."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from tagger.corpus import schemes, spellings
from tagger.corpus.origin import Origin
from tagger.corpus.treebank import Treebank
from tagger.data import pylists
from tagger.data.arrays import Array, ranges
from tagger.data.arrow import is_arrow
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.data.tag_set import OUTSIDE, TagSet
from tagger.data.tags import UNLABELLED, Tags
from tagger.runtime.errors import InputError, option
from tagger.runtime.notices import log

if TYPE_CHECKING:
    import pyarrow as pa

MOST_TAGS = 4096


@dataclass(eq=False, repr=False)
class Corpus:
    """A corpus holds sentences with a tag for each token, and records how they were read."""

    sentences: Sentences
    tags: Tags
    """Span tags are valid IOB2, and other tags are as given, in the order of `tag_set`."""
    written: Tags
    """These are the tags as the source spelled them, unrepaired."""
    origins: list[Origin]
    origin_ids: Array
    """This has each sentence's index in `origins`."""
    lines: Array
    """This has each token's line in a file, or else the number of its record."""
    texts: Strings | None = None
    """This has each sentence's raw text, where the source has it."""
    paragraph_starts: Array | None = None
    """These sentences open a paragraph, where the source marks them."""
    layers: list[str] = field(default_factory=list)
    """These columns look like tags, in the source's order. None is listed once the user has named one."""
    open_layer: Callable[[str], "Corpus"] | None = None
    treebank: Callable[[], Treebank] | None = None
    """This gathers what else the source holds, when CoNLL-U is written."""

    @staticmethod
    def of(
        sentences: "Iterable[Sequence[str]] | Sentences | pa.Array | pa.ChunkedArray",
        tags: "Iterable[Sequence[str | None]] | Tags | pa.Array | pa.ChunkedArray",
        documents: Iterable[Hashable] | None = None,
    ) -> "Corpus":
        """Make a corpus of sentences and their tags (None where unlabelled). `documents` names each one's document."""
        sentences = Sentences.of(sentences, documents)
        written = tags if isinstance(tags, Tags) else _tags_from_lists(tags)
        if len(written) != len(sentences):
            raise InputError(f"there are {len(sentences):,} sentences but {len(written):,} lists of tags")
        lengths, tag_lengths = np.diff(sentences.offsets), np.diff(written.offsets)
        for i in np.flatnonzero(lengths != tag_lengths)[:1]:
            raise InputError(f"sentence {i + 1} has {lengths[i]} tokens but {tag_lengths[i]} tags")
        lines = np.repeat(np.arange(1, len(lengths) + 1, dtype=np.int32), lengths)
        return Corpus.from_written(sentences, written, Origin("the sentences", "lists", unit="sentence"), lines)

    @staticmethod
    def from_written(sentences: Sentences, written: Tags, origin: Origin, lines: Array) -> "Corpus":
        """Work out the scheme of one source's tags, and put them in the standard form."""
        origin = replace(origin, problems=list(origin.problems))
        written = _unify_spellings(written, origin, lines)
        for tag in schemes.unprefixed_tags(written)[:1]:
            message = (
                f"the tag {tag!r} stands among span tags but is neither O nor prefixed, as B-PER is; "
                "correct it, or write _ for a word piece or an unknown tag"
            )
            raise origin.error(message, lines[np.argmax(written.ids == written.names.index(tag))])
        scheme = schemes.detect(written)
        tags = schemes.to_iob2(written, scheme) if scheme else written.numbered_as(sorted(written.names))
        origin.scheme = scheme
        return Corpus(sentences, tags, written, [origin], np.zeros(len(sentences), np.int32), lines)

    @staticmethod
    def concat(parts: "list[Corpus]") -> "Corpus":
        """Join corpora, whatever their schemes."""
        if len(parts) == 1:
            return parts[0]
        kinds = {part.scheme is None: part.sources[0] for part in parts}
        if len(kinds) > 1:
            raise InputError(
                f"{kinds[False]} has span tags but {kinds[True]} has tags of another kind; "
                f"use them apart, or choose with {option('tag_column')}"
            )
        if rarer := spellings.to_commonest([part.tags for part in parts], parts[0].tag_set.has_spans):
            parts = [part._respelled(rarer) for part in parts]
        tags = Tags.concat([part.tags for part in parts])
        firsts = accumulate((len(part.origins) for part in parts), initial=0)
        shifts = accumulate(map(len, parts), initial=0)
        texts = [part.texts for part in parts if part.texts is not None]
        treebanks = [part.treebank for part in parts if part.treebank]
        paragraphs = [
            (np.arange(len(part)) if part.paragraph_starts is None else part.paragraph_starts) + shift
            for part, shift in zip(parts, shifts, strict=False)
        ]
        return Corpus(
            Sentences.concat([part.sentences for part in parts]),
            tags.numbered_as(parts[0].tag_set.including(tags.names).names),
            Tags.concat([part.written for part in parts]),
            [origin for part in parts for origin in part.origins],
            np.concatenate([part.origin_ids + first for part, first in zip(parts, firsts, strict=False)]),
            np.concatenate([part.lines for part in parts]),
            Strings.concat(texts) if len(texts) == len(parts) else None,
            np.concatenate(paragraphs) if any(part.paragraph_starts is not None for part in parts) else None,
            [name for name in parts[0].layers if all(name in part.layers for part in parts)],
            lambda name: Corpus.concat([part.with_layer(name) for part in parts]),
            (lambda: Treebank.concat([gather() for gather in treebanks])) if len(treebanks) == len(parts) else None,
        )

    @property
    def scheme(self) -> str | None:
        """Return the span scheme of `written`, "mixed" where the sources differ, or None for tags of other kinds."""
        return self.origins[0].scheme if len({origin.scheme for origin in self.origins}) == 1 else "mixed"

    @property
    def tag_set(self) -> TagSet:
        return TagSet(tuple(self.tags.names), has_spans=self.scheme is not None)

    @property
    def sources(self) -> list[str]:
        return [origin.name for origin in self.origins]

    @property
    def column(self) -> str | None:
        """Return the name, or else the number, of the tag column that was taken."""
        return self.origins[0].tag_column

    def __len__(self) -> int:
        return len(self.sentences)

    def __repr__(self) -> str:
        return f"<Corpus: {len(self):,} sentences, {len(self.lines):,} tokens, {len(self.tags.names):,} tags>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"layers": [], "open_layer": None, "treebank": None}  # the other columns stay with the file

    def take(self, rows: slice | Array) -> "Corpus":
        """Return the sentences in a slice, or in an array of their numbers."""
        offsets = self.sentences.offsets
        paragraphs = self.paragraph_starts
        if paragraphs is not None:
            paragraph_of = np.searchsorted(paragraphs, np.arange(len(self))[rows], "right")
            paragraphs = np.flatnonzero(np.diff(paragraph_of, prepend=-1))
        return replace(
            self,
            sentences=self.sentences.take(rows),
            tags=self.tags.take(rows),
            written=self.written.take(rows),
            origin_ids=self.origin_ids[rows],
            lines=self.lines[ranges(offsets[:-1][rows], offsets[1:][rows])[0]],
            texts=None if self.texts is None else self.texts.take(rows),
            paragraph_starts=paragraphs,
            open_layer=lambda name: self.with_layer(name).take(rows),
            treebank=None,
        )

    def place(self, token: int) -> tuple[str, int]:
        """Return the source and line of a token, given its flat position."""
        return self.origin_of(token).name, int(self.lines[token])

    def origin_of(self, token: int) -> Origin:
        sentence = np.searchsorted(self.sentences.offsets, token, "right") - 1
        return self.origins[self.origin_ids[sentence]]

    def strict(self, gold_scheme: str | None = None) -> tuple[Tags, int]:
        """Return IOB2 without the ill-formed spans, and how many tags were invalid.

        For a system's output give the gold corpus's scheme, which holds unless the prefixes show another.
        """
        ids = self.tags.ids.copy()
        invalid = 0
        for own in {origin.scheme for origin in self.origins if origin.scheme}:
            scheme = schemes.strict_scheme(own, gold_scheme or own)
            rows = np.array([origin.scheme == own for origin in self.origins])[self.origin_ids]
            written = self.written.take(np.flatnonzero(rows))
            tags = schemes.to_iob2(written, scheme, strict=True).numbered_as(self.tags.names)
            ids[np.repeat(rows, np.diff(self.tags.offsets))] = tags.ids
            invalid += len(schemes.invalid(written, scheme))
        return Tags(self.tags.names, ids, self.tags.offsets), invalid

    def with_layer(self, column: str | int) -> "Corpus":
        """Return the same sentences with the tags of another column, given its name or its number from 1."""
        if self.open_layer is None:
            raise InputError("there are no other tag columns", self.sources[0])
        return self.open_layer(str(column))

    def respelled_as(self, tag_set: TagSet) -> "Corpus":
        """Return the corpus in another tag set's spelling of the types or tags that both have, such as PER for per."""
        has_spans = self.tag_set.has_spans
        if has_spans != tag_set.has_spans:
            return self
        own = self.tag_set.types if has_spans else self.tags.names
        known = tag_set.types if has_spans else list(tag_set.names)
        return self._respelled(spellings.to_known(set(own) - set(known), known, has_spans))

    def _respelled(self, new_names: dict[str, str]) -> "Corpus":
        has_spans = self.tag_set.has_spans
        tags = spellings.respelled(self.tags, new_names, has_spans) if new_names else self.tags
        if tags.names == self.tags.names:
            return self
        changed = [old for old in self.tags.names if old not in tags.names]
        count = sum(schemes.tag_counts(self.tags).get(old, 0) for old in changed)
        log.info("%s: tags respelled (%s): %s.", self.sources[0], spellings.describe_spellings(new_names), f"{count:,}")
        tag_set = TagSet.of_iob2(tags.names) if has_spans else TagSet.of_token_tags(tags.names)
        written = spellings.respelled(self.written, new_names, has_spans)
        return replace(self, tags=tags.numbered_as(tag_set.names), written=written)

    def check_outside_tag(self) -> None:
        """Refuse entities among nothing but unlabelled tokens: a model would learn that every word is an entity."""
        if self.origins[0].layout == "lists" and "_" not in self.written.names:  # None can only mean unlabelled
            return
        unlabelled = self.tags.ids == UNLABELLED
        if self.scheme:
            lacks_outside = unlabelled.any() and not unlabelled.all() and not (self.tags.ids == OUTSIDE).any()
        else:
            lacks_outside = 2 * unlabelled.sum() > len(unlabelled) and schemes.are_entity_types(self.tags.names)
        if lacks_outside:
            first = int(unlabelled.argmax())
            message = (
                f"no token is tagged O, and {self.sentences.tokens[first]!r} is unlabelled, as _ marks an unknown tag; "
                "write O for the tokens outside entities, or add sentences that are labelled in full"
            )
            raise self.origin_of(first).error(message, self.lines[first])


def _unify_spellings(written: Tags, origin: Origin, lines: Array) -> Tags:
    """Spell each type or tag as it is most often spelled, and note the others in the origin."""
    tags = spellings.renamed(written, [*map(spellings.clean_tag, written.names)])
    if outside := schemes.other_words_for_outside(tags):
        tags = spellings.renamed(tags, ["O" if name in outside else name for name in tags.names])
    if spellings.to_commonest([tags], has_spans=True):  # token tags have no twins that types lack
        has_spans = schemes.detect(tags) is not None
        tags = spellings.respelled(tags, spellings.to_commonest([tags], has_spans), has_spans)
    if tags.names != written.names:
        changed = np.flatnonzero(written.numbered_as(tags.names).ids != tags.ids)
        firsts = changed[np.unique(written.ids[changed], return_index=True)[1]]
        examples = {written.names[written.ids[at]]: tags.names[tags.ids[at]] for at in firsts}
        origin.note(f"tags respelled ({spellings.describe_spellings(examples)})", lines[changed])
    return tags


def format_names(names: list[str], most: int = 8) -> str:
    """Return the first few names for a message, with any control character escaped."""
    shown = [name if name.isprintable() else repr(name) for name in names[:most]]
    return ", ".join(shown) + (", ..." if len(names) > most else "")


def format_count(count: int, noun: str) -> str:
    """Return "1 sentence" or "1,075 sentences"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number_tags(values: Strings, ids: Array, offsets: Array, source: str | None = None) -> Tags:
    """Make tags from each token's index in `values`. Spaces around a tag do not count, and an empty one is none."""
    if len(values) > MOST_TAGS:
        raise InputError(
            f"the tag column has {len(values):,} different values, over the limit of {MOST_TAGS:,}, so it is "
            "probably the wrong one" + (f"; choose with {option('tag_column')}" if source else ""),
            source,
        )
    spelled = [name.strip() for name in values.to_list()]
    return Tags(spelled, ids, offsets).numbered_as([name for name in dict.fromkeys(spelled) if name])


def _tags_from_lists(tags: Any) -> Tags:
    rows, offsets = pylists.measure(tags.to_pylist() if is_arrow(tags) else tags)
    try:
        cells = pylists.flatten(rows, offsets[-1])
    except InputError:
        cells = pylists.flatten([["" if tag is None else tag for tag in row] for row in rows], offsets[-1])
    return number_tags(*Strings.from_packed(*cells).distinct(), offsets)
