"""This package implements a small convolutional network over word embeddings, whose scores join the CRF's."""
