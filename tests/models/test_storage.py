"""A model survives saving and pickling, and a bad file gives one clear error."""

import copy
import errno
import pickle
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import tagger
from tagger.data.stored import HEADER, Stored
from tagger.data.strings import Strings
from tagger.data.tag_set import TagSet
from tagger.models import is_model
from tagger.models.hmm.constants import SmoothingConstants
from tagger.models.migrations import FORMAT
from tagger.runtime.errors import InputError
from tests.models.support import MAKERS, PROBES, is_valid, sample

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture(params=["hmm.model", "order-2.model", "crf.model", "hmm", "neural"])
def original(request, tmp_path):
    """Files of format 1, and of today's."""
    if request.param.endswith(".model"):
        return FIXTURES / request.param
    (tmp_path / "table.vec").write_text("Mira 1 2\nPorto 2 1\nthe 0 3\n")
    settings = {"vectors": tmp_path / "table.vec"} if request.param == "neural" else {}
    MAKERS[request.param](**settings).fit(*sample(9)).save(tmp_path / "original.model")
    return tmp_path / "original.model"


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
    Stored({"format": FORMAT + 1}, {}).write(path)
    with pytest.raises(InputError, match="upgrade seqtagger"):
        tagger.load(path)


def test_pickled_arrays_are_never_unpickled(path):
    path.write_bytes((FIXTURES / "hmm.model").read_bytes())
    with zipfile.ZipFile(path, "a") as archive, archive.open("extra.npy", "w") as member:
        np.save(member, np.array([{}]), allow_pickle=True)
    with pytest.raises(InputError, match="damaged"):
        tagger.load(path)


@pytest.mark.parametrize("length", [7, 9, 1 << 45])
def test_an_array_must_fill_its_member(length, path):
    path.write_bytes((FIXTURES / "hmm.model").read_bytes())
    with zipfile.ZipFile(path, "a") as archive, archive.open("extra.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "|u1", "fortran_order": False, "shape": (length,)})
        member.write(bytes(8))
    with pytest.raises(InputError, match=r"damaged .*extra\.npy"):
        tagger.load(path)


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
@pytest.mark.parametrize("name", [HEADER, "extra.npy"])
def test_a_member_is_not_unpacked_beyond_the_size_that_it_claims(name, method, path):
    with zipfile.ZipFile(path, "w", method) as archive:
        for member, content in ({HEADER: b"{}"} | {name: bytes(16 << 20)}).items():
            archive.writestr(member, content)
        archive.getinfo(name).file_size = 1000
    tracemalloc.start()
    with pytest.raises(InputError, match="damaged"):
        tagger.load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 << 20


def test_a_network_whose_words_repeat_is_refused(path):
    stored = tagger.NeuralCRF(epochs=1, network_weight=1).fit(*sample(9)).to_stored()
    stored.put_strings("words", Strings.from_list(["Mira", "Mira"]))
    stored.write(path)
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


@pytest.mark.slow
def test_truncated_files_and_flipped_bits(original, path):
    whole, random = (original).read_bytes(), np.random.default_rng(0)
    for length in np.linspace(50, len(whole) - 1, 20, dtype=int):
        path.write_bytes(whole[:length])
        assert refused_or_sound(path)
    expected = tagger.load(original).log_scores(PROBES)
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


@pytest.mark.slow
def test_arrays_out_of_range_never_reach_a_kernel(original, path):
    header, arrays = Stored.read(original)
    for key, array in arrays.items():
        for other in list(spoiled(array))[:: 1 + array.size // 20_000]:
            Stored(header, arrays | {key: other}).write(path)
            refused_or_sound(path)
        Stored(header, {k: a for k, a in arrays.items() if k != key}).write(path)
        assert refused_or_sound(path)


@pytest.mark.slow
def test_a_header_with_wrong_values(original, path):
    header, arrays = Stored.read(original)
    for key in header:
        for value in None, 0, 1, -1, 1e-300, 10**400, "text", [], ["O"], {}, {"other": 1}:
            Stored(header | {key: value}, arrays).write(path)
            refused_or_sound(path)


def test_a_model_does_not_share_its_labels_with_the_corpus(kind):
    corpus = tagger.Corpus.of(*sample(30))
    model = MAKERS[kind]().fit(X=corpus)
    before = model.predict(PROBES)
    corpus.tags.names.sort()
    model.best_tags(PROBES).names.sort()
    assert model.predict(PROBES) == before


def test_a_loaded_model_can_be_trained_again_without_its_files(path, tmp_path):
    (tmp_path / "places.txt").write_text("Porto\n")
    (tmp_path / "table.vec").write_text("Mira 1 2\nPorto 2 1\nthe 0 3\n")
    tagger.CRF(gazetteers=[tmp_path / "places.txt"], vectors=tmp_path / "table.vec").fit(*sample(9)).save(path)
    for name in "places.txt", "table.vec":
        (tmp_path / name).unlink()
    for model in tagger.load(path), clone(tagger.load(path)), pickle.loads(pickle.dumps(tagger.load(path))):
        assert model.fit(*sample(60)).score(*sample(40, seed=1)) > 0.7
        assert len(model.trained.scorer.source.features.gazetteers) == 2  # with that of the training entities
        assert model.describe()["settings"]["vectors"] == "table.vec"


def test_a_fault_of_the_machine_is_not_blamed_on_the_model(monkeypatch):
    def full_disk(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tagger.HMM, "from_stored", full_disk)
    with pytest.raises(OSError, match="No space"):
        tagger.load(FIXTURES / "hmm.model")


def test_an_hmm_keeps_its_own_constants(path, monkeypatch):
    usual = tagger.HMM().fit(*sample(60)).log_scores(PROBES)
    for name, value in SmoothingConstants.for_tags(TagSet.of_types("X"))._asdict().items():
        other = SmoothingConstants(**{name: 1 if isinstance(value, int) else value / 2})
        monkeypatch.setattr(SmoothingConstants, "for_tags", lambda tag_set, other=other: other)
        model = tagger.HMM(order=2).fit(*sample(60))
        model.save(path)
        monkeypatch.undo()
        assert tagger.load(path).log_scores(PROBES).tolist() == model.log_scores(PROBES).tolist() != usual.tolist()


def test_unpacked_arrays_are_cached_only_when_asked_and_survive_damage(tmp_path, monkeypatch):
    (folder := tmp_path / "cache").mkdir()
    monkeypatch.setattr("tagger.runtime.cache.cache_root", lambda: folder)
    rows = np.arange(1 << 17).reshape(-1, 4)
    Stored({}, {"rows": rows}).write(path := tmp_path / "large.model")
    Stored.read(path)
    assert not list(folder.iterdir())
    for _ in range(2):
        assert np.array_equal(Stored.read(path, use_cache=True).arrays["rows"], rows)
    (entry,) = folder.iterdir()
    entry.write_bytes(entry.read_bytes()[:-8] + bytes(8))
    assert np.array_equal(Stored.read(path, use_cache=True).arrays["rows"], rows)
