import pytest


@pytest.fixture(scope="session")
def ner_path(ner, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "ner.model"
    ner.save(path)
    return path


@pytest.fixture(scope="session")
def text(root):
    return (root / "corpora/news.txt").read_text(encoding="utf-8")
