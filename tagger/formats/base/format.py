"""What a format's module declares as its `FORMAT`, and what passes between a format and the commands."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any, NamedTuple, Protocol

from tagger.corpus.corpus import Corpus
from tagger.data.prediction import Prediction
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.data.tag_set import TagSet
from tagger.data.tags import Tags
from tagger.formats.base.documents import DocumentMarks
from tagger.formats.base.editor import Editor
from tagger.formats.base.fields import Fields
from tagger.formats.base.source import Source
from tagger.formats.base.token_table import TokenTable
from tagger.text import Passage, Tokenisation
from tagger.values.mentions import Mentions, Values


class RowBatch(NamedTuple):
    """A batch holds some rows of a table."""

    cells: Strings | Sentences
    """Each row's text, which is a document, or its tokens, which are a sentence. A null is empty."""
    document_ids: list[Any] | None = None
    """Each row's document, where the rows have tokens and a column says so."""
    fields: Fields | None = None


class TokenFile(Protocol):
    """A file of tokens can be written again, with tags added."""

    @property
    def format(self) -> str: ...

    @property
    def sentences(self) -> Sentences: ...

    def with_tags(self, tags: Tags, tag_set: TagSet) -> bytes: ...


class Tagged(NamedTuple):
    passage: Passage
    prediction: Prediction
    marks: DocumentMarks | None = None
    """This is None where the output is known to hold one document so far."""


AddValues = Callable[[Any, Mentions, Values], Any]


@dataclass(frozen=True)
class Writer:
    """A writer renders tagged passages on any thread, and they are written in order."""

    render: Callable[[Tagged], Any]
    """It returns bytes, unless there is a `write`."""
    render_in_colour: Callable[[Tagged], bytes] | None = None
    write: Callable[[Iterator[Any], IO[bytes], bool], None] | None = None
    """It makes one output of all that was rendered, and is told whether that comes from several sources."""
    add_values: AddValues | None = None
    """It completes a rendered passage of entities, once their documents have ended."""
    extras: tuple[str, ...] = ()
    """The options of `decode` whose results it shows."""
    needs_spans: bool = False
    is_binary: bool = False
    heading: Callable[[str], str] | None = None
    """It returns what stands above each of several sources."""


@dataclass(frozen=True)
class Format:
    """A format fills in only what it can do."""

    suffixes: tuple[str, ...] = ()
    """They are in lower case. They choose an output's format, and the first is given to a new file."""
    recognises: Callable[[Source], bool] | None = None
    """It returns whether an input has this format. Without it, the suffixes decide."""

    read_corpus: Callable[[Source], TokenTable] | None = None
    """It reads tokens with their tags. These tokens are also what is tagged, unless one of the next three is given."""
    read_text: Callable[[Source, Tokenisation], Iterator[Passage]] | None = None
    read_rows: Callable[[Source], Iterator[RowBatch]] | None = None
    read_tokens: Callable[[Source], TokenFile | None] | None = None
    """It returns None for a file without tokens."""
    editor: Callable[[Source], Editor[Any]] | None = None
    """It returns what reads all of this file's fields and writes them back. A format with one can be redacted."""
    is_edited_as_text: bool = False
    """Whether the editor writes only the file's text."""

    write_corpus: Callable[[Corpus, Tags], Iterable[bytes]] | None = None
    """It yields ways to write a corpus with these tags, the best first."""
    has_escapes: bool = False
    """Whether it holds any token as it is. If not, a way is taken only if it reads back the same."""
    writer: Writer | None = None
