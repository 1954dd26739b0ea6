"""This module reads amounts of money and percentages.

The patterns are compiled when they are first used, so that a command starts no later for them.
"""

import re
from functools import cache
from itertools import groupby

from tagger.text.names import folded
from tagger.values.numbers import is_numeral, read_number, split_words


def _table(text: str) -> dict[str, str]:
    """Return the currency of each spelling in lines such as "EUR: €, euro"."""
    lines = (line.strip().partition(": ") for line in text.strip().replace(";", "\n").splitlines())
    return {spelling: currency for currency, _, spellings in lines for spelling in spellings.split(", ")}


SIGNS = _table("""
    USD: US$, U.S.$, $US; CAD: CA$, CAN$, Can$, Cdn$, C$; AUD: A$, AU$; NZD: NZ$; HKD: HK$; SGD: S$, SG$; TWD: NT$
    BRL: R$; MXN: MX$, Mex$; EUR: €; GBP: £; INR: ₹; KRW: ₩; RUB: ₽; TRY: ₺; ILS: ₪; NGN: ₦; PHP: ₱; VND: ₫; THB: ฿
    UAH: ₴; GHS: ₵; GEL: ₾; KZT: ₸; MNT: ₮; BTC: ₿; CNY: CN¥, RMB; JPY: JP¥; PLN: zł; CZK: Kč; MYR: RM; IDR: Rp
    KES: KSh, Ksh; CHF: SFr; $: $; ¥: ¥; Rs: Rs; ₨: ₨; kr: kr
""")
"""A sign that several currencies share stands for itself."""
UNITS = _table("""
    $: dollar, buck; Rs: rupee; EUR: euro; GBP: quid, sterling, pound sterling, pounds sterling; JPY: yen; THB: baht
    CNY: yuan, renminbi; NGN: naira; ILS: shekel; PLN: zloty; MYR: ringgit; IDR: rupiah; HUF: forint; UAH: hryvnia
    RUB: rouble, ruble; BRL: reais; GEL: lari; BDT: taka; GHS: cedi; KZT: tenge; BTC: bitcoin; peso: peso; franc: franc
    dinar: dinar; dirham: dirham; riyal: riyal; rial: rial; lira: lira, lire; shilling: shilling; krona: krona, kronor
    krone: krone, kroner
""")
AMBIGUOUS_UNITS = _table("GBP: pound; KRW: won; ZAR: rand; BRL: real; VND: dong")
"""These words are currencies only in an entity that is known to be money."""
_HUNDREDTHS = {"cent": "", "c": "", "¢": "", "centime": "", "centavo": "", "penny": "", "pennie": "", "sen": ""}
_HUNDREDTHS |= {"pence": "GBP", "p": "GBP", "paise": "Rs", "paisa": "Rs", "kopek": "", "kobo": "NGN", "fen": "CNY"}
_USUAL_NAMES = _table("""
    USD: usd, us dollar, american dollar, united states dollar; GBP: gbp, uk pound; EUR: eur; CNY: chinese renminbi
    NZD: nz dollar; HKD: hk dollar; TWD: taiwan dollar; KRW: korean won; ILS: israeli shekel; AED: uae dirham
    RUB: russian rouble; CZK: czech crown; BGN: bulgarian leva, bulgarian lev, leva; BTC: btc
""")
_SPELLINGS = SIGNS | UNITS | AMBIGUOUS_UNITS | _USUAL_NAMES
_CURRENCIES = {name.lower().replace(" ", "").replace(".", ""): code for name, code in _SPELLINGS.items()}
_WITH_DECIMAL_POINT = ("$", "USD", "GBP", "")

_HEDGE = r"about|around|approx(?:imately|\.)?|roughly|nearly|almost|over|under|only|just|some|exactly|up to|at least"
_MARGINS = rf"(?i)\A(?:(?:{_HEDGE}|(?:more|less) than|an estimated|the) |[~≈+] ?|an? (?=[\d$€£]))+|(?: only|[/,.]-+)\Z"
_MINUS = r"(?i)\A(?:minus |negative |([^\d\s]{0,4} ?)[-−–] ?(?=\D{0,4}\d))"
_BRACKETS = r"([^()]*)\(([^()]+)\)([^()]*)"
_PERCENT = r"(?i)[- ]?(?:[%％]|per[- ]?cent(?:um|s)?\.?|pct\.?|pc)\Z"
_MAY_BE_THOUSANDS = r"[1-9]\d{0,2}\.\d{3}"
_LINKS = ("a", "an", "and", "of", "point", "oh")


