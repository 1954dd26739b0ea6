"""Counting, smoothing, Baum-Welch and online tagging."""

import pickle
from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest

from tagger import HMM
from tagger.corpus import Corpus
from tagger.data.arrays import offsets_of
from tagger.data.sentences import Sentences
from tagger.decoding.states import Encoding, StateSpace
from tagger.lattice import Lattice, Posterior
from tagger.models.hmm.baum_welch import expected_counts
from tagger.models.hmm.counts import Counts, total
from tagger.runtime.errors import InputError
from tests.models.support import HMMS, MAKERS, PROBES, Enumerated, is_valid, sample, state_paths, trained

hmms = pytest.mark.parametrize("kind", HMMS)


@pytest.fixture(scope="module")
def textbook():
    sentences, tags = [["fish", "swim"], ["fish"], ["swim", "fish"]], [["N", "V"], ["N"], ["V", "V"]]
    return HMM(smoothing="add-k", k=1).fit(sentences, tags)


def test_the_textbook_model_by_hand(textbook):
    start = {"N": 3 / 5, "V": 2 / 5}
    step = {"NN": 1 / 5, "NV": 2 / 5, "N.": 2 / 5, "VN": 1 / 6, "VV": 2 / 6, "V.": 3 / 6}  # none across sentences
    emit = {"N": {"fish": 3 / 5, "swim": 1 / 5, "eel": 1 / 5}, "V": {"fish": 2 / 6, "swim": 3 / 6, "eel": 1 / 6}}
    for x, y in product(["fish", "swim", "eel"], repeat=2):
        joint = {(a, b): start[a] * emit[a][x] * step[a + b] * emit[b][y] * step[b + "."] for a in "NV" for b in "NV"}
        assert textbook.log_scores([[x, y]])[0] == pytest.approx(np.log(sum(joint.values())), abs=1e-5)
        assert joint[tuple(textbook.predict([[x, y]])[0])] == pytest.approx(max(joint.values()))


def test_the_textbook_models_probabilities_sum_to_one(textbook):
    sentences = [list(words) for length in range(1, 9) for words in product(["fish", "swim", "eel"], repeat=length)]
    longer = np.array([3 / 5, 2 / 5]) @ np.linalg.matrix_power([[1 / 5, 2 / 5], [1 / 6, 2 / 6]], 8)
    assert np.exp(textbook.log_scores(sentences)).sum() + longer.sum() == pytest.approx(1, abs=1e-5)


def counted(sentences, tags):
    corpus = Corpus.of(sentences, tags)
    return Counts.of(corpus.sentences, corpus.tags, StateSpace(corpus.tag_set, Encoding.NEIGHBOURS), 2)


def events(counts):
    """The counts by name, which do not depend on how words and subtags are numbered."""
    word, subtag = [*counts.words.to_list(), None], [*counts.subtags.names, None]
    tallies = (
        (counts.emissions, [word, subtag]),
        (counts.transitions, [word, subtag] * 2),
        (counts.trigrams, [subtag] * 3),
    )
    return {
        tuple(names[i] for names, i in zip(columns, event, strict=True)): count
        for tally, columns in tallies
        for event, count in zip(tally.fields.T, tally.counts, strict=True)
    }


def test_shards_add_up_whatever_labels_each_has(spans):
    sentences, tags = sample(30, spans)
    sentences, tags = [["Acme", "won"], *sentences], [["B-ORG", "O"] if spans else ["X", "VERB"], *tags]
    shards = [counted(sentences[a:b], tags[a:b]) for a, b in pairwise([0, 1, 7, 15, 22, 31])]
    assert len({len(shard.subtags) for shard in shards}) > 1
    assert events(total(shards)) == events(total(shards[::-1])) == events(counted(sentences, tags))


def test_sentences_can_be_taken_out_of_the_counts(spans):
    sentences, tags = sample(30, spans)
    aside = Corpus.of(sentences, tags).take(slice(20, 30))
    rest = counted(sentences, tags).without(aside.sentences, aside.tags)
    assert events(rest) == events(counted(sentences[:20], tags[:20]))


