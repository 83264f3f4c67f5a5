import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays

import glcompute as glc

dtypes = (
    arrays.floating_dtypes(sizes=(16, 32, 64)) | arrays.integer_dtypes() | arrays.boolean_dtypes()
)


@given(arrays.arrays(dtypes, arrays.array_shapes(min_dims=0, min_side=0)))
def test_round_trip(host):
    resident = glc.to_device(host.T)
    assert (resident.shape, resident.nbytes) == (host.T.shape, host.nbytes)
    np.testing.assert_array_equal(resident.copy().numpy(), host.T)
    resident.clear()
    assert not resident.numpy().any()


def test_a_dtype_with_a_shape_adds_axes():
    assert glc.zeros(5, np.dtype(("f4", 4))).shape == (5, 4)


def test_reshape_shares_memory():
    flat = glc.zeros(6, "i4")
    flat.reshape(-1, 2).write([[1, 2], [3, 4], [5, 6]])
    out = np.zeros(12, "i4")
    flat.numpy(out[::2])
    assert out[::2].tolist() == [1, 2, 3, 4, 5, 6]


def test_structs_convert_by_field_name():
    host = np.array([(1, 2.5)], [("a", "i8"), ("b", "f8")])
    assert glc.to_device(host, [("b", "f4"), ("a", "u4")]).numpy().tolist() == [(2.5, 1)]


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: glc.zeros(-1), "at least 0"),
        (lambda: glc.zeros(2, "vec4"), "not a NumPy dtype"),
        (lambda: glc.zeros(2**31, "f4"), "limit of 4 GiB"),
        (lambda: glc.to_device(["a"]), "real numbers"),
        (lambda: glc.to_device([None]), "real numbers"),
        (lambda: glc.to_device([0.5], "i4"), "whole numbers"),
        (lambda: glc.zeros(2).write([1, 2, 3]), r"shape \(3,\)"),
        (lambda: glc.zeros(2).numpy(np.zeros(2)), "float32 array of shape"),
        (lambda: glc.zeros(2).reshape(3), "Cannot reshape"),
        (lambda: pickle.dumps(glc.zeros(2)), "cannot be pickled"),
    ],
)
def test_mistakes(action, message):
    with pytest.raises(glc.Error, match=message):
        action()