def read_percentage(text: str) -> float | None:
    amount = _read_signed(text, is_money=False)
    return amount and amount[0]


def read_money(text: str) -> tuple[float, str] | None:
    """Return an amount in whole units and its currency, which is "" if the text does not name it."""
    return _read_signed(text, is_money=True)


def _read_signed(text: str, is_money: bool) -> tuple[float, str] | None:
    text = re.sub(_MARGINS, "", text)
    text, minus_signs = re.subn(_MINUS, r"\1", text)
    if brackets := re.fullmatch(_BRACKETS, text):
        before, inside, after = brackets.groups()
        if any(map(is_numeral, split_words(before))):  # A contract says "ten dollars ($10)".
            first, second = (_read_signed(part.strip(), is_money) for part in (before + after, inside + after))
            return (first[0], second[1] or first[1]) if first and second and first[0] == second[0] else None
        text = before + inside + after  # Accounts put a loss in brackets.
        minus_signs = 1
    if is_money:
        amount = _read_money(split_words(re.sub(r"\AA\$", "AUD", text)))
    else:
        figures, signs = re.subn(_PERCENT, "", text)
        number = read_number(split_words(figures)) if signs or text[-1:].isdigit() else None
        amount = None if number is None else (number, "")
    return (-amount[0], amount[1]) if amount and minus_signs else amount


def _read_money(words: list[str]) -> tuple[float, str] | None:
    """Read words that are a currency and a number in either order, with perhaps some hundredths after them."""
    runs = [list(run) for _, run in groupby(words, _is_in_number)]
    prefix = runs.pop(0) if words and not _is_in_number(words[0]) else []
    if not 1 <= len(runs) <= 4:
        return None
    figures, unit, minor_figures, minor_unit = [*runs, [], [], []][:4]
    if prefix and not minor_figures and _is_hundredth(unit) and "and" in figures:  # as in "$20 and 43c"
        cut = figures.index("and")
        figures, unit, minor_figures, minor_unit = figures[:cut], [], figures[cut:], unit
    number = read_number(figures)
    if number is None:
        return None
    if _is_hundredth(unit) and not (prefix or minor_figures):
        currency = _currency(unit[:-1]) or _currency([*unit[:-1], "dollar"]) if unit[:-1] else None
        return number / 100, currency or _HUNDREDTHS[unit[-1].removesuffix("s")]
    named = [_currency(name) for name in (prefix, unit) if name]
    if None in named:
        return None
    currency = max(filter(None, named), key=str.isupper, default="")  # "$5 CAD" names its dollar.
    if minor_figures:
        hundredths = read_number(minor_figures)
        if hundredths is None or hundredths >= 100 or number % 1 or (minor_unit and not _is_hundredth(minor_unit)):
            return None
        number += hundredths / 100
    is_unclear = (
        currency not in _WITH_DECIMAL_POINT and len(figures) == 1 and re.fullmatch(_MAY_BE_THOUSANDS, figures[0])
    )
    return None if is_unclear else (number, currency)


def _is_in_number(word: str) -> bool:
    return word in _LINKS or is_numeral(word)


def _is_hundredth(words: list[str]) -> bool:
    return bool(words) and words[-1].removesuffix("s") in _HUNDREDTHS


def _currency(words: list[str]) -> str | None:
    name = "".join(words)
    singular = name.removesuffix("s")
    return _CURRENCIES.get(name) or _CURRENCIES.get(singular) or _world_currencies().get(folded(singular))


@cache
def _world_currencies() -> dict[str, str]:
    """Return the code for each English name in the Unicode CLDR, without a final s. A shared unit stands for itself."""
    from babel import Locale
    from babel.numbers import get_currency_name, get_territory_currencies

    english = Locale("en")
    in_use = {code for territory in english.territories for code in get_territory_currencies(str(territory))}
    names: dict[str, str] = {}
    units: dict[str, set[str]] = {}
    # Of two currencies with one name, the later wins. An old one has its years in brackets.
    for code in sorted(english.currencies, key=lambda code: (code in in_use, "(" not in english.currencies[code])):
        for name in (code, *(get_currency_name(code, count, english) for count in (1, 2))):
            words = split_words(folded(name.partition("(")[0]))
            names["".join(words).removesuffix("s")] = code
            if code in in_use and name != code:
                units.setdefault(words[-1].removesuffix("s"), set()).add(code)
    return {unit: codes.pop() if len(codes) == 1 else unit for unit, codes in units.items()} | names
