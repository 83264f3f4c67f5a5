import pytest
from support.algorithms import PATHS, device_on


@pytest.fixture(params=PATHS)
def path(request):
    return request.param


@pytest.fixture
def on(path):
    """The device for each code path."""
    return device_on(path)
