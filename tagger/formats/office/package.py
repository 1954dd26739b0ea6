"""The parts of a Word file or a workbook, and the relationships that lead from one to another."""

import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from functools import lru_cache
from typing import IO, Any, TypeAlias
from urllib.parse import unquote

from tagger.formats.base.source import Source
from tagger.runtime.errors import InputError
from tagger.runtime.files import check_unpacked_size

Element: TypeAlias = Any
"""An element is lxml's, which keeps the namespace prefixes that Office needs."""

CONTENT_TYPES = "[content_types].xml"
MOST_TAGS = 10_000_000
_XML_SUFFIXES = (".xml", ".rels", ".vml")
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)


@lru_cache(4096)
def local_name(name: str) -> str:
    """Return a name without its namespace, which differs between the strict and the transitional standard."""
    return name.rpartition("}")[2]


def is_xml(part: str) -> bool:
    return part.endswith(_XML_SUFFIXES)


class Package:
    """A package knows its parts by their names in lower case, and parses each when it is first asked for."""

    def __init__(self, source: Source) -> None:
        self.source = source.name
        if source.first_bytes.startswith(_COMPOUND_FILE):
            remedy = "save it as .docx or .xlsx without a password"
            raise InputError(f"this file is encrypted, or in an old format of Word or Excel; {remedy}", source.name)
        file = source.binary()
        try:
            self._archive = zipfile.ZipFile(file)
        except _ZIP_ERRORS:
            raise self.damaged("it is not a whole zip archive") from None
        self.members = {member.filename.lower(): member for member in self._archive.infolist()}
        check_unpacked_size(sum(member.file_size for member in self.members.values()), source.path, source.name)
        self._roots: dict[str, Element] = {}
        self._tags = 0

    def damaged(self, cause: str) -> InputError:
        return InputError(f"this file is damaged, or is not what its name says: {cause}", self.source)

    def data(self, part: str) -> bytes:
        member = self.members.get(part)
        if member is None or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self.damaged(f"it has no readable part {part}")
        try:
            with self._archive.open(member) as file:
                return file.read(member.file_size)  # The archive may understate the size that was checked.
        except _ZIP_ERRORS:
            raise self.damaged(f"its part {part} cannot be unpacked") from None

    def root(self, part: str) -> Element:
        """Return a part's XML, without comments and processing instructions."""
        from lxml import etree

        if part not in self._roots:
            data = self.data(part)
            self._tags += data.count(b"<")
            if self._tags > MOST_TAGS:
                raise InputError(f"this has more than the limit of {MOST_TAGS:,} XML tags; use a part", self.source)
            parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
            try:
                root = etree.fromstring(data, parser)
            except etree.XMLSyntaxError:
                raise self.damaged(f"its part {part} is not valid XML") from None
            if root.getroottree().docinfo.doctype:
                raise self.damaged(f"its part {part} has a DOCTYPE, which the format forbids")
            self._roots[part] = root
        return self._roots[part]

    def relationships(self, part: str) -> Iterator[tuple[Element, str, str]]:
        """Yield the element, the type and the target of each relationship to another part. The package itself is ""."""
        if (listing := relationships_part(part)) in self.members:
            for element in list(self.root(listing)):
                path = posixpath.join("/", posixpath.dirname(part), element.get("Target", "")).lower()
                name = posixpath.normpath(path).lstrip("/")
                target = name if name in self.members else unquote(name)
                if target in self.members and element.get("TargetMode") != "External":
                    yield element, posixpath.basename(element.get("Type", "")), target

    def related(self, part: str, *types: str) -> list[str]:
        """Return the parts that one leads to, in the order of these types of relationship and then of their names."""
        found = {(types.index(type), len(name), name) for _, type, name in self.relationships(part) if type in types}
        return [name for _, _, name in sorted(found)]

    def main_part(self, root_name: str) -> str:
        for part in self.related("", "officeDocument"):
            if local_name(self.root(part).tag) == root_name:
                return part
        raise self.damaged(f"it holds no {root_name}")

    def write(self, parts: list[str], output: IO[bytes]) -> None:
        """Write these parts as a new archive, which has none of the old one's comments and dates."""
        from lxml import etree

        with zipfile.ZipFile(output, "w") as archive:
            for part in parts:
                if is_xml(part):
                    data = etree.tostring(self.root(part), encoding="UTF-8", xml_declaration=True, standalone=True)
                else:
                    data = self.data(part)
                archive.writestr(zipfile.ZipInfo(self.members[part].filename), data, zipfile.ZIP_DEFLATED)


def relationships_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")