@hmms
def test_counting_in_shards_gives_the_same_model(kind, spans, monkeypatch):
    monkeypatch.setattr("tagger.models.hmm.model.SHARD_TOKENS", 50)
    whole, sharded = (MAKERS[kind](own_words=7).fit(*sample(60, spans), run=run) for run in (None, map))
    assert sharded.log_scores(PROBES) == pytest.approx(whole.log_scores(PROBES), abs=1e-4)


def test_second_order_sees_two_tags_back():
    sentences, tags = [["a", "x", "y"], ["b", "x", "y"]], [["A", "X", "P"], ["B", "X", "Q"]]
    first, second = (HMM(order=order, own_words=0).fit(sentences * 9, tags * 9) for order in (1, 2))
    assert second.predict(sentences) == tags != first.predict(sentences)


@hmms
def test_expected_counts_against_enumeration(kind, spans, monkeypatch):
    monkeypatch.setattr("tagger.models.hmm.baum_welch._LEAST_POSTERIOR", 1e-12)
    model, expected = trained(kind, spans), Counter()
    scorer = model.trained.scorer
    word, subtag = [*scorer.counts.words.to_list(), None], scorer.counts.subtags.names
    for tokens in filter(None, PROBES):
        log_score = Enumerated(model, tokens).log_score
        for path, score in state_paths(scorer, tokens):
            states = [(word[scorer.state_words[state]], subtag[scorer.state_subtags[state]]) for state in path]
            emissions = [(token, name) for token, (_, name) in zip(tokens, states, strict=True)]
            for event in emissions + [a + b for a, b in pairwise([(None, None), *states, (None, None)])]:
                expected[event] += np.exp(score - log_score)
    counts, log_score = expected_counts(scorer, Sentences.of(PROBES))
    found = Counter(events(counts))
    assert max(abs(found[event] - expected[event]) for event in found | expected) < 1e-4
    assert log_score == pytest.approx(model.log_scores(PROBES).sum())


def test_baum_welch_learns_a_new_word_from_its_contexts():
    sentences, tags = [["the", "cat"], ["they", "run"], ["run"], ["run"], ["cat"]], [["D", "N"], ["P", "V"]]
    labelled = sentences * 9, [*tags, ["V"], ["V"], ["N"]] * 9
    dev = [["wug"], ["run"]], [["N"], ["V"]]
    assert HMM().fit(*labelled).predict([["wug"]]) == [["V"]]
    model = HMM().fit(*labelled, dev=dev, unlabeled=[["the", "wug"]] * 50)
    assert model.predict([["wug"]]) == [["N"]]
    assert pickle.loads(pickle.dumps(model)).log_scores([["wug"]]) == model.log_scores([["wug"]])


@hmms
def test_baum_welch_is_never_worse_on_dev(kind, spans):
    labelled, dev = sample(8, spans), sample(50, spans, seed=1)
    supervised = MAKERS[kind]().fit(*labelled).score(*dev)
    text = sample(200, seed=2)[0]
    for unlabelled in text, [tokens[::-1] for tokens in text]:
        assert MAKERS[kind]().fit(*labelled, dev=dev, unlabeled=unlabelled).score(*dev) >= supervised


@hmms
def test_baum_welch_without_dev_holds_sentences_out(kind, spans, caplog):
    caplog.set_level("INFO", "tagger")
    model = MAKERS[kind]().fit(*sample(40, spans), unlabeled=[[], *sample(99, seed=2)[0]])
    assert "Iteration 1" in caplog.text
    assert model.score(*sample(50, spans, seed=1)) > 0.4


def test_baum_welch_needs_text_and_something_to_judge_by():
    with pytest.raises(InputError, match="empty"):
        HMM().fit(*sample(40), unlabeled=[[]])
    with pytest.raises(InputError, match="20 labelled sentences"):
        HMM().fit(*sample(5), unlabeled=PROBES)


