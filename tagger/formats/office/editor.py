"""A Word file or a workbook as one batch of fields, and its edits as edits of the XML."""

import posixpath
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, chain, count
from typing import IO

import numpy as np

from tagger.corpus.corpus import format_names
from tagger.data.arrays import Array
from tagger.formats.base.editor import FieldBatch, FieldKind, one_document
from tagger.formats.base.edits import Edit, Edits
from tagger.formats.base.source import Source
from tagger.formats.office.fields import Field, Role, Slot, with_edits
from tagger.formats.office.package import Package, is_xml
from tagger.formats.office.paragraphs import paragraph_fields, paragraphs_in, story_parts
from tagger.formats.office.properties import custom_fields, fixed_field, property_fields
from tagger.formats.office.pruning import prune
from tagger.formats.office.sheets import cell_fields
from tagger.runtime.errors import InputError
from tagger.runtime.files import check_unpacked_size
from tagger.runtime.notices import log

_LONGEST_NAMES = {Role.SHEET: 31, Role.IDENTIFIER: 255, Role.HEADING: 255}


@dataclass(eq=False, kw_only=True)
class OfficeBatch(FieldBatch):
    package: Package
    parts: list[str]
    fields: list[Field]

    def row_numbers(self, fields: Array) -> Array:
        return np.array([self.fields[field].row for field in fields.tolist()], np.int64)


@dataclass
class OfficeEditor:
    """A file is one document, so that a formula which looks up a name still finds its placeholder."""

    is_workbook: bool

    def read(self, source: Source) -> Iterator[OfficeBatch]:
        package = Package(source)
        package.main_part("workbook" if self.is_workbook else "document")
        parts = prune(package)
        if self.is_workbook:
            done, fields = cell_fields(package, source.options)
        else:
            done = story_parts(package)
            fields = [*paragraph_fields([each for part in done for each in paragraphs_in(package.root(part))])]
        for part in parts:
            if not is_xml(part):
                fields.append(fixed_field(posixpath.splitext(posixpath.basename(part))[0]))
            elif part.startswith("customxml/") and part.endswith(".xml"):
                fields += custom_fields(package.root(part))
            else:
                fields += paragraph_fields([] if part in done else paragraphs_in(package.root(part)))
                fields += property_fields(package.root(part))
        # Any number of cells may share one long string.
        check_unpacked_size(sum(len(piece.text) for each in fields for piece in each.pieces), source.path, source.name)
        fields = [field for field in fields if field.text]
        sizes = [package.root(part).xpath("count(//*)") for part in parts if is_xml(part)]
        yield OfficeBatch(
            *one_document(fields),
            {"parts": " ".join(parts).encode(), "elements": np.array(sizes).tobytes()},
            package=package,
            parts=parts,
            fields=fields,
        )

    def write(self, edited: Iterator[tuple[OfficeBatch, Edits]], source: Source, output: IO[bytes]) -> None:
        for batch, edits in edited:
            in_slots: defaultdict[Slot, set[Edit]] = defaultdict(set)
            for field, own in _edited_fields(batch, edits):
                for slot, edit in _in_slots(field, own):
                    in_slots[slot].add(edit)
            for slot, some in in_slots.items():
                slot.write(some)
            batch.package.write(batch.parts, output)
            if removed := [part for part in batch.package.members if part not in batch.parts and part[-1:] != "/"]:
                log.info("%s: parts that cannot be searched are left out: %s.", source.name, format_names(removed))
            if pictures := [part for part in batch.parts if not is_xml(part)]:
                log.warning("%s: pictures are kept, and are not searched: %s.", source.name, format_names(pictures))


def _edited_fields(batch: OfficeBatch, edits: Edits) -> Iterator[tuple[Field, list[Edit]]]:
    """Yield each field that changes, with its edits. Equal texts change alike, since one may refer to the other."""
    # A number is known by its place, since one that is equal to a postcode may be an amount.
    keys = [place if field.kind == FieldKind.NUMBER else field.text for place, field in enumerate(batch.fields)]
    found: defaultdict[int | str, set[Edit]] = defaultdict(set)
    starts, ends = batch.offsets(edits)
    spans = zip(starts.tolist(), ends.tolist(), edits.texts.to_list(), strict=True)
    for place, edit in zip(batch.fields_at(edits.starts).tolist(), spans, strict=True):
        found[keys[place]].add(edit)
    new_names = _new_names(batch.fields, found)
    for field, key in zip(batch.fields, keys, strict=True):
        own = sorted(found.get(key, ()))
        if field.role == Role.AUTHOR:
            yield field, [(0, len(field.text), own[0][2] if own else "Author")]
        elif field.role in _LONGEST_NAMES:
            if name := new_names.get((field.role, field.text.casefold())):
                yield field, [(0, len(field.text), field.escape(name))]
        elif own and field.role == Role.FIXED:
            raise InputError("something was found in the name of a picture's file or of a custom XML element")
        elif own:
            yield field, [(start, end, _spelled(text, field.role)) for start, end, text in own]


def _spelled(placeholder: str, role: Role) -> str:
    if role in (Role.CODE, Role.IDENTIFIER):
        return re.sub(r"\W", "_", placeholder.strip("[]"))
    return placeholder.strip("[]") if role == Role.SHEET else placeholder


def _new_names(fields: list[Field], found: dict[int | str, set[Edit]]) -> dict[tuple[Role, str], str]:
    """Return the new name of each sheet, heading and identifier that changes, by its role and its folded old name."""
    named = dict.fromkeys((field.role, field.text) for field in fields if field.role in _LONGEST_NAMES)
    taken = {(role, old.casefold()) for role, old in named}
    new_names = {}
    for role, old in named:
        if old in found and (role, old.casefold()) not in new_names:
            name = with_edits(old, [(start, end, _spelled(text, role)) for start, end, text in found[old]])
            endings = chain([""], (f"_{copy}" for copy in count(2)))
            choices = (name[: _LONGEST_NAMES[role] - len(ending)] + ending for ending in endings)
            new_names[role, old.casefold()] = name = next(new for new in choices if (role, new.casefold()) not in taken)
            taken.add((role, name.casefold()))
    return new_names


def _in_slots(field: Field, edits: list[Edit]) -> Iterator[tuple[Slot, Edit]]:
    """Yield a field's edits as edits of its slots. The first run of a name gets the placeholder, and the rest none."""
    bounds = [0, *accumulate(len(piece.text) for piece in field.pieces)]
    for start, end, text in edits:
        place = bisect_right(bounds, start) - 1
        while bounds[place] < end:
            piece, origin = field.pieces[place], bounds[place]
            place += 1
            if piece.slot and piece.text:
                stop = piece.end if end >= bounds[place] else piece.start + end - origin
                yield piece.slot, (piece.start + max(start - origin, 0), stop, text)
                text = ""
