import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagger.data.matrices import in_panels, multiply, multiply_sparse
from tagger.features.vectors.compression import principal_axes
from tagger.runtime.elementary import exponentials, logarithms


@given(st.integers(0, 70), st.sampled_from([0, 1, 7, 300]), st.integers(1, 70), st.booleans())
def test_a_product_is_summed_in_order(rows, depth, columns, transposed):
    random = np.random.default_rng(0)
    left, right = random.random((rows, depth), np.float32), random.random((depth, columns), np.float32)
    expected = np.zeros((rows, columns), np.float32)
    for i in range(depth):
        expected += left[:, i, None] * right[i]
    assert np.array_equal(multiply(np.asfortranarray(left) if transposed else left, right), expected)


@given(st.integers(0, 140), st.sampled_from([32, 64, 96, 160]), st.integers(1, 10), st.sampled_from([0, 0.2, 1]))
def test_skipping_zeros_changes_no_bit(rows, depth, panels, share):
    random = np.random.default_rng(0)
    left = in_panels(random.normal(size=(rows, depth)) * (random.random((rows, depth)) < share))
    right = in_panels(random.normal(size=(depth, 32 * panels)))
    assert multiply_sparse(left, right).tobytes() == multiply(left, right).tobytes()


def test_principal_axes_keep_the_directions_that_vary_most():
    sample = (np.random.default_rng(0).normal(size=(2000, 4)) * [1, 4, 0, 3]).astype(np.float32)
    assert principal_axes(sample, 2) * 5 == pytest.approx(np.eye(4)[:, [1, 3]], abs=0.1)
    assert principal_axes(sample, 4).shape == (4, 3)


def test_exponentials_and_logarithms():
    values = np.linspace(-80, 80, 1001)
    assert exponentials(values) == pytest.approx(np.exp(values), rel=1e-14)
    assert logarithms(np.exp(values)) == pytest.approx(values, abs=1e-5)
    assert exponentials([-np.inf]).tolist() == [0]
    assert logarithms([0]).tolist() == [-np.inf]


@pytest.mark.parametrize(("left", "right"), [((4, 64), (48, 32)), ((4, 48), (48, 32)), ((4, 32), (32, 48))])
def test_a_sparse_product_refuses_shapes_that_it_would_overrun(left, right):
    with pytest.raises(ValueError, match="matrices"):
        multiply_sparse(np.ones(left, np.float32), np.ones(right, np.float32))
