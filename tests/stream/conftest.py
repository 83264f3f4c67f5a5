from functools import partial

import pytest

import glcompute as glc


@pytest.fixture(params=["fragment", "compute"])
def stream_kernel(request):
    """StreamKernel, on each backend in turn."""
    return partial(glc.StreamKernel, backend=request.param)
