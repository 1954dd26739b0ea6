"""Splitting a chunk of text at punctuation that has no space around it, as in `user="Mira` or `London.[3]`.

spaCy's rules strip punctuation from a chunk's ends and hardly look inside it, so they are given its parts instead.
"""

import re
import unicodedata
from functools import cache, lru_cache

# The patterns read a chunk in which a capital is A, a small letter a, a letter without case x, and a digit 0.
_LETTER, _WORD = "[Aax]", "[Aax0]"
_NAME = "A[Aa]*a"
_SEPARATOR = r"[\",;:!?\\|=<>()\[\]{}^•]"
_SEPARATOR_CATEGORIES = ("Ps", "Pe", "Pi", "Pf", "Sm")  # brackets, quotation marks and mathematical signs

_KEPT_WHOLE = [
    rf"(?:{_WORD}[Aax0_.+'-]*)@(?:[Aax0-]+\.)+{_LETTER}+",  # mira+work@example.org
    r"(?:[Aax0-]+\.)+aa+(?::0+)?(?:/|\?(?=a))(?:[^\"<>|\\\[]*[Aax0/])?",  # example.org/find?name=Mira
    r"(?:[Aa0-]+\.)+aa+:0+",  # example.org:8080
    r"(?<=0)[,:](?=0)",  # 1,000 and 10:30
    rf"(?<={_LETTER})[:*/@](?=a)(?![Aa0_.+-]*@)",  # the Finnish EU:n, the German Lehrer*in, km/h and root@host
    r"(?<=x)\"(?=x)",  # Hebrew acronyms
    rf"(?<!{_WORD})[:;=]-?[Aa](?!{_WORD})|(?<!{_WORD})<0",  # :-D and <3
]
_SPLIT_OFF = [
    rf"[:;]-?[()]+(?!{_WORD}|[\"'(])",  # :-)
    _SEPARATOR,
    rf"(?<=[Aa])[*_]{{2,}}(?![Aa*_])|(?<![Aa*_])[*_]{{2,}}(?={_LETTER})",  # **Oslo**'s
    r"(?<=[Aa]{2}a)[/&+*~#@%$]+",  # Mira+1, but not C++
    rf"[/&+*~·]+(?={_NAME})|(?<={_WORD})[#@%](?={_NAME})",  # Li&Wu, but not AT&T
    rf"(?<=<)/(?={_LETTER})",  # </b>
    r"(?<![Aax0.])(?:A\.)+(?=Aaa|AAA)",  # J.K.Rowling, but not M.Sc.
    r"(?<=[Aa]{2}a\.)(?=0)",  # Novak.5, with a footnote's number
    r"(?:(?<=[Aax]{3})|(?<=[Aax][.,]))[⁰¹²³⁴-⁹]+|[†‡]",  # Berlin², but not km²
    rf"(?:--+|[–—―]+)(?=[\"'(]?{_LETTER})|(?<=[Aax.,!?\"')])(?:--+|[–—―]+)",
    r"(?<![Aax0.-])-(?=[Aax]{2})",  # -London
    r"(?:(?<=AA)|(?<=0)|(?<=[)\"]))\.(?=AA?a)(?![Aa]*[.@/]\w)",  # the USA.Then
]
_TRAILING_HYPHEN = r"(?<=[Aax]{2})-(?![Aax0-])"
_SUSPENDED_HYPHENS = {"da", "de", "et", "fi", "hu", "is", "nb", "nl", "nn", "sv", "xx"}
"""These languages may end a word with a hyphen, as in "Ein- und Ausgang"."""


def split_points(chunk: str, lang: str) -> list[int]:
    """Return the offsets of the chunk's parts, from 0 to its length. Its quotation marks must be straight."""
    matches = _pattern(lang).finditer("".join(map(_character_class, chunk)))
    return sorted({0, len(chunk), *(edge for match in matches if match.lastindex for edge in match.span())})


@cache
def _pattern(lang: str) -> re.Pattern[str]:
    split_off = _SPLIT_OFF if lang in _SUSPENDED_HYPHENS else [*_SPLIT_OFF, _TRAILING_HYPHEN]
    return re.compile(f"{'|'.join(_KEPT_WHOLE)}|({'|'.join(split_off)})")


@lru_cache(1024)
def _character_class(character: str) -> str:
    if character.isalpha():
        return "A" if character.isupper() else "a" if character.islower() else "x"
    if character.isdecimal():
        return "0"
    is_separator = not character.isascii() and unicodedata.category(character) in _SEPARATOR_CATEGORIES
    return "|" if is_separator and character != "−" else character
