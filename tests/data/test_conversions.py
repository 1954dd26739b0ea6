"""The compiled conversions, against Python's and Arrow's own."""

import numpy as np
import pyarrow as pa
import pytest

from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.data.tags import Tags
from tagger.runtime.errors import InputError


def test_strings_of_every_length_survive_flattening():
    rows = [[("aé語" * 20)[: length % 41] + str(length) for length in range(start, start + 50)] for start in range(99)]
    assert Sentences.of([*rows, [], [""]]).to_lists() == [*rows, [], [""]]


@pytest.mark.parametrize("length", range(40))
def test_a_string_survives_where_the_buffer_ends(length):
    row = ["x" * length, "", "y", "z" * length]
    assert [Strings.from_list(row[:count]).to_list() for count in (1, 4)] == [row[:1], row]


@pytest.mark.parametrize("ids", [[0, 1, 2, 0, 3], [2, 2, -1, 0, 1], [3, 3, 3, 3, 3]])
def test_tags_as_lists_and_as_arrow(ids):
    names = ["O", "B-" + "ä" * 20, "x" * 16, ""]
    tags, flat = Tags(names, np.array(ids, np.int32), np.array([0, 2, 2, 5])), [[*names, None][i] for i in ids]
    tags.to_arrow().validate(full=True)
    assert tags.to_lists() == tags.to_arrow().to_pylist() == [flat[:2], [], flat[2:]]


@pytest.mark.parametrize("tokens", [[b"a\xc3", b"\xa9b"], [b"a\xc3", b"", b"\xa9"], [b"a", b"\xff"], [b"a", b"\xc3"]])
def test_each_arrow_token_must_be_utf8_by_itself(tokens):
    with pytest.raises(InputError, match="not UTF-8"):
        Sentences.of(pa.ListArray.from_arrays([0, len(tokens)], pa.array(tokens).view(pa.string())))


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
def test_a_slice_of_an_arrow_array_reads_as_its_own_rows(kind):
    rows = [["é", "a"], ["語", ""], ["", "bé"], ["c"]]
    assert Sentences.of(pa.array(rows, pa.list_(kind))[1:3]).to_lists() == rows[1:3]
