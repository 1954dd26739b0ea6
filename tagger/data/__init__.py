"""This package holds tokens, tags and predictions as flat arrays, which every other part passes around."""
