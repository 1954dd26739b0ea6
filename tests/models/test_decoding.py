"""Everything that a model can be asked, against the enumeration of tag sequences."""

from itertools import product

import numpy as np
import pytest

from tagger.runtime.errors import InputError
from tests.models.support import NAMES, PROBES, WORDS, Enumerated, entities, is_valid, sample, trained


def close(expected):
    return pytest.approx(expected, abs=1e-4)


def jumbled(count):
    random = np.random.default_rng(0)
    words = [word for words in (NAMES | WORDS).values() for word in words] + ["Zed", "zorb", "7", ""]
    return [random.choice(words, random.integers(9)).tolist() for _ in range(count)]


def test_viterbi_marginals_and_log_scores(model):
    results = model.predict(PROBES), model.predict_marginals(PROBES), model.log_scores(PROBES)
    for tokens, tags, marginals, log_score in zip(PROBES, *results, strict=True):
        truth = Enumerated(model, tokens)
        assert truth.is_best(tags)
        assert marginals == close(truth.marginals)
        assert log_score == close(truth.log_score)


def test_the_marginal_decoder_maximises_summed_marginals(model):
    sentences = PROBES + [tokens[:4] for tokens in jumbled(20)]
    for tokens, tags in zip(sentences, model.predict(sentences, "marginal"), strict=True):
        truth = Enumerated(model, tokens)
        gains = {other: truth.marginals[truth.nodes(other)].sum() for other in truth.sequences}
        assert gains[tuple(tags)] == close(max(gains.values()))


@pytest.mark.parametrize("decoder", ["viterbi", "marginal"])
def test_probabilities_are_exact_posteriors(model, decoder):
    prediction, expected = model.decode(PROBES, decoder=decoder), []
    for tokens, tags in zip(PROBES, prediction.tags, strict=True):
        truth = Enumerated(model, tokens)
        if model.finds_spans:
            expected += [truth.entities[entity] for entity in sorted(entities(tags))]
        else:
            expected += truth.marginals[truth.nodes(tags)].tolist()
    assert len(expected) > 3
    assert prediction.probabilities == close(expected)


@pytest.mark.parametrize("n", [1, 7, 1000])
def test_n_best(model, n):
    for tokens, ranked in zip(PROBES, model.predict_n_best(PROBES, n), strict=True):
        truth = Enumerated(model, tokens).sequences
        probabilities = [probability for _, probability in ranked]
        assert len({tuple(tags) for tags, _ in ranked}) == len(ranked)
        assert probabilities == pytest.approx(list(truth.values())[:n], rel=1e-3)
        assert probabilities == pytest.approx([truth[tuple(tags)] for tags, _ in ranked], rel=1e-3)


@pytest.mark.parametrize("least", [0, 0.02, 0.3, 0.5, 0.9, 1])
def test_min_confidence_takes_the_best_disjoint_spans(ner, least):
    for tokens, tags in zip(PROBES, ner.predict(PROBES, min_confidence=least), strict=True):
        posteriors = {entity: p for entity, p in Enumerated(ner, tokens).entities.items() if p >= 1e-6}
        gains = dict(zip(posteriors, ner.trained.calibration(np.array([*posteriors.values()])) - least, strict=True))
        choices = map(entities, filter(is_valid, product(ner.labels, repeat=len(tokens))))
        best = max(sum(gains.get(entity, -9) for entity in choice) for choice in choices)
        assert sum(gains[entity] for entity in entities(tags)) == close(best)


def test_constraints_condition_the_distribution(model):
    tokens, (first, *_, last) = PROBES[0], model.labels
    pins = [None, {0: [first, model.labels[1]], -2: last}]
    opened = np.array([0, 1, 2] if model.finds_spans else [0, 2])
    truth = Enumerated(model, tokens, opened, lambda tags: tags[0] in pins[1][0] and tags[2] == last)
    free, pinned = model.predict([tokens, tokens], constraints=pins)
    assert [free] == model.predict([tokens])
    assert truth.is_best(pinned)
    assert model.predict_marginals([tokens, tokens], constraints=pins)[1] == close(truth.marginals)
    ranked = model.predict_n_best([tokens, tokens], 3, constraints=pins)[1]
    assert [probability for _, probability in ranked] == close(list(truth.sequences.values())[:3])


