import pytest

import glcompute as glc


def test_textbook_case_in_groups():
    grid = glc.NDRange.from_groups((2, 3, 1), local_size=(3, 2, 1))
    assert grid.global_size == (6, 6, 1)
    assert grid.locate((3, 3, 0)) == ((3, 3, 0), (1, 1, 0), (0, 1, 0), 3)
    assert grid == glc.NDRange((6, 6), (3, 2))


def test_textbook_case_in_invocations():
    grid = glc.NDRange((12, 16), local_size=(4, 4))
    assert (grid.invocations, grid.groups, grid.local_size) == (192, (3, 4, 1), (4, 4, 1))
    at = grid.locate((6, 5))
    assert (at.group_id, at.local_id, at.local_index) == ((1, 1, 0), (2, 1, 0), 6)


def test_the_global_id_includes_the_offset_and_the_group_id_does_not():
    at = glc.NDRange((8, 8), (4, 4), offset=(10, 20)).locate((15, 20))
    assert (at.group_id, at.local_id) == ((1, 0, 0), (1, 0, 0))


def test_a_shape_is_y_first():
    assert glc.NDRange.from_shape((480, 640)).global_size == (640, 480, 1)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: glc.NDRange((1, 2, 3, 4)), "1, 2 or 3 numbers"),
        (lambda: glc.NDRange("12"), "whole numbers"),
        (lambda: glc.NDRange(8, local_size=0), "at least 1"),
        (lambda: glc.NDRange(8, offset=-1), "at least 0"),
        (lambda: glc.NDRange(8, 4).locate(8), r"runs from \(0, 0, 0\) to \(7, 0, 0\)"),
        (lambda: glc.NDRange(8).locate(0), "no local size"),
        (lambda: glc.NDRange.from_groups(2).invocations, "no local size"),
    ],
)
def test_mistakes(action, message):
    with pytest.raises(glc.ArgumentError, match=message):
        action()
