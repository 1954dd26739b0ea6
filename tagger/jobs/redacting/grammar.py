"""Patterns for the values that a label may have, and for what stands between the two."""

import re

_MARKS = r"""[\s\\"'“”‘’*_.,#№:=>|()\[–—-]"""
GAP = re.compile(rf"(?i:{_MARKS}*+(?:(?:numbers?|num|nr|no|id|code|is|was|are|on|s)\b{_MARKS}*+){{0,3}})")
"""This may stand between a label and its number."""
AND = re.compile(r" ?(?:[,;/]|,? ?(?:or|and)) ?")
"""This parts the numbers of a list."""

COLON = r"""[\\"'*]*+[ \t]*+[:=]>?[ \t*]*+[\\"'“]*+"""
"""This parts a label from its value, with any quotes of JSON or stars of Markdown."""

_EXTENSION = r"(?: ?(?:x|ext\.? ?)\d{1,6})?"
_DIGITS = r"(?:\d++|\(\+?\d[\d ]{0,4}\)(?=[ .-]?[(\d]))"
PHONE = rf"(?:\+ ?|(?<![\d+])){_DIGITS}(?:(?: - | ?/ (?=\d{{1,5}} )|[^\S\n\t]|[./‐-―-])?{_DIGITS})*+{_EXTENSION}"
"""A phone number is groups of digits, of which some may be in brackets."""

_GROUP = r"[A-Za-z&]*+\d[A-Za-z\d]*+"
CODE = (
    rf"(?<![A-Z\d])(?:(?!ID|NO|IS)[A-Z]{{1,5}}[ -]){{0,2}}{_GROUP}"
    rf"(?:(?:[ ./‐-―+-]|[ -][A-Z]{{4}} (?=\d{{4}})|-[A-Z]+-){_GROUP})*+(?:-[A-Z]+\b| [A-HJ-Z]\b(?! [a-z])|\([\dA]\))?"
)
"""A code is groups that each have a digit, with capitals before or after them, as in "QQ 12 34 56 C"."""

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
DATE = (
    rf"(?i:(?<!\d)(?:\d{{1,4}}[./ -]\d\d?[./ -]\d{{1,4}}|\d{{8}}|\d{{4}}[ /-]{_MONTH}[ /-]\d\d?"
    rf"|{_DAY}(?: of)?[ ./-]*{_MONTH}(?:,?[ /-]?\d{{2,4}})?|\b{_MONTH} (?:the )?{_DAY}(?:,? \d{{2,4}})?)(?!\d))"
)
"""A date has a day and a month, in figures or with the month's English name."""

_WORD = r"(?!I\b(?!\.))(?![a-z])(?:[^\W\d_]\.|[^\W\d_]++(?:['’-][^\W\d_]{2,}+)*+)(?!\w| ?[:=@]| of birth)"
_PARTICLE = r"(?:(?:van|von|de|der|den|del|della|di|da|dos|du|la|le|bin|al|el|ter) )*"
_PART = _PARTICLE + _WORD
NAME = rf"(?:(?:Mrs?|Ms|Miss|Dr|Prof)\.? )?(?P<value>{_PART}(?:,? {_PART}(?: {_PART}){{0,3}})?)"
"""A name is up to five capitalised words. A word before a colon is the next label, and no part of it."""

LOWER_NAME = (
    r"(?!(?:not|no|on|in|an?|the|so|also|still|spel\w+|misspel\w+|wrong|incorrect|missing|null|none|nan|required|str)\b)"
    r"(?P<value>[^\W\d_][\w'’-]++(?: (?!and\b|i\b)[^\W\d_]++(?![:=])){0,2})(?![(\w]|\.\w)"
)
"""A name in lower case is up to three words, and starts with none that goes on a sentence such as "my name is not"."""

HANDLE = r"(?P<value>(?=[\w.-]*[^\W\d])(?!(?i:null|none|nan|true|false)\b)\w(?:[\w.\\-]*\w)?)(?![\w@=(]|[.\\-]+\w)"
"""A user name has a letter, and is no part of an e-mail address or of a call in a program."""
