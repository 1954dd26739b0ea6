"""Training sentences beyond the corpora: patterns filled with names, and copies with other names or case."""

import re
from pathlib import Path
from random import Random
from string import ascii_uppercase

from scripts.built_in.sources import Sentence, recut, tagged
from scripts.built_in.word_lists import NAMES, names_in

_TEXT = Path(__file__).with_name("patterns.txt").read_text("utf-8")
_SECTIONS = re.findall(r"^\[(\w+)\]\n((?:.+\n)+)", _TEXT, re.MULTILINE)
PATTERNS = {section: lines.splitlines() for section, lines in _SECTIONS}
_FIRMS = "Inc. Inc Corp. Co. Ltd. Ltd plc LLC LLP AG Group Holdings Systems Power Bank Capital Partners Energy"
_FORMS = {
    "person": ("PER", ["{first} {last}"] * 9 + ["{first} J. {last}", "{first} {last}-{last}"]),
    "firm": ("ORG", ["{company}"] * 24 + [f"{{{slot}}} {end}" for slot in ("brand", "last") for end in _FIRMS.split()]),
    "startup": ("ORG", ["{coined}", "{brand}", "{nation} {coined}", "{coined} {field}", "{company}"]),
    "legal_name": ("ORG", ["{company} , Inc.", "{company} Co. , Ltd.", "{last} & {last} LLP", "{country} Telecom"]),
    "university": ("", ["{school}", "the {university_of}"]),
    "university_of": ("ORG", ["University of {city}", "University of {region}", "{city} Institute of Technology"]),
    "street": ("LOC", ["{last} Street", "{last} Road", "{brand} Avenue"]),
    "rare": ("PER", ["{coined}", "{coined}", "{last}"]),
    "someone": ("PER", ["{first} {coined}", "{coined} {coined}", "{first} {first} {coined}", "{person}"]),
    "town": ("LOC", ["{coined}", "{coined}", "{coined}", "{city}", "{adjective} {place_word}"]),
    "landmark": ("LOC", ["{coined} {place_word}", "{last} {place_word}", "{adjective} {noun} {place_word}"]),
    "institution": (
        "ORG",
        ["{town} {org_word}", "{place} {field} {org_word}", "{nation} {field} {org_word}", "{org_word} of {place}"],
    ),
    "initials": ("ORG", ["{letters}"]),
    "band": ("ORG", ["{adjective} {noun}", "{coined}"]),
    "club": ("ORG", ["{city} {noun}", "{town} United", "FC {coined}"]),
    "unit": ("ORG", ["4th {region} Infantry", "2nd Brigade", "17th {field} Regiment", "1st Armoured Division"]),
    "work": ("", ["The {adjective} {noun}", "{noun} of the {noun}", "{noun} and {noun}"]),
    "place": ("", ["{country}", "{region}", "{city}"]),
    "org": ("", ["the {the_body}", "the {the_body}", "{body}", "{firm}"]),
    "paper": ("", ["{press}", "the {the_press}"]),
}
"""Slots that are made of others, with the type that covers the whole, if one does."""
_STAND_INS = {"PER": "last", "LOC": "city", "ORG": "brand"}
_STEMS = [name for name in names_in("last", "city", "region") if name.isalpha() and len(name) > 5]
_MINOR_WORDS = frozenset("a an and as at but by for in of on or the to with 's ’s n't n’t".split())  # noqa: SIM905


def invented(random: Random, times: int) -> list[Sentence]:
    """Each pattern `times` over. A headline comes in sentence case, Title Case or capitals."""
    patterns = [(section, line) for section, lines in PATTERNS.items() for line in lines] * times
    random.shuffle(patterns)
    filled = recut([_filled(line, random) for _, line in patterns])
    return [
        random.choice([_opened, title_case, capitals])(sentence) if section == "headlines" else _opened(sentence)
        for (section, _), sentence in zip(patterns, filled, strict=True)
    ]


def with_recased(sentences: list[Sentence], random: Random, share: float) -> list[Sentence]:
    """A copy follows its original, so that training never tests itself on one having learned the other."""
    result = []
    for sentence in sentences:
        result += [sentence, *(recase(sentence) for recase in (capitals, title_case) if random.random() < share)]
    return result


def with_renamed(sentences: list[Sentence], random: Random, share: float, plain: set[str]) -> list[Sentence]:
    """Add copies with other names, which only their context can explain. The `plain` words of a name stay."""

    def renamed(word: str, tag: str | None) -> str:
        if not tag or tag == "O" or not word.istitle() or word.lower() in plain:
            return word
        return _slot("coined" if random.random() < 0.6 else _STAND_INS[tag[2:]], random)[0][0]

    result = []
    for sentence in sentences:
        copy = [(renamed(word, tag), tag) for word, tag in sentence]
        result += [sentence, copy] if copy != sentence and random.random() < share else [sentence]
    return result


def capitals(sentence: Sentence) -> Sentence:
    return [(word.upper(), tag) for word, tag in sentence]


def title_case(sentence: Sentence) -> Sentence:
    return _opened([(word if word in _MINOR_WORDS else word[0].upper() + word[1:], tag) for word, tag in sentence])


def _opened(sentence: Sentence) -> Sentence:
    (word, tag), *rest = sentence
    return [(word[0].upper() + word[1:], tag), *rest]


def _filled(pattern: str, random: Random) -> Sentence:
    sentence: Sentence = []
    for slot, text in re.findall(r"\{(\w+)\}|([^{\s]+)", pattern):
        sentence += _slot(slot, random) if slot else [(text, "O")]
    return sentence


def _slot(slot: str, random: Random) -> Sentence:
    if slot in ("number", "year"):
        return [(str(random.randint(*((2, 31) if slot == "number" else (1700, 2025)))), "O")]
    if slot == "letters":
        return [("".join(random.choices(ascii_uppercase, k=random.randint(3, 4))), "O")]
    if slot == "coined":  # a name that no list has: the start of one and the end of another
        start, end = random.choices(_STEMS, k=2)
        return [(start[: random.randint(2, 4)] + end[-random.randint(3, 5) :], "O")]
    if slot.isupper():
        return capitals(_slot(slot.lower(), random))
    kind, choices = NAMES.get(slot) or _FORMS[slot]
    filled = _filled(random.choice(choices), random)
    return filled if kind in ("", "O") else tagged([word for word, _ in filled], f"B-{kind}")
