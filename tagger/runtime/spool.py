"""This module holds results that must wait, in a temporary file once they are large."""

import pickle
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import Any

HELD_BYTES = 1 << 22


class Spool(SpooledTemporaryFile[bytes]):
    """A spool is a queue of objects, which is filled and then drained whole."""

    def __init__(self) -> None:
        super().__init__(HELD_BYTES)

    def put(self, item: Any) -> None:
        pickle.dump(item, self, pickle.HIGHEST_PROTOCOL)

    def drain(self) -> Iterator[Any]:
        size = self.tell()
        self.seek(0)
        while self.tell() < size:
            yield pickle.load(self)
        self.seek(0)


def held(items: Iterable[Any]) -> Iterator[Any]:
    """Yield the items once all of them have come."""
    with Spool() as spool:
        for item in items:
            spool.put(item)
        yield from spool.drain()
