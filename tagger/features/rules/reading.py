"""The rules file: TOML, with a table for each label."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tagger.features.rules.checks import CHECKS
from tagger.features.rules.patterns import Pattern
from tagger.formats.name_lists import read_names
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import PathLike, read_text
from tagger.runtime.parsing import read_toml

BUILT_IN = {path.stem: path for path in Path(__file__).parent.glob("*.toml")}

_KEYS = ("terms", "terms_file", "ignore_case", "patterns", "check")
_LABEL = re.compile(r"\w[\w .:/-]*(?<! )")
_LONGEST_TERM = 500  # characters, which bounds the work at each token


class Rule(NamedTuple):
    label: str
    terms: list[str]
    patterns: list[str]
    check: str | None
    """The name of a test that the patterns' matches must pass."""
    ignore_case: bool = False
    """Whether a term such as Go or REST also matches in lower case."""

    def needs_capital(self, term: str) -> bool:
        """Return whether a term is one word that only its capitals tell from an ordinary word."""
        return term.isalpha() and (term.istitle() or term.isupper()) and not self.ignore_case

    def to_toml(self) -> str:
        def spelled(value: Any) -> str:
            return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")

        settings = [f"{key} = {spelled(value)}\n" for key, value in self._asdict().items() if value and key != "label"]
        return f"[[{spelled(self.label)}]]\n{''.join(settings)}"


class _Fault(ValueError):
    def __init__(self, cause: str, *clues: str) -> None:
        """The `clues` are texts that lead, one after another, to the fault's place in the file."""
        super().__init__(cause)
        self.clues = clues


def is_rules_file(name: PathLike) -> bool:
    return Path(name).suffix.lower() == ".toml" or (str(name) in BUILT_IN and not Path(name).is_file())


def read_rules(name: PathLike) -> list[Rule]:
    """Return the rules of the file with this name or, if there is none, the built-in rules."""
    path = Path(name) if Path(name).is_file() else BUILT_IN.get(str(name), Path(name))
    if not path.exists() or path.is_dir():
        raise InputError(f"no such rules file, nor built-in rules ({', '.join(BUILT_IN)})", name)
    try:
        return list(_rules(read_toml(path), path.parent))
    except _Fault as fault:
        raise InputError(str(fault), name, _line_of(fault.clues, read_text(path))) from None


def rules_of_tables(tables: Mapping[str, Any]) -> list[Rule]:
    try:
        return list(_rules(tables, Path()))
    except _Fault as fault:
        raise InputError(str(fault)) from None


def _line_of(clues: tuple[str, ...], text: str) -> int:
    text = re.sub(r"(?m)^[ \t]*#.*", "", text)
    at = 0
    for number, clue in enumerate(clues):
        spellings = f"{re.escape(clue)}|{re.escape(json.dumps(clue, ensure_ascii=False)[1:-1])}"
        opening = r"""(?m)^[ \t\["']*""" if number == 0 else r"(?<!\w)"
        if found := re.compile(rf"{opening}(?:{spellings})(?!\w)").search(text, at):
            at = found.end()
    return text.count("\n", 0, at) + 1


def _rules(tables: Mapping[str, Any], folder: Path) -> Iterator[Rule]:
    if not tables:
        raise _Fault('there are no rules; start with a label such as [DRUG], and under it terms = ["aspirin"]')
    for label, value in tables.items():
        for table in value if isinstance(value, list) and value else [value]:
            if not isinstance(table, Mapping):
                raise _Fault(f"{label} must be a label's table, such as [DRUG], with terms or patterns", str(label))
            if not (isinstance(label, str) and _LABEL.fullmatch(label)):
                raise _Fault(f"{label!r} cannot be a label; use letters, digits and _", str(label))
            if label == "O":
                raise _Fault(
                    f"O means no entity, so it cannot be a label; list such terms for {option('ignore')}", label
                )
            try:
                yield _rule(label, table, folder)
            except _Fault as fault:
                raise _Fault(f"{label}: {fault}", label, *fault.clues) from None


def _rule(label: str, table: Mapping[str, Any], folder: Path) -> Rule:
    for key in table:
        if key not in _KEYS:
            raise _Fault(f"there is no setting {key!r}, only {', '.join(_KEYS)}", str(key))
    terms, patterns = _strings(table, "terms"), _strings(table, "patterns")
    if not all(map(str.strip, terms)):
        raise _Fault("a term is empty", "terms")
    for name in _strings(table, "terms_file"):
        if not (folder / name).is_file():
            raise _Fault(f"there is no file {folder / name}", "terms_file")
        terms += read_names(folder / name)
    if len(longest := max(terms, key=len, default="")) > _LONGEST_TERM:
        raise _Fault(f"the term {longest[:30]!r}... is longer than the limit of {_LONGEST_TERM} characters", longest)
    for pattern in patterns:
        if "\b" in pattern:
            raise _Fault(r"""a pattern holds a backspace, which is what "\b" means; write '\b'""", "patterns", pattern)
        try:
            Pattern.of(pattern)
        except ValueError as error:
            raise _Fault(f"the pattern '{pattern}' cannot be used: {error}", "patterns", pattern) from None
    if (check := table.get("check")) not in (None, *CHECKS):
        raise _Fault(f"there is no check {check!r}, only {', '.join(CHECKS)}", "check")
    if not isinstance(ignore_case := table.get("ignore_case", False), bool):
        raise _Fault("ignore_case is true or false", "ignore_case")
    if not (terms or patterns):
        raise _Fault("this label has neither terms nor patterns")
    return Rule(label, terms, patterns, check, ignore_case)


def _strings(table: Mapping[str, Any], key: str) -> list[str]:
    """Return a setting's strings. A single one needs no list."""
    value = table.get(key, [])
    values = list(value) if isinstance(value, list | tuple) else sorted(value) if isinstance(value, set) else [value]
    if not all(isinstance(each, str | Path if key == "terms_file" else str) for each in values):
        raise _Fault(f"{key} must be a list of texts in quotes", key)
    return values
