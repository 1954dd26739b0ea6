import numpy as np

from tagger.models.batching import plan_batches


def test_a_batch_starts_with_a_document_unless_that_is_far_behind():
    offsets = np.arange(0, 3001, 10)
    documents = np.repeat([0, 1, 2], [95, 25, 180])
    assert plan_batches(offsets, None, None, 1000) == [slice(0, 100), slice(100, 200), slice(200, 300)]
    assert plan_batches(offsets, documents, None, 1000) == [slice(0, 95), slice(95, 200), slice(200, 300)]
    assert plan_batches(offsets, documents, slice(10, 210), 1000) == [slice(10, 95), slice(95, 210)]
