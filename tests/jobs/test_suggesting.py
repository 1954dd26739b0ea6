import json
import random

import pytest

import tagger
from tagger.jobs.suggesting import shortlist


@pytest.fixture(scope="module")
def model(news):
    return tagger.CRF().fit(news.take(slice(60)))


def invented(count, seed=0):
    """Sentences that share no phrase."""
    draw = random.Random(seed)

    def word():
        return "".join(draw.choices("abdefgiklmnoprstu", k=6))

    return [f"The {word()} of {word().title()} {word()} in {word()} {word()}." for _ in range(count)]


def test_nothing_that_the_model_was_trained_on(model, news):
    chosen = tagger.suggest(model, news, 1000)
    assert len(chosen) > 100
    assert min(each.row for each in chosen) >= 60
    assert all(each.text == " ".join(news.sentences[each.row]) for each in chosen)
    assert [each.score for each in chosen] == sorted((each.score for each in chosen), reverse=True)
    with pytest.raises(tagger.InputError, match="was trained on 60"):
        tagger.suggest(model, news.take(slice(60)), 5)


def test_the_chosen_sentences_are_where_the_model_goes_wrong(model, news):
    def share_wrong(rows):
        pairs = [zip(model.predict([news.sentences[row]])[0], news.tags[row], strict=True) for row in rows]
        wrong = [ours != gold for sentence in pairs for ours, gold in sentence]
        return sum(wrong) / len(wrong)

    assert share_wrong([each.row for each in tagger.suggest(model, news, 30)]) > 1.5 * share_wrong(range(60, len(news)))


def test_no_repeats_and_no_junk(model, caplog):
    repeats = [
        "Zorvan Quill paid 12 euros to the old harbour office in Brakmoor.",
        "ZORVAN QUILL paid 3,400 euros to the old harbour office in Brakmoor!",
        "Zorvan Quill paid 12 euros to the new harbour office in Brakmoor.",
    ]
    junk = ["*", "Zorvan", "--- === ---", "12 34 56 kg 78 m 90", "Xq Xq Xq Xq Xq", "3f9a77c1 0b2e9941", "", None]
    chosen = tagger.suggest(model, texts=[*repeats, *repeats, *junk, "It rained all day."], n=10)
    assert len(chosen) == 2
    assert chosen[0].text in repeats
    assert chosen[1].text == "It rained all day."
    assert "Only 2 of" in caplog.text


def test_one_doubtful_name_does_not_fill_the_choice(model):
    frames = ["We like {} a lot.", "Is {} here yet?", "Nobody has seen {} since.", "Then {} came up again."]
    texts = [frame.format("Zorvan") for frame in frames] + ["They spoke of Quillet once more."]
    assert any("Quillet" in each.text for each in tagger.suggest(model, texts=texts, n=3))


def test_a_flood_of_one_form_letter_pushes_nothing_out_of_a_short_list(model, monkeypatch):
    monkeypatch.setattr(shortlist, "_MIN_KEPT", 50)
    flood = [
        f"Dear Zorvan Quill of Brakmoor Vale, {each.split()[1]} Halden Trask thanks you." for each in invented(9000)
    ]
    chosen = tagger.suggest(model, texts=invented(4, seed=1) + flood, n=5)
    assert sum("Dear" in each.text for each in chosen) == 1
    assert len(chosen) == 5


def test_a_long_pool_is_held_in_part_and_threads_change_nothing(model, monkeypatch, tmp_path):
    monkeypatch.setattr(shortlist, "_MIN_KEPT", 100)
    (pool := tmp_path / "pool.txt").write_text(text := "\n".join(invented(20_000)))
    offered = []
    offer = shortlist.Shortlist.offer
    monkeypatch.setattr(
        shortlist.Shortlist, "offer", lambda self, *given: (offer(self, *given), offered.append(self._held))
    )
    runs = []
    for threads in "13":
        monkeypatch.setenv("TAGGER_THREADS", threads)
        runs.append(list(tagger.suggest(model, pool, 10)))
    assert runs[0] == runs[1]
    assert len(offered) > 6
    assert max(offered) <= 200
    assert [text[each.start : each.end] for each in runs[0]] == [each.text for each in runs[0]]


