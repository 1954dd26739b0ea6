"""An entity's value may depend on any later one in its document, so rendered passages wait here for their values."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.formats.base.format import AddValues, Tagged
from tagger.runtime.spool import Spool
from tagger.values.mentions import Mentions, Values, section_of, settle


class Unsettled(NamedTuple):
    """This is a rendered passage that still lacks its values."""

    rendered: Any
    mentions: Mentions
    last_section: int
    """The next passage may go on with this section, and with no earlier one."""

    @staticmethod
    def of(render: Callable[[Tagged], Any], tagged: Tagged, documents: Array | None) -> "Unsettled":
        """Render a passage. `documents` is (sentences,) and counts on through the output, or is None for the first."""
        passage, prediction, _ = tagged
        assert prediction.spans is not None
        last = section_of(np.zeros(1) if documents is None else documents[-1:], passage.starts[-1:]).max(initial=0)
        return Unsettled(render(tagged), Mentions.of(passage, prediction.spans, documents), int(last))


def settled(results: Iterable[Any], add_values: AddValues, day_first: bool | None = None) -> Iterator[Any]:
    """Yield the results in order, each unsettled one with its values. Any other result ends a document."""
    with Spool() as spool:
        queue = _Queue(spool, add_values, day_first)
        for result in results:
            if isinstance(result, Unsettled):
                yield from queue.push(result)
            else:
                yield from queue.flush()
                yield result
        yield from queue.flush()


class _Queue:
    """The waiting passages all end in the open section. The first may start with closed ones."""

    def __init__(self, spool: Spool, add_values: AddValues, day_first: bool | None) -> None:
        self._spool = spool
        self._add_values = add_values
        self._day_first = day_first
        self._waiting: list[Mentions] = []
        self._section = -1
        self._known: list[Values] = []

    def push(self, part: Unsettled) -> Iterator[Any]:
        if self._waiting and part.last_section > self._section:
            closed = int(np.searchsorted(part.mentions.sections, part.last_section))
            yield from self.flush(part.mentions.take(slice(closed)))
        self._section = part.last_section
        self._spool.put(part.rendered)
        self._waiting.append(part.mentions)

    def flush(self, *closing: Mentions) -> Iterator[Any]:
        """Yield the waiting passages. `closing` are the next one's entities in the sections that end within it."""
        if not self._waiting:
            return
        known_count = sum(len(each.texts) for each in self._known)
        mentions = Mentions.concat([*self._waiting, *closing]).take(slice(known_count, None))
        values = Values.concat([*self._known, settle(mentions, self._day_first)])
        for rendered, own in zip(self._spool.drain(), self._waiting, strict=True):
            yield self._add_values(rendered, own, values.take(slice(len(own.names))))
            values = values.take(slice(len(own.names), None))
        self._waiting = []
        self._known = [values]
