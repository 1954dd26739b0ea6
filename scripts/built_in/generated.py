"""Labelled text made from the grammar in templates.txt, for the kinds of text that no corpus has.

python -m scripts.built_in.generated FOLDER COUNT > generated.jsonl
"""

import gzip
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from random import Random

from scripts.built_in.business import Excerpt, print_records, without_marks

TEMPLATES = Path(__file__).with_name("templates.txt")
# street_addresses is left out, because its addresses are real.
NAME_LISTS = "companies full_names given_names regions sports_clubs streets surnames towns universities"
LOCALES = (
    "cs_CZ da_DK de_AT de_CH de_DE en_AU en_CA en_GB en_IE en_IN en_NZ en_US es_ES es_MX fi_FI fr_CH fr_FR hr_HR hu_HU "
    "id_ID it_IT nl_BE nl_NL no_NO pl_PL pt_BR pt_PT ro_RO sl_SI sv_SE"
)

# While a text grows, each entity stands between two control characters, with its type before a third.
_ENTITY = re.compile("\x02(?P<kind>\\w+)\x03(?P<name>[^\x04]*)\x04")
_INNERMOST_SLOT = re.compile(r"\{([^{}]*)\}")
_ESCAPES = str.maketrans("¶→¦«»", "\n\t|{}")
_FILTERS: dict[str, Callable[[str], str]] = {
    "upper": str.upper,
    "lower": str.lower,
    "title": lambda text: re.sub(r"(?<![\w'’])[a-z](?=[a-z]{3})", lambda letter: letter[0].upper(), text),
    "word": lambda text: re.sub(r"\W", "", text),
    "line": lambda text: text.replace("¶", ", "),
}


def read_grammar() -> dict[str, list[str]]:
    """Return each rule's alternatives. The file's opening comment describes its syntax."""
    rules: dict[str, list[str]] = {}
    for line in TEMPLATES.read_text("utf-8").splitlines():
        if line.startswith("== "):
            name, _, words = line.removeprefix("== ").partition(" = ")
            alternatives = rules[name] = words.split("; ") if words else []
        elif line and not line.startswith("//"):
            alternatives.append(line)
    return rules


class Generator:
    """A generator expands the grammar. `sources` fill the slots that have no rule, such as a surname."""

    def __init__(self, sources: Mapping[str, Callable[[], str]], random: Random) -> None:
        self._rules = read_grammar()
        self._sources = sources
        self._random = random
        self._remembered: dict[str, str] = {}

    def excerpt(self) -> Excerpt:
        self._remembered.clear()
        return without_marks(self._expand("{text}").translate(_ESCAPES), _ENTITY)

    def _expand(self, template: str) -> str:
        while "{" in template:
            template = _INNERMOST_SLOT.sub(lambda slot: self._fill(slot[1]), template)
        return template

    def _fill(self, slot: str) -> str:
        if "|" in slot:
            return self._random.choice(slot.split("|"))
        if bounds := re.fullmatch(r"(\d+)-(\d+)", slot):
            return str(self._random.randint(int(bounds[1]), int(bounds[2]))).zfill(len(bounds[1]))
        if labelled := re.fullmatch(r"([A-Z]+):(.*)", slot):
            name = _ENTITY.sub(r"\2", labelled[2])
            return f"\x02{labelled[1]}\x03{name}\x04"
        if slot.endswith("*"):
            return "¶".join(self._fill(slot[:-1]) for _ in range(self._random.randint(2, 6)))
        if "!" in slot:
            inner, _, name = slot.rpartition("!")
            return _FILTERS[name](self._fill(inner))
        if "=" in slot:
            if slot not in self._remembered:
                self._remembered[slot] = self._fill(slot.partition("=")[0])
            return self._remembered[slot]
        if slot in self._rules:
            return self._expand(self._random.choice(self._rules[slot]))
        return self._sources[slot]()


def name_sources(folder: Path, random: Random) -> dict[str, Callable[[], str]]:
    """Return the slots that draw on the lists in `folder`/names and on Faker."""
    from faker import Faker
    from faker.providers.address import it_IT

    it_IT.Provider.cities.sort()  # Faker lists them from a set, whose order varies from process to process.
    fakers = [Faker(locale) for locale in LOCALES.split()]
    for faker in fakers:
        faker.seed_instance(random.getrandbits(32))

    def fake(kind: str) -> str:
        lines = getattr(random.choice(fakers), kind)().splitlines()
        return "¶".join(" ".join(line.split()) for line in lines if line.strip())

    sources = {f"fake_{kind}": partial(fake, kind) for kind in ("address", "street_address", "company", "city")}
    return sources | {kind: partial(random.choice, read_names(folder, kind)) for kind in NAME_LISTS.split()}


def read_names(folder: Path, kind: str) -> list[str]:
    """Return a list of names, without those that have one of the grammar's own marks."""
    with gzip.open(folder / "names" / f"{kind}.txt.gz", "rt", encoding="utf-8") as file:
        return [line.strip() for line in file if line.strip() and not re.search(r"[{}|/\\«»]", line)]


def generated_excerpts(folder: Path, count: int) -> Iterator[Excerpt]:
    random = Random(0)
    generator = Generator(name_sources(folder, random), random)
    return (generator.excerpt() for _ in range(count))


if __name__ == "__main__":
    print_records(generated_excerpts(Path(sys.argv[1]), int(sys.argv[2])))
