"""A fixed kernel trusts its callers to keep to one set of types. Under test, every call is checked."""

import numpy as np

from tagger.runtime import jit


def _leaves(value):
    return [leaf for item in value for leaf in _leaves(item)] if isinstance(value, tuple) else [value]


def _checked(function, fixed_kernel=jit.fixed_kernel):
    compiled, kinds_by_widths = fixed_kernel(function), {}

    def call(*arguments):
        leaves = list(map(np.asarray, _leaves(arguments)))
        widths = tuple(leaf.itemsize for leaf in leaves if leaf.ndim)
        kinds = [(leaf.dtype.kind, leaf.ndim, leaf.flags.c_contiguous) for leaf in leaves]
        assert kinds_by_widths.setdefault(widths, kinds) == kinds, function.__name__
        return compiled(*arguments)

    return call


def check_fixed_kernels():
    """Before any of them is defined."""
    jit.fixed_kernel = _checked
