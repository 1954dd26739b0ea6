"""The edits that undo a text's escapes."""

import html
import json
import re
from functools import lru_cache
from urllib.parse import unquote_plus

import numpy as np

from tagger.data.arrays import offsets_of
from tagger.data.strings import Strings
from tagger.formats.base.edits import Edits

_CODE_POINT = rb"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}"
JSON_ESCAPE = re.compile(rb'(%b|\\[\\/"bfnrt])' % _CODE_POINT)
WEB_ESCAPE = re.compile(
    rb"(%b|\\x[0-9a-fA-F]{2}|\\[\\/\"']|\\[nrt](?![a-z])" % _CODE_POINT  # The \n of C:\novak is no line break.
    + rb"|&#?\w{1,30};|%[0-7][0-9a-fA-F]|%[c-fC-F][0-9a-fA-F](?:%[89abAB][0-9a-fA-F]){1,3})"
)
"""It matches the escapes of JavaScript, HTML and URLs."""


def unescaping(data: bytes, escape: re.Pattern[bytes]) -> Edits:
    """Return the edits that replace each escape by what it stands for. The pattern is one group."""
    parts = escape.split(data)
    edges = offsets_of(np.fromiter(map(len, parts), np.int64, len(parts)))
    return Edits(edges[1:-1:2], edges[2:-1:2], Strings.from_list(map(_unescape, parts[1::2])))


@lru_cache(1 << 12)
def _unescape(written: bytes) -> str:
    escape = written.decode()
    if escape[0] == "&":
        return html.unescape(escape)
    if escape[0] in "%+":
        return unquote_plus(escape)
    meant = json.loads('"' + escape.replace(r"\x", r"\u00").replace(r"\'", "'") + '"')
    return meant.encode(errors="replace").decode()  # UTF-8 cannot hold half of a surrogate pair.
