"""This module splits a chunk of text by a language's rules from spaCy, and gives the tokens that spaCy would.

Importing spaCy takes longer than a short job does, so its rules are kept as plain data and applied here. The steps are
those under "How spaCy's tokenizer works" in its manual.
"""

import re
from dataclasses import dataclass
from itertools import accumulate, combinations, pairwise

from tagger.runtime.lazy import lazy

_ESCAPE_OR_CLASS = r"\\.|(\[\^?\]?(?:\\.|[^\]\\])*\])"


@dataclass
class AffixRules:
    """All but `special_cases` are regular expressions, which are compiled when they are first needed."""

    special_cases: dict[str, list[str]]
    prefix: str
    suffix: str
    infix: str
    whole_token: str
    url: str

    def split(self, chunk: str) -> list[str]:
        """Return the tokens of a chunk without whitespace. A special case that was cut apart is put together again."""
        tokens = self._split(chunk, self.special_cases)
        offsets = [0, *accumulate(map(len, tokens))]
        runs = [
            range(first, stop)
            for first, stop in combinations(range(len(offsets)), 2)
            if (text := chunk[offsets[first] : offsets[stop]]) in self.special_cases
            and self._is_cut_into(text, tokens[first:stop])
        ]
        if not runs:
            return tokens
        covered: set[int] = set()
        pieces = [[token] for token in tokens]
        for run in sorted(runs, key=len, reverse=True):
            if run[0] not in covered and run[-1] not in covered:
                special_case = self.special_cases[chunk[offsets[run.start] : offsets[run.stop]]]
                pieces[run.start : run.stop] = [special_case] + [[]] * (len(run) - 1)
            covered.update(run)
        return [token for piece in pieces for token in piece]

    def narrowed(self, alphabet: str) -> "AffixRules":
        """Return rules that split the chunks of one alphabet alike, and compile far sooner.

        spaCy's character classes list the letters of every script, and here each keeps only those in the alphabet.
        """

        def narrow(match: re.Match[str]) -> str:
            if not match[1] or match[1].startswith("[^"):
                return match[0]
            members = "".join(re.findall(match[1], alphabet))
            return f"[{re.escape(members)}]" if members else r"[^\s\S]"

        return AffixRules(self.special_cases, *(re.sub(_ESCAPE_OR_CLASS, narrow, each) for each in self._sources()))

    def _sources(self) -> tuple[str, ...]:
        return self.prefix, self.suffix, self.infix, self.whole_token, self.url

    @lazy
    def _patterns(self) -> list[re.Pattern[str]]:
        return [*map(re.compile, self._sources())]

    def _is_cut_into(self, text: str, tokens: list[str]) -> bool:
        return any(affix.search(text) for affix in self._patterns[:3]) and self._split(text, {}) == tokens

    def _split(self, core: str, special_cases: dict[str, list[str]]) -> list[str]:
        """Peel off a prefix and a suffix at a time, and split what is left at its infixes."""
        prefixes, suffixes, infixes, whole_token, url = self._patterns
        before: list[str] = []
        after: list[str] = []
        while core and core not in special_cases and not whole_token.match(core):
            prefix = _found(prefixes, core)
            rest = core[len(prefix) :]
            suffix = "" if rest in special_cases else _found(suffixes, rest)
            if not (prefix or suffix):
                break
            if suffix and core.removesuffix(suffix) in special_cases:
                prefix = ""
            before.append(prefix)
            after.insert(0, suffix)
            core = core[len(prefix) : len(core) - len(suffix)]

        if core in special_cases:
            middle = special_cases[core]
        elif whole_token.match(core) or url.match(core):
            middle = [core]
        else:
            cuts = [edge for infix in infixes.finditer(core) if infix.start() for edge in infix.span()]
            middle = [core[start:end] for start, end in pairwise([0, *cuts, len(core)])]
        return [token for token in before + middle + after if token]


def _found(pattern: re.Pattern[str], text: str) -> str:
    return match[0] if (match := pattern.search(text)) else ""