@pytest.mark.parametrize(("types", "settings"), [(2, {}), (13, {}), (3, {"smoothing": "add-k"})])
def test_the_cells_left_out_lie_on_no_path(types, settings):
    random = np.random.default_rng(types)
    names = [[(f"N{kind}{random.integers(4)}", f"{mark}-T{kind}") for mark in "BII"] for kind in range(types)] * 9
    rows = [
        [pair for i in random.integers(len(names), size=3) for pair in [*names[i][: random.integers(4)], ("of", "O")]]
        for _ in range(300)
    ]
    words, tags = ([[pair[side] for pair in row] for row in rows] for side in (0, 1))
    scorer = HMM(**settings).fit(words, tags).trained.scorer
    probes = Sentences.of([random.permutation([*row, "New"]).tolist() for row in words[:60]] + words[:20])
    states, scores = zip(*map(scorer.candidates, probes.tokens.to_list()), strict=True)
    whole = Lattice(probes.offsets, offsets_of(list(map(len, states))), np.concatenate(states), np.concatenate(scores))
    trimmed = scorer.lattice(probes)
    assert len(trimmed.states) < len(whole.states)
    found, expected = (Posterior(lattice, scorer.transitions) for lattice in (trimmed, whole))
    assert found.log_partition == pytest.approx(expected.log_partition, abs=1e-9)
    assert np.count_nonzero(found.node_marginals) == np.count_nonzero(expected.node_marginals)


@pytest.mark.parametrize("most_words", [3, 1000])
@pytest.mark.parametrize("threads", ["1", "2"])
def test_unknown_words_score_the_same_when_kept_from_batch_to_batch(monkeypatch, most_words, threads):
    model, random = HMM().fit(*sample(60)), np.random.default_rng(0)
    words = [word + ending for tokens in sample(9)[0] for word in tokens for ending in ("", "s", "ING")]
    sentences = [random.choice(words, length).tolist() for length in [*random.integers(9, size=200), 90, 3]]
    expected = model.decode(sentences)
    monkeypatch.setenv("TAGGER_THREADS", threads)
    monkeypatch.setattr("tagger.models.hmm.candidates._MAX_MEMO_WORDS", most_words)
    model.trained.scorer.batch_tokens = 20
    found = model.decode(sentences)
    assert found.tags == expected.tags
    assert found.log_scores.tolist() == expected.log_scores.tolist()


def test_online_tagging_makes_room_for_a_long_lag():
    model = trained("hmm")
    tokens = [word for tokens in sample(60, seed=5)[0] for word in tokens]
    assert pushed(model.online(lag=10**9), tokens) == model.predict([tokens])[0]


def pushed(online, tokens):
    return [tag for token in tokens for tag in online.push(token).decided] + online.finish()


@hmms
def test_filtered_probabilities_are_those_of_the_prefix_alone(model):
    online = model.online()
    for tokens in PROBES:
        for length, token in enumerate(tokens, 1):
            truth = Enumerated(model, tokens[:length], ended=False)
            assert online.push(token).probabilities == pytest.approx(truth.marginals[-1], abs=1e-4)
        online.finish()


@hmms
def test_a_long_lag_is_viterbi(model):
    online, sentences = model.online(lag=20), PROBES + sample(15, seed=3)[0]
    assert [pushed(online, tokens) for tokens in sentences] == model.predict(sentences)


@hmms
@pytest.mark.parametrize("lag", [0, 1, 3])
def test_decisions_are_valid_and_come_after_the_lag(ner, lag):
    words = [word for tokens in sample(30, seed=4)[0] + PROBES for word in tokens]
    online, tokens = ner.online(lag), np.random.default_rng(lag).permutation(words).tolist()
    decided = [online.push(token).decided for token in tokens]
    assert list(map(len, decided)) == [0] * lag + [1] * (len(tokens) - lag)
    tags = [tag for some in decided for tag in some] + online.finish()
    assert len(tags) == len(tokens)
    assert is_valid(tags)


def test_online_memory_is_bounded():
    online, sizes = trained("hmm").online(lag=2), []
    for _ in range(100):
        for token in PROBES[0]:
            online.push(token)
        sizes.append(len(pickle.dumps({name: part for name, part in vars(online).items() if name != "_scorer"})))
    assert sizes[-1] == sizes[2]


@pytest.mark.parametrize(
    "settings", [{"smoothing": "none"}, {"k": 0}, {"order": 3}, {"order": 2, "smoothing": "add-k"}, {"own_words": -1}]
)
def test_bad_settings_are_an_error(settings):
    with pytest.raises(InputError):
        HMM(**settings).fit(*sample(3))
