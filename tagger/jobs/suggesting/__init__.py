"""This package does active learning: it chooses the sentences of a pool that are most worth labelling."""
