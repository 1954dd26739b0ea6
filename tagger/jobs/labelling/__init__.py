"""This package has a person label sentences, one at a time, while a model learns from the answers."""
