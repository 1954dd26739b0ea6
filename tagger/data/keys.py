"""This module hashes strings and features to 64-bit keys, and has a table of keys that kernels can search.

Saved models hold keys, so `mix`, `combine` and `fingerprint` are part of the file format.
"""

from typing import Any, NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.runtime.jit import inline, kernel
from tagger.runtime.simd import eight_bytes, prefetch, short_loop


@inline
def multiply_add(key: int, factor: int, term: int) -> int:
    """Return `key * factor + term` modulo 2^64, as an int64.

    All arithmetic that wraps goes through here or is done in uint64: numba promises LLVM that signed arithmetic never
    overflows, so an optimiser may give any result when it does.
    """
    return np.int64(np.uint64(key) * np.uint64(factor) + np.uint64(term))  # type: ignore[return-value]


@inline
def wrapping_add(key: int, term: int) -> int:
    return multiply_add(key, 1, term)


@inline
def mix(key: int) -> int:
    """Scramble 64 bits, one to one."""
    bits = np.uint64(key)
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return np.int64(bits ^ (bits >> np.uint64(32)))  # type: ignore[return-value]


@inline
def combine(key: int, other: int) -> int:
    """Return the key of an ordered pair."""
    return mix(wrapping_add(multiply_add(key, 0x2545F4914F6CDD1D, other), 1))


@inline
def fingerprint(data: Array, start: int, end: int) -> int:
    """Return the key of `data[start:end]`. Strings under 8 bytes never collide, and longer ones with odds of 2^-64."""
    key = 0
    while end - start >= 8:
        short_loop()
        key = combine(key, eight_bytes(data, start))
        start += 8
    if start + 8 <= len(data):
        tail = eight_bytes(data, start) & ((1 << 8 * (end - start)) - 1)
    else:
        tail = 0
        for i in range(end - start):
            short_loop()
            tail |= np.int64(data[start + i]) << 8 * i
    return combine(key, tail | (end - start) << 56)


class KeyTable(NamedTuple):
    """This hash table with linear probing numbers distinct keys by their place in `keys`."""

    keys: Array
    slots: Array
    """A slot has a key's number plus one, or 0 if it is empty. It is negated once another key has collided with it."""

    @staticmethod
    def empty(room: int, sparseness: int = 2) -> "KeyTable":
        return KeyTable(np.empty(room + 1, np.int64)[:room], np.zeros(sparseness << room.bit_length(), np.int32))

    @staticmethod
    def of(distinct_keys: Array) -> "KeyTable":
        room = len(distinct_keys)
        table = KeyTable.empty(room, sparseness=4)
        count = _add_all(table, np.array(distinct_keys, np.int64), np.empty(room, np.int32), np.empty(room, np.int64))
        if count != room:
            raise ValueError("keys repeat")
        return table

    def find_all(self, keys: Array) -> Array:
        """Return each key's number, or -1 where it is absent."""
        numbers = np.empty(len(keys), np.int32)
        _find_all(self, keys, numbers)
        return numbers


def distinct(keys: Array) -> tuple[Array, Array]:
    """Number int64 keys in order of first appearance. Return each one's number, and where each number first is."""
    numbers, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64)
    count = _add_all(KeyTable.empty(len(keys)), keys, numbers, firsts)
    return numbers, firsts[:count].copy()


def running_keys(keys: Array, offsets: Array) -> Array:
    """Return the key of each prefix of each row of `keys`."""
    running = keys.copy()
    _combine_along_rows(running, offsets)
    return running


def row_keys(keys: Array, offsets: Array) -> Array:
    """Return one key for each whole row of `keys`, or 0 for an empty row."""
    return np.append(0, running_keys(keys, offsets))[offsets[1:]] * (np.diff(offsets) > 0)


@kernel
def _combine_along_rows(keys: Array, offsets: Array) -> None:
    for i in range(len(offsets) - 1):
        key = 0
        for at in range(offsets[i], offsets[i + 1]):
            key = keys[at] = combine(key, keys[at])


@inline
def _home_slot(table: KeyTable, key: int) -> int:
    spread = multiply_add(key, 0x2545F4914F6CDD1D, 0)  # Some keys are small integers.
    return (spread >> 32) & (len(table.slots) - 1)


@inline
def prefetch_key(table: KeyTable, key: int) -> None:
    """Start fetching a key's slot, so that the wait for memory can overlap with others."""
    prefetch(table.slots, _home_slot(table, key))


@inline
def _slot(table: KeyTable, key: int) -> Any:
    mask = np.uint64(len(table.slots) - 1)
    slot = np.uint64(_home_slot(table, key))
    # One branch that is seldom taken, rather than two that cannot be foreseen, lets look-ups overlap.
    while (table.slots[slot] != 0) & (table.keys[np.uint32(max(abs(table.slots[slot]) - 1, 0))] != key):
        slot = (slot + np.uint64(1)) & mask
    return slot


@inline
def find(table: KeyTable, key: int) -> int:
    """Return a key's number, or -1 if it is absent."""
    return abs(table.slots[_slot(table, key)]) - 1


@inline
def find_each(table: KeyTable, keys: Array, numbers: Array) -> None:
    """Write each key's number, or -1, into `numbers`. Hardly a branch is taken, so the waits for memory overlap."""
    for i in range(len(keys)):
        short_loop()
        numbers[i] = table.slots[np.uint64(_home_slot(table, keys[i]))]
    for i in range(len(keys)):
        short_loop()
        held = numbers[i]
        number = abs(held) - 1
        is_other = table.keys[np.uint32(max(number, 0))] != keys[i]
        numbers[i] = number | -np.int64(is_other)
        if is_other & (held < 0):
            numbers[i] = find(table, keys[i])


@inline
def add(table: KeyTable, key: int, count: int) -> int:
    """Return a key's number in a table that holds `count` keys and has room. A new key gets the number `count`."""
    slot = _slot(table, key)
    if not table.slots[slot]:
        home = np.uint64(_home_slot(table, key))
        table.slots[home] = -abs(table.slots[home])
        table.slots[slot] = count + 1
        table.keys[count] = key
    return abs(table.slots[slot]) - 1


@kernel
def _add_all(table: KeyTable, keys: Array, numbers: Array, firsts: Array) -> int:
    count = 0
    for i in range(len(keys)):
        numbers[i] = add(table, keys[i], count)
        if numbers[i] == count:
            firsts[count] = i
            count += 1
    return count


@kernel
def _find_all(table: KeyTable, keys: Array, numbers: Array) -> None:
    find_each(table, keys, numbers)