def test_rules_are_never_in_doubt_and_prefer_their_matches(tmp_path):
    (rules := tmp_path / "rules.toml").write_text('[DRUG]\nterms = ["aspirin"]')
    chosen = tagger.suggest(rules, texts=[*invented(20), "She takes aspirin with her tea."], n=8)
    assert len(chosen) == 8
    assert chosen[0].spans == [(10, 17, "DRUG")]


def test_a_student_leaves_out_only_what_people_labelled(model, news):
    student = tagger.distill(model, news.take(slice(60, None)), train=news.take(slice(60))).student
    rows = [each.row for each in tagger.suggest(student, news, 1000)]
    assert len(rows) > len(news) / 3
    assert min(rows) >= 60


def test_parts_of_speech():
    (chosen,) = tagger.suggest("en-pos", [[], ["It", "is", "a", "dog"], ["Fruit", "flies", "like", "that"]], 1)
    assert (chosen.row, [span[:2] for span in chosen.spans]) == (2, [(0, 5), (6, 11), (12, 16), (17, 21)])


@pytest.mark.parametrize("name", ["first.json", "first.jsonl"])
def test_the_command_leaves_out_what_was_sent_before(cli, model, tmp_path, name):
    model.save(path := tmp_path / "ner.model")
    (pool := tmp_path / "pool.csv").write_text("id,text\n" + "".join(f"00{i},{s}\n" for i, s in enumerate(invented(9))))
    run = cli("suggest", path, pool, "-n", 5, "-o", tmp_path / name)
    assert run.status == 0
    assert ("<View>" in run.err) == (name == "first.json")
    later = json.loads(cli("suggest", path, pool, "-n", 9, "--exclude", tmp_path / name).out)
    assert len(later) == 4
    for data in (task["data"] for task in later):
        assert data["fields"] == {"id": f"00{data['row']}"}
        assert data["text"] not in (tmp_path / name).read_text()


def test_bad_requests_write_nothing(cli, tmp_path):
    (pool := tmp_path / "pool.txt").write_text("")
    for output, cause in ("a.json", "no text"), ("a.csv", "not written"), ("pool.txt", "replace an input"):
        run = cli("suggest", "en-pos", pool, "-o", tmp_path / output)
        assert run.status == 1
        assert cause in run.err
    assert list(tmp_path.iterdir()) == [pool]


POOL = ["Zoë paid the café in Brakmoor", "Quillet réopens its old harbour office", "It rained all day in São Vale"]


def table(*bodies):
    return "text,body\n" + "".join(f"{POOL[2]},{body}\n" for body in bodies)


@pytest.mark.parametrize(
    ("name", "pool", "done", "options"),
    [
        ("txt", "\n\n".join(POOL), "\n\n".join(POOL[:2]), ["--encoding", "cp1252"]),
        ("csv", table(*POOL), table(*POOL[:2]), ["--column", "body"]),
        ("txt", "\n".join(POOL), "\n".join(POOL[:2]), ["--lines", "sentences"]),
        ("csv", table(*POOL), table(*POOL[:2]), ["--column", "body", "--encoding", "cp1252", "--lines", "sentences"]),
    ],
    ids=["encoding", "column", "lines", "all"],
)
def test_what_is_excluded_is_read_as_the_pool_is_or_as_what_it_is(cli, model, tmp_path, name, pool, done, options):
    model.save(path := tmp_path / "ner.model")
    encoding = "cp1252" if "cp1252" in options else "utf-8"
    (tmp_path / f"pool.{name}").write_text(pool, encoding)
    (tmp_path / f"done.{name}").write_text(done, encoding)
    (tmp_path / "test.txt").write_text("".join(f"{word}\tO\n" for word in POOL[0].split()) + "\nOslo\tB-LOC\n", "utf-8")
    tagger.suggest(model, texts=POOL[:2]).write(tmp_path / "tasks.json")
    for excluded, left in (f"done.{name}", POOL[2:]), ("tasks.json", POOL[2:]), ("test.txt", POOL[1:]):
        run = cli("suggest", path, tmp_path / f"pool.{name}", "--exclude", tmp_path / excluded, *options)
        assert {task["data"]["text"] for task in json.loads(run.out)} == set(left), excluded


def test_an_excluded_file_that_no_way_reads_is_an_error(model, tmp_path):
    (done := tmp_path / "done.txt").write_text(POOL[0], "cp1252")
    with pytest.raises(tagger.InputError, match=r"done\.txt, line 1: byte 0xEB"):
        tagger.suggest(model, texts=POOL, exclude=done, lines="sentences")
