r"""From a user's regular expression to one in which `\w`, `\d`, `\s` and `\b` know more than ASCII, as RE2's do not.

For `\b`, the text gets two EDGE characters at each edge of a word: one for the match on either side. `\b` then takes
one of them, and everything else passes over them.
"""

import re
from functools import lru_cache
from itertools import pairwise

EDGE = 1

_WORD = [
    *[(0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A), (0xAA, 0xAA), (0xB5, 0xB5), (0xBA, 0xBA), (0xC0, 0xD6)],
    *[(0xD8, 0xF6), (0xF8, 0x588), (0x591, 0x5FF), (0x620, 0x669), (0x66E, 0x6D3), (0x6D5, 0x963), (0x966, 0x135F)],
    *[(0x1369, 0x1FFF), (0x2C00, 0x2DFF), (0x3005, 0x3007), (0x3041, 0x30FA), (0x30FC, 0xD7FF), (0xF900, 0xFDFF)],
    *[(0xFE70, 0xFEFC), (0xFF10, 0xFF19), (0xFF21, 0xFF3A), (0xFF41, 0xFF5A), (0xFF66, 0xFFDC), (0x10000, 0x1CFFF)],
    (0x20000, 0x3FFFF),
]
r"""These are whole blocks, since `\pL` is so large that `\w{200}` would not compile."""
_SPACE = [(9, 13), (0x20, 0x20), (0x85, 0x85), (0xA0, 0xA0), (0x2000, 0x200A), (0x2028, 0x2029), (0x202F, 0x202F)]
_SPACE += [(0x205F, 0x205F), (0x3000, 0x3000)]


def _spelled(ranges: list[tuple[int, int]]) -> str:
    return "".join(rf"\x{{{first:X}}}-\x{{{last:X}}}" for first, last in ranges)


def _complement(ranges: list[tuple[int, int]]) -> list[tuple[int, int]]:
    return [(last + 1, first - 1) for (_, last), (first, _) in pairwise([(EDGE, EDGE), *ranges, (0x110000, 0)])]


_CLASSES = {r"\d": r"\p{Nd}", r"\D": r"\P{Nd}", r"\w": _spelled(_WORD), r"\s": _spelled(_SPACE)}
_CLASSES |= {r"\W": _spelled(_complement(_WORD)), r"\S": _spelled(_complement(_SPACE))}
_ESCAPE = r"\\(?:[pPx]\{[^}]*\}|[pP].|x..|u[0-9a-fA-F]{4}|[0-7]{1,3}|.)"
_PART = re.compile(
    rf"""(?P<syntax> \(\?[a-zA-Z-]*[:)] | \(\?P?<\w+> | [()|*+?^] | \{{\d+(?:,\d*)?\}} | \\[AB] )
       | (?P<at_most> \{{,\d+\}} )
       | \\Q (?P<quoted> .*?) (?:\\E|\Z)
       | \[ (?P<negated> \^?) (?P<members> \]? (?:\[:\^?\w+:\] | {_ESCAPE} | [^]\\])*+ ) \]
       | {_ESCAPE} | .""",
    re.VERBOSE | re.DOTALL,
)


def in_re2(pattern: str) -> tuple[str, bool]:
    """Return the pattern for RE2, and whether it is for text in which the edges of words are marked."""
    parts = list(_PART.finditer(pattern))
    uses_edges = any(part[0] == r"\b" for part in parts)
    skip = r"\x01*" if uses_edges else ""
    dot = r"[^\x01]" if re.search(r"\(\?[a-zA-Z]*s", pattern) else r"[^\x01\n]"

    def respelled(part: re.Match[str]) -> str:
        text = part[0]
        if part["syntax"]:
            return text
        if part["at_most"]:  # RE2 would take Python's {,n} for plain text.
            return "{0" + text[1:]
        if part["quoted"] is not None:
            return "".join(rf"(?:{skip}\x{{{ord(character):X}}})" for character in part["quoted"])
        if text in (r"\b", "$", r"\z", r"\Z"):
            return r"\x01" if text == r"\b" else skip + text.replace("Z", "z")
        if part["members"] is not None:
            members = re.sub(_ESCAPE, lambda escape: _widened(escape[0]), part["members"])
            text = rf"[^\x01{_literal_start(members)}]" if part["negated"] else f"[{members}]"
        elif text == r"\D" or text.startswith(r"\P"):
            text = rf"[^\x01{_widened(text[0] + text[1].lower() + text[2:])}]"
        elif text.startswith("\\"):
            text = f"[{_CLASSES[text]}]" if text in _CLASSES else _widened(text)
        elif text == ".":
            text = dot
        return f"(?:{skip}{text})"

    return "(?m)" + "".join(map(respelled, parts)), uses_edges


@lru_cache(256)
def for_ascii(expression: str) -> str:
    """Return an expression without its classes' ranges beyond ASCII, which take most of the time to compile it."""
    for ranges in _WORD, _SPACE, _complement(_WORD), _complement(_SPACE):
        expression = expression.replace(_spelled(ranges), _spelled([each for each in ranges if each[0] < 0x80]))
    return expression


def _widened(escape: str) -> str:
    return rf"\x{{{escape[2:]}}}" if escape[1:2] == "u" and len(escape) == 6 else _CLASSES.get(escape, escape)


def _literal_start(members: str) -> str:
    return "\\" + members if members[:1] in ("]", "-") else members
