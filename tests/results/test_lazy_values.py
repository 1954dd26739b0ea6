import copy
import pickle

import tagger


def test_an_entity_takes_its_value_along_and_nothing_of_the_others():
    text = "Mira Novak paid $5 million. " + "Siemens hired Novak. " * 500
    amount = next(entity for entity in tagger.load("en-ner").tag(text).entities if entity.label == "MONEY")
    pickled = pickle.dumps(amount)
    assert len(pickled) < 300 and b"Novak" not in pickled
    for other in pickle.loads(pickled), copy.deepcopy(amount):
        assert (other, other.value, other.currency) == (amount, 5_000_000, amount.currency)
