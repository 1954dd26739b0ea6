"""This package implements a supervised hidden Markov model for tagging.

Its tags are split into subtags, which are the states of a `StateSpace`. Emissions depend on the subtag. Each subtag has
one plain state, and the commonest words also have lexicalised states: a subtag of that word alone, with its own
transitions.
"""
