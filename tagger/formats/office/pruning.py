"""Taking out of a package whatever cannot be searched."""

from collections import defaultdict
from collections.abc import Iterator

from tagger.formats.office.package import CONTENT_TYPES, Element, Package, is_xml, local_name, relationships_part
from tagger.runtime.errors import InputError

_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".emf", ".wmf", ".svg", ".webp", ".wdp")
_COPIES = ("thumbnail", "pivotCacheRecords")
"""These types of part repeat the content, and Office makes them again."""
_DISPENSABLE = ("externalData", "customPr", "embedRegular", "embedBold", "embedItalic", "embedBoldItalic")
_REFERENCES = "//@*[contains(namespace-uri(), 'relationships') or local-name() = 'relid']"


def prune(package: Package) -> list[str]:
    """Return the XML parts and the pictures that are still reached once all references to other parts are gone."""
    kept = {CONTENT_TYPES: None}
    waiting = [""]
    for part in waiting:
        if relationships_part(part) in package.members:
            kept[relationships_part(part)] = None
        for target in _prune_part(package, part):
            if target not in kept:
                kept[target] = None
                waiting.append(target)
    types = package.root(CONTENT_TYPES)
    types[:] = [each for each in types if each.get("PartName", CONTENT_TYPES).lower().lstrip("/") in kept]
    return list(kept)


def _prune_part(package: Package, part: str) -> Iterator[str]:
    """Yield the parts that one still leads to, and remove its relationships to the others."""
    of_objects = _remove_objects(package.root(part)) if is_xml(part) else set()
    references = defaultdict(list)
    for id in package.root(part).xpath(_REFERENCES) if is_xml(part) else ():
        references[str(id)].append(id)
    for relationship, type, target in package.relationships(part):
        id = relationship.get("Id", "")
        is_allowed = (is_xml(target) or target.endswith(_PICTURE_SUFFIXES)) and type not in _COPIES
        if is_allowed and (references[id] or id not in of_objects):
            yield target
            continue
        relationship.getparent().remove(relationship)
        for reference in references.pop(id, ()):
            _unlink(reference.getparent(), reference.attrname, target, package.source)


def _remove_objects(root: Element) -> set[str]:
    """Remove Word's embedded objects, with the pictures of their content, and return their attributes' values."""
    objects = root.findall(".//{*}r/{*}object")
    for element in objects:
        element.getparent().remove(element)
    return {value for element in objects for inner in element.iter() for value in inner.values()}


def _unlink(element: Element, attribute: str, target: str, source: str) -> None:
    """Take away an element's reference to a part, or refuse the file if it would not be whole without that."""
    name = local_name(element.tag)
    if name in _DISPENSABLE:
        parent = element.getparent()
        parent.remove(element)
        if name == "customPr" and not len(parent):
            parent.getparent().remove(parent)
    elif name in ("pageSetup", "pivotCacheDefinition"):
        del element.attrib[attribute]
        if name == "pivotCacheDefinition":
            element.attrib.update({"saveData": "0", "refreshOnLoad": "1"})
    else:
        raise InputError(f"the embedded part {target} cannot be searched; delete that object and save again", source)
