import pytest
from support.md import WAYS


@pytest.fixture(params=WAYS)
def way(request):
    """The keywords for each method and backend in turn."""
    return WAYS[request.param]
