"""The pipeline of an encoder that reads neighbouring sentences together."""

from dataclasses import dataclass, replace

from tagger.data.arrays import row_of
from tagger.data.sentences import Sentences
from tagger.data.tags import Tags
from tagger.decoding.batch import Decoding
from tagger.decoding.search import Search
from tagger.models.external.packs import pack_offsets
from tagger.models.trained import Trained


@dataclass(kw_only=True)
class PackingPipeline(Trained):
    pack_tokens: int

    def reach(self, uses_context: bool) -> int:
        return 2 * self.pack_tokens + 1 if uses_context else 0

    def decode(
        self,
        sentences: Sentences,
        search: Search,
        first: int = 0,
        wanted: slice | None = None,
        pins: Tags | None = None,
    ) -> Decoding:
        """Decode just the packs that hold the sentences `wanted`. The other sentences only say where those lie."""
        if not search.context:
            sentences = replace(sentences, documents=None)
        wanted, packs = wanted or slice(0, len(sentences)), pack_offsets(sentences, self.pack_tokens)
        rows = slice(int(packs[packs <= wanted.start][-1]), int(packs[packs >= wanted.stop][0]))
        packed = replace(sentences, documents=row_of(packs)).take(rows)
        wanted = slice(wanted.start - rows.start, wanted.stop - rows.start)
        return super().decode(packed, search, first + rows.start, wanted, None if pins is None else pins.take(rows))
