"""Tokens, tags and predictions as flat arrays: the types that every other part passes around."""
