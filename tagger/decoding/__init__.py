"""Decoding turns any model's scores into tags, entities and confidences."""
