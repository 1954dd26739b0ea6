"""A user's function from texts to spans, as a teacher."""

from collections.abc import Callable, Iterable

from tagger.data.arrays import batches, offsets_of
from tagger.data.sentences import Sentences
from tagger.models.external.spans import Span, SpanAnnotator
from tagger.runtime.notices import progress

SpanFunction = Callable[[list[str]], Iterable[Iterable[Span] | None]]

_BATCH_CHARACTERS = 100_000


class FunctionAnnotator(SpanAnnotator):
    """A function declares no types, so they are the ones that it finds in the text."""

    def __init__(self, function: SpanFunction) -> None:
        super().__init__(types=[])
        self._function = function

    def find(self, texts: list[str]) -> Iterable[Iterable[Span] | None]:
        return self._function(texts)

    def prepare(self, sentences: Sentences) -> None:
        texts = [each.text for each in self.texts(sentences)]
        types = set()
        with progress("Labelling", len(texts)) as advance:
            for part in batches(offsets_of([*map(len, texts)]), _BATCH_CHARACTERS):
                types |= {name for spans in self.answers(texts[part]) for _, _, name in spans or []}
                advance(part.stop - part.start)
        self.set_types(types)
