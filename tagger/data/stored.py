"""This module keeps plain data on disk, as a zip of numpy arrays and a JSON header. Nothing in it is ever run."""

import json
import math
import zipfile
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_128

from tagger.data.arrays import Array
from tagger.data.keys import KeyTable
from tagger.data.strings import Strings
from tagger.runtime.cache import read_cached, write_cached
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike, atomic_write

HEADER = "seqtagger.json"
_MOST_BYTES = 8 << 30
_WORTH_CACHING = 1 << 18  # bytes
_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED


class Stored(NamedTuple):
    """This is a file's header and arrays. Kernels check no bounds, so each value is checked as it is taken."""

    header: dict[str, Any]
    arrays: dict[str, Array]

    def array(self, name: str, dtype: Any, *shape: int | None) -> Array:
        """Return the named array, if it has this type and shape (None is any length) and only finite values."""
        array = self.arrays[name]
        fits = array.ndim == len(shape) and all(want in (None, n) for want, n in zip(shape, array.shape, strict=True))
        require(fits and array.dtype == dtype and (array.dtype.kind != "f" or np.isfinite(array).all()), name)
        return np.require(array, requirements=["C", "W"])

    def number(self, name: str, least: float, most: float) -> Any:
        require(least <= self.header[name] <= most, f"values of {name}")
        return self.header[name]

    def key_table(self, name: str) -> KeyTable:
        return KeyTable.of(self.array(name, np.int64, None))

    def strings(self, name: str) -> Strings:
        data, lengths = self.array(name, np.uint8, None), self.array(f"{name}_lengths", np.uint32, None)
        ends = np.cumsum(lengths, dtype=np.int64)
        starts = ends - lengths
        require(lengths.sum() == len(data) and not (data[starts[lengths > 0]] & 0xC0 == 0x80).any(), name)
        str(data.data, "utf-8")
        return Strings(data, starts, ends)

    def put_strings(self, name: str, strings: Strings) -> None:
        data, bounds = strings.packed()
        self.arrays.update({name: data, f"{name}_lengths": np.diff(bounds).astype(np.uint32)})

    def part(self, name: str) -> "Stored":
        prefix = f"{name}/"
        arrays = {key.removeprefix(prefix): array for key, array in self.arrays.items() if key.startswith(prefix)}
        return Stored(self.header[name], arrays)

    def put_part(self, name: str, part: "Stored") -> None:
        self.header[name] = part.header
        self.arrays.update({f"{name}/{key}": array for key, array in part.arrays.items()})

    def write(self, path: PathLike, compression: int = zipfile.ZIP_DEFLATED) -> None:
        """Write the file. The same data always gives the same bytes."""
        with atomic_write(path) as file, zipfile.ZipFile(file, "w", compression, compresslevel=1) as archive:
            with archive.open(HEADER, "w") as member:
                member.write(json.dumps(self.header, indent=1).encode())
            for name, array in self.arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=array.nbytes > 1 << 30) as member:
                    np.save(member, array, allow_pickle=False)

    @staticmethod
    def read(path: PathLike, use_cache: bool = False) -> "Stored":
        """Read a file. With `use_cache` its large arrays are kept unpacked, which makes the next reading quicker."""
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise InputError(f"this would unpack to more than {_MOST_BYTES >> 30} GiB, the limit for a model", path)
            # zipfile unpacks any other method in one go, whatever size the member claims.
            if any(member.compress_type not in _METHODS for member in archive.infolist()):
                raise ValueError("it is compressed by a method other than deflate")
            names = [name for name in archive.namelist() if name.endswith(".npy")]
            arrays = {name.removesuffix(".npy"): _read_array(archive, name, use_cache) for name in names}
            with archive.open(HEADER) as header:
                return Stored(json.loads(header.read(archive.getinfo(HEADER).file_size)), arrays)


def _read_array(archive: zipfile.ZipFile, name: str, use_cache: bool) -> Array:
    """Read an array that fills its member exactly. That bounds what numpy allocates, and lets zipfile check the CRC."""
    info = archive.getinfo(name)
    with archive.open(info) as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        require(member.tell() + math.prod(shape) * dtype.itemsize == info.file_size, f"sizes in {name}")
        entry = f"unpacked-{info.file_size}-{info.CRC:x}" if use_cache and info.file_size > _WORTH_CACHING else None
        if entry and (unpacked := read_cached(entry, xxh3_128)):  # SHA-256 would be much of a short run.
            return np.frombuffer(unpacked, dtype).reshape(shape)
        member.seek(0)
        array = np.lib.format.read_array(member, allow_pickle=False)
    if entry:
        write_cached(entry, array.tobytes(), xxh3_128)
    return array


def require(condition: Any, part: str) -> None:
    if not condition:
        raise ValueError(f"its {part} do not fit the rest")
