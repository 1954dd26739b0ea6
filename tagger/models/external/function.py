"""A user's function from texts to spans, as an annotator."""

from collections.abc import Callable, Iterable

from tagger.data.arrays import batches, offsets_of
from tagger.data.sentences import Sentences
from tagger.models.external.spans import Span, SpanAnnotator
from tagger.runtime.notices import progress

SpanFunction = Callable[[list[str]], Iterable[Iterable[Span] | None]]

_BATCH_CHARACTERS = 100_000


class FunctionAnnotator(SpanAnnotator):
    """Unless its types are given, they are the ones that it finds in the text that it is prepared for."""

    def __init__(self, function: SpanFunction, types: Iterable[str] = ()) -> None:
        super().__init__(types)
        self.function = function

    def find(self, texts: list[str]) -> Iterable[Iterable[Span] | None]:
        return self.function(texts)

    def prepare(self, sentences: Sentences) -> None:
        if self.types:
            return
        texts = [each.text for each in self.texts(sentences)]
        types = set()
        with progress("Labelling", len(texts)) as advance:
            for part in batches(offsets_of([*map(len, texts)]), _BATCH_CHARACTERS):
                types |= {name for spans in self.answers(texts[part]) for _, _, name in spans or []}
                advance(part.stop - part.start)
        self.set_types(types)