@pytest.mark.parametrize("search", [{}, {"decoder": "marginal"}, {"beam": 0}, {"beam_width": 1}])
def test_any_tag_can_be_pinned_on_any_word(model, search):
    sentences = [["the", "the", "to", "the", "met"]] * len(model.labels)
    found = model.predict(sentences, constraints=[{3: label} for label in model.labels], **search)
    assert [tags[3] for tags in found] == model.labels
    assert all(map(is_valid, found))


def test_constraints_reach_their_sentence_in_any_batch(ner):
    sentences = [["the", "lake"]] * 20_000
    found = ner.predict(sentences, constraints=[None] * 19_999 + [{1: "I-PER"}])
    assert found[-2:] == [["O", "O"], ["B-PER", "I-PER"]]
    with pytest.raises(InputError, match="sentence 20000"):
        ner.predict(sentences, constraints=[None] * 19_999 + [{0: "I-PER"}])


@pytest.mark.parametrize(
    ("pins", "message"),
    [
        ([{0: "I-PER"}], "no valid tag sequence"),
        ([{0: "O", 1: "I-PER"}], "no valid tag sequence"),
        ([{0: "B-LOC", 1: "I-PER"}], "no valid tag sequence"),
        ([{1: "O", -1: "B-PER"}], "no valid tag sequence"),
        ([{0: []}], "no valid tag sequence"),
        ([{0: "B-FISH"}], "not one of the model's labels"),
        ([{0: 1}], "not one of the model's labels"),
        ([{0: None}], "not one of the model's labels"),
        ([{2: "O"}], "none at index 2"),
        ([["O", "O"]], "must be None or a dict"),
        ({0: "O"}, "for each sentence"),
        ([None, None], "for each sentence"),
    ],
)
def test_bad_constraints_are_an_error(ner, pins, message):
    with pytest.raises(InputError, match=message):
        ner.predict([["Mira", "met"]], constraints=pins)


@pytest.mark.parametrize("decoder", ["viterbi", "marginal"])
@pytest.mark.parametrize("beams", [{}, {"beam": 0}, {"beam": 2}, {"beam_width": 1}, {"beam_width": 2}])
def test_no_sequence_is_ever_invalid(ner, decoder, beams):
    sentences = jumbled(300)
    found = ner.decode(sentences, decoder=decoder, marginals=True, n_best=3, **beams)
    assert all(map(is_valid, [*found.tags, *found.alternatives.tags]))
    assert found.marginals.sum(axis=1) == close(1)
    assert np.isfinite(found.log_scores).all()
    assert ((found.probabilities >= 0) & (found.probabilities <= 1)).all()
    assert np.add.reduceat(found.alternatives.probabilities, found.alternatives.offsets[:-1]).max() < 1.001
    assert all(map(is_valid, ner.predict(sentences, min_confidence=0.1, **beams)))


def test_a_wide_beam_changes_nothing(model):
    sentences = jumbled(100)
    assert model.predict(sentences, beam=1000, beam_width=1000) == model.predict(sentences)


@pytest.mark.parametrize("kind", ["hmm", "crf"])
def test_a_million_tokens_in_one_sentence(kind):
    model, period = trained(kind), [word for tokens in sample(9, seed=5)[0] for word in tokens][:25]
    short, long = (model.decode([period * repeats], marginals=True) for repeats in (3, 40_000))
    assert np.isfinite(long.log_scores).all()
    assert long.tags.ids[-50:].tolist() == short.tags.ids[-50:].tolist()
    assert long.marginals[-50:] == close(short.marginals[-50:])


@pytest.mark.parametrize(
    "options",
    [
        {"decoder": "greedy"},
        {"min_confidence": 1.5},
        {"beam": -1},
        {"beam_width": 0},
        {"beam_width": 2.5},
        {"n_best": -1},
        {"n_best": 2.5},
        {"n_best": 1001},
    ],
)
def test_bad_options_are_an_error(options):
    with pytest.raises(InputError):
        trained("hmm").decode(PROBES, **options)


def test_a_minimum_confidence_leaves_no_choice_of_decoder():
    with pytest.raises(InputError, match="not both"):
        trained("hmm").decode(PROBES, decoder="marginal", min_confidence=0.5)
