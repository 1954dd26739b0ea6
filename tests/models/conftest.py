import pytest

from tests.models.support import MAKERS, trained


@pytest.fixture(params=MAKERS)
def kind(request):
    return request.param


@pytest.fixture(params=[True, False], ids=["spans", "pos"])
def spans(request):
    return request.param


@pytest.fixture
def model(kind, spans):
    return trained(kind, spans)


@pytest.fixture
def ner(kind):
    return trained(kind, True)
