import json
import logging
import pickle
import random
import shutil
import signal

import numpy as np
import pytest

import tagger
from tagger import Corpus, InputError, Transformer
from tagger.data.sentences import Sentences
from tagger.decoding.calibration import Calibration
from tagger.jobs.distilling.labelling import label
from tagger.models.transformer.bases import default_base
from tagger.runtime import long_jobs
from tests.external_models import random_bert, random_roberta, tiny_encoder

pytestmark = [pytest.mark.torch, pytest.mark.slow]

PEOPLE, PLACES = ["Ann", "Bo", "Cleo", "Dag"], ["Oslo", "Rome", "Qom"]
VOCABULARY = [*PEOPLE, "Lee", "Oslo", "Rome", "met", "saw", "in", "today"]
WORDS = ["Ann", "Lee", "met", "Bo", "in", "Qom"]
TAGS = ["B-PER", "I-PER", "O", "B-PER", "O", "B-LOC"]
TAG_OF = dict.fromkeys(PEOPLE, "B-PER") | dict.fromkeys(PLACES, "B-LOC") | {"Lee": "I-PER"}


def sentences(count, seed=0):
    pick = random.Random(seed).choice
    rows = (f"{pick(PEOPLE)} {pick(['Lee', ''])} {pick(['met', 'saw'])} {pick(PEOPLE)} in" for _ in range(count))
    return [[*row.split(), pick(PLACES), ["today", "in", "met", "saw"][seed]] for row in rows]


def gold(count=60, seed=0, tag_of=TAG_OF):
    words = sentences(count, seed)
    return Corpus.of(words, [[tag_of.get(word, "O") for word in row] for row in words])


def write(corpus, path):
    rows = zip(corpus.sentences, corpus.tags, strict=True)
    path.write_text("\n".join("".join(f"{w}\t{t}\n" for w, t in zip(*row, strict=True)) for row in rows))
    return path


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    (tmp_path / "cache").mkdir()
    monkeypatch.setattr(long_jobs, "cache_root", lambda: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("base") / "tiny", VOCABULARY, positions=24)


@pytest.fixture(scope="module")
def model(base):
    return Transformer(base=base).fit(gold(), dev=gold(40, seed=1))


def test_it_learns_and_decodes_as_the_other_models_do(model):
    assert model.predict([WORDS, []]) == [TAGS, []]
    assert model.predict([WORDS], constraints=[{2: "B-LOC"}])[0][2] == "B-LOC"
    assert model.trained.trained_on["dev_f1"] == 1
    assert all(entity.confidence > 0.9 for entity in model.tag(" ".join(WORDS)).entities)


def test_its_folder_opens_whole_here_and_in_a_pipeline(model, tmp_path):
    import transformers

    model.save(folder := tmp_path / "model")
    assert {path.suffix for path in folder.iterdir()} <= {".json", ".safetensors", ".txt", ".npz"}
    assert not any(str(tmp_path.parent).encode() in path.read_bytes() for path in folder.iterdir())
    for copy in tagger.load(folder), pickle.loads(pickle.dumps(model)):
        assert (type(copy), copy.describe()) == (Transformer, model.describe())
        assert np.array_equal(copy.predict_marginals([WORDS])[0], model.predict_marginals([WORDS])[0])
    assert tagger.load(f"{folder}+float32+PER=WHO").predict([["Bo", "met"]]) == [["B-WHO", "O"]]
    pipeline = transformers.pipeline("token-classification", str(folder), aggregation_strategy="simple")
    found = [(each["word"], each["entity_group"]) for each in pipeline(" ".join(WORDS))]
    assert found == [("Ann Lee", "PER"), ("Bo", "PER"), ("Qom", "LOC")]


def test_a_folder_is_replaced_whole_or_not_at_all(model, tmp_path, monkeypatch):
    model.save(folder := tmp_path / "models")
    model.save(folder)
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    with monkeypatch.context() as patch:
        patch.setattr(model.annotator.tokenizer, "save_pretrained", lambda folder: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            model.save(folder)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before
    assert {path.name for path in tmp_path.iterdir()} == {"cache", "models"}
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"holds notes\.txt"):
        model.save(folder)
    with pytest.raises(InputError, match="whole folder"):
        tagger.load(folder / "seqtagger.npz")
    (folder / "seqtagger.npz").write_bytes(b"torn")
    with pytest.raises(InputError, match="damaged"):
        tagger.load(folder)


def test_a_released_folder_gives_the_tags_that_it_gave(root):
    model = tagger.load(root / "tests" / "models" / "fixtures" / "transformer")
    assert (model.predict([WORDS]), model.trained.trained_on["dev_f1"]) == ([TAGS], 1)
    assert model.annotator.pack_tokens == 0


