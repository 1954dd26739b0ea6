"""Confirming what a pattern proposes, by checksums and numbering plans. A library is imported at its first use."""

import ipaddress
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib import import_module

Parts = Iterator[tuple[int, int]]

_GROUP = re.compile(r"[^\W_]+")
_DECIMAL = re.compile(r"\d+\.\d+")
_PRODUCT = re.compile(r"[A-Z][A-Za-z]*/[\d.]+")
CARD_NUMBER = re.compile(r"[3-6]\d{11,18}|0604\d{8}|[12]\d{14}|[27-9]\d{15}")
"""These are the lengths that go with each first digit. A Unix time, in any unit, has none of them."""
_PHONE_END = re.compile(r"(?<=\d)(?!\d)")
_DATE_OR_RANGE = re.compile(
    r"\d\d([./-])(?:\d\d\1)?(?:19|20)\d\d\b(?![./-]?\d)|[12]\d{3}\D\d\d\D\d\d$|\d+0.\d+0$"
    r"|0\d(?:0[1-9]|1[0-2])[0-3]\d [0-2]\d(?:[0-5]\d){2}\b"  # A log may start its lines with 081109 203615.
)
_PHONE_REGIONS = ("DE", "GB", "FR", "IN", "AU", "BR", "SE", "JP", "HU", "RU")
"""These are the plans that a number without a country code is tried in. With all of them, any digits would pass."""
_IDENTITY_NUMBERS = (
    *("be.nn", "br.cpf", "ca.sin", "ch.ssn", "cl.rut", "cn.ric", "es.dni", "es.nie", "fi.hetu", "fr.nir", "ie.pps"),
    *("in_.aadhaar", "in_.pan", "it.codicefiscale", "kr.rrn", "mx.curp", "se.personnummer", "dk.cpr"),
)
"""These are the modules of python-stdnum for the numbers that the built-in patterns can tell by their spelling."""


@cache
def _validator(name: str) -> Callable[..., bool]:
    return import_module(f"stdnum.{name}").is_valid


def _passes_luhn(text: str) -> bool:
    digits = "".join(_GROUP.findall(text))
    return digits.isdecimal() and _validator("luhn")("".join(str(int(digit)) for digit in digits))


def _is_card(groups: list[str]) -> bool:
    number = "".join(groups)
    is_grouped = len(groups) == 1 or all(4 <= len(group) <= 8 for group in groups[:-1])
    return is_grouped and bool(CARD_NUMBER.fullmatch(number)) and _passes_luhn(number)


def _is_iban(groups: list[str]) -> bool:
    code = "".join(groups)
    return (
        len(code) >= 15
        and code[:2].isalpha()
        and code[2:4].isdecimal()
        and _validator("iban")(code, check_country=False)
    )


def _is_identity_number(text: str) -> bool:
    return any(_validator(name)(text) for name in _IDENTITY_NUMBERS)


def _whole(passes: Callable[[str], bool], text: str) -> Parts:
    if passes(text):
        yield 0, len(text)


def _runs(passes: Callable[[list[str]], bool], most_groups: int, text: str) -> Parts:
    """Yield the longest runs of groups that pass, since a match may have taken in a date or a word beside them."""
    groups = list(_GROUP.finditer(text))
    texts = [group[0] for group in groups]
    for first in range(len(groups)):
        for stop in range(min(len(groups), first + most_groups), first, -1):
            if passes(texts[first:stop]):
                yield groups[first].start(), groups[stop - 1].end()
                break


def _cards(text: str) -> Parts:
    if not _DECIMAL.fullmatch(text):
        yield from _runs(_is_card, 5, text)


def _ip_address(match: str) -> Parts:
    """Yield the address without a name and a slash before it, and without a colon or tcpdump's .port after it."""
    name, slash, text = match.removesuffix("/").rpartition("/")
    parts = text.split(".")
    if len(parts) == 5 and len(parts[4]) > 1:
        text = ".".join(parts[:4])
    elif not text.endswith("::"):
        text = text.removesuffix(":")
    try:
        address = ipaddress.ip_address(re.sub(r"\b0+(?=\d)", "", text))
    except ValueError:
        return
    # Logs/10.0.0.1 and Mira/81.2.69.142 look like products too, so the number must be an unlikely one for a host.
    is_version = _PRODUCT.fullmatch(match) and (text.endswith(".0.0") or ("0" in parts and address.is_global))
    if not is_version and any(map(str.isdigit, text)):  # A program's "a::b" is no address.
        yield len(name + slash), len(name + slash + text)


def _phone_number(text: str) -> Parts:
    """Yield the longest beginning that is a phone number, since a match may have taken in a number after it."""
    if _DATE_OR_RANGE.match(text):
        return
    for end in reversed([found.end() for found in _PHONE_END.finditer(text)][-3:]):
        if _is_phone_number(" ".join(text[:end].split())):
            yield 0, end
            return


def _is_phone_number(text: str) -> bool:
    """Return whether a number fits a plan. With a country code, or as North America writes it, its length is enough."""
    import phonenumbers

    first, digits = text.lstrip("(")[:1], sum(map(str.isdecimal, text))
    if first != "0" and phonenumbers.is_possible_number_string(text, "US"):
        return digits >= 7
    return first != "+" and digits >= 8 and any(is_valid_phone_number(text, region) for region in _PHONE_REGIONS)


def is_valid_phone_number(text: str, region: str) -> bool:
    """Return whether a number, as it is dialled in this region, lies in a range that is in use."""
    import phonenumbers

    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(text, region))
    except phonenumbers.NumberParseException:
        return False


CHECKS: dict[str, Callable[[str], Parts]] = {
    "luhn": partial(_whole, _passes_luhn),
    "card": _cards,
    "iban": partial(_runs, _is_iban, 10),
    "id": partial(_whole, _is_identity_number),
    "ip": _ip_address,
    "phone": _phone_number,
}
"""Each check yields the start and the end of the parts of a match that pass."""
