"""A model survives saving and pickling, and a bad file gives one clear error."""

import copy
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

import tagger
from tagger.models import is_model, storage
from tagger.runtime.errors import InputError
from tests.models.support import PROBES, is_valid, sample

FIXTURES = Path(__file__).parent / "fixtures"
fixtures = pytest.mark.parametrize("name", ["hmm.model", "order-2.model", "crf.model"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "saved.model"


def test_saving_and_pickling_change_nothing(model, path):
    model.save(path)
    saved, sentences = path.read_bytes(), PROBES + sample(30, seed=3)[0]
    expected = model.decode(sentences, marginals=True)
    for other in tagger.load(path), pickle.loads(pickle.dumps(model)), copy.deepcopy(model):
        found = other.decode(sentences, marginals=True)
        assert found.tags == expected.tags
        assert np.array_equal(found.marginals, expected.marginals)
        assert np.array_equal(found.confidences, expected.confidences)
        assert other.describe() == model.describe()
        other.save(path)
        assert path.read_bytes() == saved


def test_gazetteers_keep_their_names_and_not_their_folders(path, tmp_path):
    (tmp_path / "places.txt").write_text("Porto\n")
    tagger.CRF(gazetteers=[tmp_path / "places.txt", ["Mira"]]).fit(*sample(9)).save(path)
    for _ in range(2):
        model = tagger.load(path)
        assert model.describe()["settings"]["gazetteers"] == ["places.txt", "2"]
        model.save(path)


def test_an_untrained_model_pickles_with_its_settings():
    assert pickle.loads(pickle.dumps(tagger.HMM(order=2))).order == 2


@pytest.mark.parametrize("content", [b"", b"Mira B-PER\n", pickle.dumps({"kind": "hmm"}), b"PK\x05\x06" + bytes(18)])
def test_a_foreign_file(content, path):
    path.write_bytes(content)
    assert not is_model(path)
    with pytest.raises(InputError, match="not a seqtagger model"):
        tagger.load(path)


def test_a_missing_file(path):
    with pytest.raises(InputError, match="no such file"):
        tagger.load(path)


def test_a_newer_file(path):
    storage.write(storage.Stored({"format": storage.FORMAT + 1}, {}), path)
    with pytest.raises(InputError, match="upgrade seqtagger"):
        tagger.load(path)


def test_pickled_arrays_are_never_unpickled(path):
    path.write_bytes((FIXTURES / "hmm.model").read_bytes())
    with zipfile.ZipFile(path, "a") as archive, archive.open("extra.npy", "w") as member:
        np.save(member, np.array([{}]), allow_pickle=True)
    with pytest.raises(InputError, match="damaged"):
        tagger.load(path)


def refused_or_sound(path):
    """Whether the file is refused. If it is not, it must tag validly."""
    try:
        model = tagger.load(path)
    except InputError as error:
        assert str(error).startswith(f"{path}: ")
        return True
    found = model.decode(PROBES + sample(9)[0], marginals=True, n_best=2)
    assert all(map(is_valid, found.tags))
    assert found.marginals.sum(axis=1) == pytest.approx(1)
    assert isinstance(model.describe()["trained_on"], dict)
    return False


@fixtures
def test_truncated_files_and_flipped_bits(name, path):
    whole, random = (FIXTURES / name).read_bytes(), np.random.default_rng(0)
    for length in np.linspace(50, len(whole) - 1, 20, dtype=int):
        path.write_bytes(whole[:length])
        assert refused_or_sound(path)
    expected = tagger.load(FIXTURES / name).log_scores(PROBES)
    for at in [*random.integers(len(whole), size=60), *random.integers(-600, 0, 60)]:
        damaged = bytearray(whole)
        damaged[at] ^= 1 << random.integers(8)
        path.write_bytes(damaged)
        assert refused_or_sound(path) or np.array_equal(tagger.load(path).log_scores(PROBES), expected)


def spoiled(array):
    yield from (array[:-1], array[..., :0], array[..., ::-1], array[None], array.astype(np.complex64))
    limits = np.finfo(array.dtype) if array.dtype.kind == "f" else np.iinfo(array.dtype)
    for value in [limits.min, limits.max, 0, 1, 13, *([np.nan, limits.tiny] if array.dtype.kind == "f" else [])]:
        yield np.full_like(array, value)
        yield np.where(np.arange(array.size).reshape(array.shape) == array.size // 3, array.dtype.type(value), array)


@fixtures
def test_arrays_out_of_range_never_reach_a_kernel(name, path):
    header, arrays = storage.read(FIXTURES / name)
    for key, array in arrays.items():
        for other in spoiled(array):
            storage.write(storage.Stored(header, arrays | {key: other}), path)
            refused_or_sound(path)
        storage.write(storage.Stored(header, {k: a for k, a in arrays.items() if k != key}), path)
        assert refused_or_sound(path)


@fixtures
def test_a_header_with_wrong_values(name, path):
    header, arrays = storage.read(FIXTURES / name)
    for key in header:
        for value in None, 0, 1, -1, 1e-300, 10**400, "text", [], ["O"], {}, {"other": 1}:
            storage.write(storage.Stored(header | {key: value}, arrays), path)
            refused_or_sound(path)