def test_a_released_folder_reads_neighbours_as_it_did(root):
    model = tagger.load(f"{root / 'tests' / 'models' / 'fixtures' / 'packing_transformer'}+float32")
    assert model.predict([WORDS] * 2, documents=[0, 0]) == [TAGS] * 2
    assert marginals(model, [WORDS] * 2, documents=[0, 0])[[0, 6], 0] == pytest.approx([-19.253, -15.265], abs=0.01)


def marginals(model, rows, **options):
    return np.log(np.concatenate(model.predict_marginals(rows, **options)) + 1e-30)


def test_neighbours_have_a_say_that_does_not_depend_on_batches(model, tmp_path):
    model.save(tmp_path / "model")
    model, rows, documents = tagger.load(f"{tmp_path / 'model'}+float32"), sentences(200), np.arange(200) // 150
    whole, alone = marginals(model, rows, documents=documents), marginals(model, rows)
    assert not np.allclose(whole, alone, atol=1e-3)
    assert np.allclose(marginals(model, rows, documents=documents, context=False), alone, atol=1e-4)
    labelled = label(model, Sentences.of(rows, documents))
    assert np.allclose(labelled.marginals, np.exp(whole), rtol=1e-3, atol=1e-7)
    model.trained.scorer.batch_tokens = 50
    assert np.allclose(marginals(model, rows, documents=documents), whole, atol=1e-4)
    pins = [{2: "B-LOC"} if row == 120 else None for row in range(200)]
    found = model.predict(rows, documents=documents, constraints=pins, rules={"WHEN": {"terms": ["today"]}})
    assert (found[120][2], {tags[-1] for tags in found}) == ("B-LOC", {"B-WHEN"})


def test_without_context_it_reads_each_sentence_alone(base):
    model, rows = Transformer(base=base, context=False).fit(gold()), sentences(9)
    assert np.array_equal(marginals(model, rows, documents=[0] * 9), marginals(model, rows))


@pytest.mark.parametrize("precision", ["+float32", "+bfloat16"])
def test_an_interrupted_run_resumes_and_ends_as_a_whole_one(base, precision, cache, monkeypatch, caplog):
    from tagger.models.transformer.fine_tuning import FineTuning

    steps, step = [], FineTuning._step

    def interrupted_once(*arguments):
        steps.append(1)
        if len(steps) == 13:
            signal.raise_signal(signal.SIGINT)
        step(*arguments)

    monkeypatch.setattr(FineTuning, "_step", interrupted_once)
    model = Transformer(base=f"{base}{precision}", epochs=8)
    with pytest.raises(KeyboardInterrupt):
        model.fit(gold())
    with caplog.at_level(logging.INFO, "tagger"):
        resumed = model.fit(gold()).digest()
    assert "Resuming" in caplog.text
    assert not list(cache.glob("checkpoints/*/*"))
    count = len(steps)
    assert (model.fit(gold()).digest(), len(steps)) == (resumed, 2 * count)


@pytest.mark.parametrize("epochs", [1, 2])
def test_every_sentence_without_entities_is_learned(base, epochs, monkeypatch):
    from tagger.models.transformer import examples, model

    seen, of = set(), examples.Batch.of
    monkeypatch.setattr(examples, "_MASKED_SHARE", 0)
    monkeypatch.setattr(examples.Batch, "of", lambda ids, *rest: seen.update(ids.tolist()) or of(ids, *rest))
    monkeypatch.setattr(model, "_has_collapsed", lambda *arguments: False)
    words = ["Ann", "met", "saw", "in", "today"]
    fitted = Transformer(base=base, epochs=epochs).fit([[word] for word in words], [["B-PER"]] + [["O"]] * 4)
    assert seen >= set(fitted.annotator.tokenizer.convert_tokens_to_ids(words))


def test_an_unlabelled_token_is_not_taken_for_o(base):
    words = sentences(80)
    tags = [
        [None if word in PLACES and i % 4 else TAG_OF.get(word, "O") for word in row] for i, row in enumerate(words)
    ]
    assert Transformer(base=base).fit(words, tags).predict([WORDS]) == [TAGS]


def test_it_learns_parts_of_speech_to_the_end_of_a_long_sentence(base):
    words = ["met", "in"] * 40 + ["Ann", "Oslo"] * 8
    tags = ["VERB", "ADP"] * 40 + ["PROPN", "X"] * 8
    assert Transformer(base=base).fit([words] * 4, [tags] * 4).predict([words]) == [tags]


