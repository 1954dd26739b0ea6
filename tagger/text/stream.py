"""Splitting one UTF-8 text, which may arrive in pieces, into passages of tokenized sentences."""

from dataclasses import replace

import numpy as np

from tagger.data import render
from tagger.data.arrays import Array
from tagger.data.pinned import PinnedSentences
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.data.tag_set import TagSet
from tagger.runtime.errors import InputError, option
from tagger.text.invisible import without_invisible
from tagger.text.line_wraps import CONTEXT_TOKENS
from tagger.text.matches import cut_at_matches, run_edges
from tagger.text.offsets import before_dropping, continuation_bytes, in_code_points
from tagger.text.passage import Passage
from tagger.text.retokenizer import segment
from tagger.text.scanning import PARAGRAPH, SAME_CHUNK
from tagger.text.sentence_splitter import sentence_splitter_for
from tagger.text.tokenisation import Tokenisation
from tagger.text.tokenizer import tokenizer_for


class StreamSplitter:
    def __init__(self, tokenisation: Tokenisation, lines: str, source: str, approximate: bool = False) -> None:
        if tokenisation.refusal:
            raise InputError(
                f"this model cannot tag raw text, since {tokenisation.refusal}; give it text that is cut into tokens "
                f"as its corpus was, or train it again on plain tokens or with {option('tokenisation')}"
            )
        self._tokenisation = tokenisation
        self._tokenizer = tokenizer_for(tokenisation)
        self._sentence_splitter = sentence_splitter_for(tokenisation, lines)
        self._source = source
        self._approximate = approximate
        self._held = b""  # This text is still to be split, but for its first tokens, which are context.
        self._held_offset = 0  # in code points
        self._context_tokens = 0

    def split(self, piece: bytes, final: bool) -> Passage:
        """Add a piece of the text, and return the sentences that no later piece can change."""
        text = self._held + piece
        data = visible = np.frombuffer(text, np.uint8)
        continuations = continuation_bytes(text)
        dropped = None
        if len(continuations) and (cleaned := without_invisible(data, continuations, final)):
            visible, dropped = cleaned

        tokens = self._tokenizer.find_tokens(visible, self._approximate)
        count = len(tokens.starts)
        tokens.gaps[0] = PARAGRAPH
        certain = self._sentence_splitter.certain_gap
        closed = count if final else int(np.flatnonzero(tokens.gaps >= certain)[-1])
        tokens.gaps[count] = PARAGRAPH
        first = self._context_tokens
        offsets = self._sentence_splitter.find_sentences(visible, tokens, first, max(closed, count - CONTEXT_TOKENS))
        if matcher := self._tokenisation.matcher:
            edges = run_edges(offsets, tokens.starts, tokens.gaps >= certain)
            offsets = offsets[: edges[-1] + 1]  # A match may run on from any later sentence into the next piece.
        done = int(offsets[-1])

        seen = Strings(visible, tokens.starts[first:done], tokens.ends[first:done])
        sentences = Sentences(seen, offsets - first if first else offsets, np.zeros(len(offsets) - 1, np.int64))
        if self._tokenisation.segmenter is not None and len(seen):
            sentences = segment(sentences, self._tokenisation.segmenter)
        if matcher:
            sentences = cut_at_matches(sentences, edges, matcher)
        written = sentences.tokens
        next_starts = np.empty_like(written.starts)
        next_starts[:-1] = written.starts[1:]
        next_starts[-1:] = tokens.starts[done] if done < count else len(visible)
        sentences.spaces = written.sliced(written.ends, next_starts)
        if dropped is not None:
            written = Strings(data, *before_dropping(written.starts, written.ends, dropped))
        starts = in_code_points(written.starts, continuations, self._held_offset)
        ends = in_code_points(written.ends, continuations, self._held_offset)

        if not final:
            kept = max(done - CONTEXT_TOKENS, min(closed, done))
            while tokens.gaps[kept] == SAME_CHUNK:
                kept -= 1
            resume = tokens.starts[kept] if kept < count else len(visible)
            if dropped is not None:
                resume = before_dropping(np.array([resume]), np.array([resume]), dropped)[0][0]
            self._held = text[resume:]
            self._held_offset += int(resume - continuations.searchsorted(resume))
            self._context_tokens = done - kept
        return self._as_in_corpus(Passage(sentences, written, starts, ends, self._source))

    def _as_in_corpus(self, passage: Passage) -> Passage:
        """Return the passage with its spaces as the corpus had them: as tokens, or spelled as underscores."""
        tokenisation = self._tokenisation
        if tokenisation.kind == "characters" or tokenisation.space_tokens:
            passage = _with_spaces(passage)
        if tokenisation.space != " ":
            passage.visible = passage.sentences.tokens
            respelled = render.replace_ascii(passage.visible, {" ": tokenisation.space})
            passage.sentences = replace(passage.sentences, tokens=respelled)
        return passage


def _with_spaces(passage: Passage) -> Passage:
    """Make a token of each run of whitespace inside a sentence."""
    seen, offsets = passage.sentences.tokens, passage.sentences.offsets
    spaced = seen.starts[1:] > seen.ends[:-1]
    spaced[offsets[1:-1] - 1] = False
    before = np.flatnonzero(spaced) + 1

    def with_gaps(starts: Array, ends: Array) -> tuple[Array, Array]:
        return np.insert(starts, before, ends[before - 1]), np.insert(ends, before, starts[before])

    space = len(seen.data)
    data = np.append(seen.data, np.uint8(ord(" ")))
    seen = Strings(data, np.insert(seen.starts, before, space), np.insert(seen.ends, before, space + 1))
    offsets = offsets + np.searchsorted(before, offsets)
    sentences = replace(passage.sentences, tokens=seen, offsets=offsets, spaces=None)
    if isinstance(sentences, PinnedSentences):
        following = sentences.pins[before]
        sentences.pins = np.insert(sentences.pins, before, following * TagSet.is_inside(following))
    written = Strings(passage.written.data, *with_gaps(passage.written.starts, passage.written.ends))
    return Passage(sentences, written, *with_gaps(passage.starts, passage.ends), passage.source)
