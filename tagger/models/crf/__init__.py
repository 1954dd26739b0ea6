"""This package implements the linear-chain conditional random field: its features, weights and training."""