@pytest.mark.parametrize("make", [random_bert, random_roberta])
def test_a_classifier_may_be_the_base_for_other_labels(make, tmp_path):
    words, tags = ["Ann", "met", "Oslo"], ["B-WHO", "O", "O"]
    Transformer(base=make(tmp_path / "base")).fit([words] * 20, [tags] * 20).save(tmp_path / "model")
    assert tagger.load(tmp_path / "model").predict([words]) == [tags]


def test_a_collapsed_run_is_not_saved(cli, base, tmp_path, cache):
    corpus = Corpus.of([["met"] * 9] * 30, [["O"] * 9] * 29 + [["B-PER"] + ["O"] * 8])
    path = write(corpus, tmp_path / "train.conll")
    run = cli("train", path, "--model", "transformer", "--base", base, "-o", tmp_path / "model")
    assert (run.status, "gives O to every word" in run.err) == (1, True)
    assert not (tmp_path / "model").exists()
    assert not list(cache.glob("checkpoints/*/*"))


def test_the_default_base_suits_the_language():
    english, german = (Corpus.of([text.split()], [["O"] * 4]) for text in ("Ann and the cat", "Ann und die Katze"))
    chosen = default_base(english, None), default_base(german, None), default_base(english, "de")
    assert [name.location.split("/")[1] for name in chosen] == ["roberta-base", *["xlm-roberta-base"] * 2]


def test_the_commands_train_and_use_it(cli, base, tmp_path):
    train, folder = write(gold(), tmp_path / "train.conll"), tmp_path / "model"
    assert "tagger distill hf:" in cli("train", train, "-o", tmp_path / "hmm.model").err
    assert "needs --model transformer" in cli("train", train, "--base", base, "-o", folder).err
    assert "is a file" in cli("train", train, "--model", "transformer", "--base", base, "-o", train).err
    run = cli("train", train, "--model", "transformer", "--base", base, "-o", folder)
    assert (run.status, f"Fine-tuning hf:{base}" in run.err, "tagger distill" in run.err) == (0, True, False)
    assert json.loads(cli("evaluate", folder, write(gold(seed=2), tmp_path / "test.conll"), "--json").out)["f1"] == 1
    assert "base: hf:tiny" in cli("inspect", folder).out
    assert cli("explain", folder, "Ann met Bo").status == 0
    assert "replace an input" in cli("train", train, "--model", "transformer", "--base", folder, "-o", folder).err


def test_distill_fine_tunes_an_encoder_first(cli, base, tmp_path, cache):
    (text := tmp_path / "text.txt").write_text("\n\n".join(map(" ".join, sentences(300, seed=3))))
    train, dev = write(gold(), tmp_path / "train.conll"), write(gold(seed=1), tmp_path / "dev.conll")
    command = "distill", base, text, "-o", tmp_path / "fast.model"
    assert "name some with --train" in cli(*command).err
    run = cli(*command, "--train", train, "--dev", dev, "--save-teacher", tmp_path / "teacher")
    assert "Dev F1: teacher 100.0, student 100.0, labels alone 100.0\nKept the student." in run.out
    assert tagger.load(tmp_path / "teacher").predict([WORDS]) == [TAGS]
    shutil.rmtree(tmp_path / "teacher")
    student = tagger.load(tmp_path / "fast.model")
    assert (student.kind, student.predict([WORDS])) == ("neural", [TAGS])
    assert student.trained.trained_on["teacher"] == "hf:tiny, fine-tuned"
    assert not list(cache.glob("checkpoints/*/*"))


def test_a_student_that_always_agrees_shares_its_teachers_doubt(model):
    teacher = pickle.loads(pickle.dumps(model))
    teacher.trained.calibration = Calibration(slope=0.05, shift=0)
    student = tagger.distill(teacher, sentences(600, seed=3), model="crf").student
    theirs, ours = (each.decode(sentences(30, seed=3)).confidences.mean() for each in (teacher, student))
    assert (theirs < 0.7, ours) == (True, pytest.approx((theirs + 1) / 2, abs=0.05))


def test_distilling_that_is_stopped_does_not_fine_tune_again(base, monkeypatch):
    from tagger.jobs.distilling import job
    from tagger.models.transformer.fine_tuning import FineTuning

    people = gold(tag_of={word: tag for word, tag in TAG_OF.items() if "PER" in tag})
    golds = [people, gold(seed=1, tag_of=dict.fromkeys(PLACES, "B-LOC"))]
    with monkeypatch.context() as patch:
        patch.setattr(job, "_teach", lambda *arguments: signal.raise_signal(signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            tagger.distill(base, sentences(100, seed=3), train=golds)
    monkeypatch.delattr(FineTuning, "_step")
    assert tagger.distill(base, sentences(100, seed=3), train=golds, model="crf").student.predict([WORDS]) == [TAGS]
