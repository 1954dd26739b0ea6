import json

import pytest

import tagger
from tagger.data.spans import Spans


@pytest.fixture
def read(tmp_path):
    """Read text, bytes or JSON records as a file: `read("Ivo B-PER")`."""

    def read(content, name="corpus.txt", **options):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tagger.read(tmp_path / name, **options)

    return read


@pytest.fixture
def entities():
    """A corpus's spans, each as "Mira Okafor/PER"."""

    def entities(corpus):
        spans = Spans.of(corpus.tags)
        tokens = corpus.sentences.tokens.to_list()
        runs = zip(spans.starts, spans.ends, spans.type_ids, strict=True)
        return [f"{' '.join(tokens[start:end])}/{spans.types[kind]}" for start, end, kind in runs]

    return entities
