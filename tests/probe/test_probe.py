import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glcompute as glc
from glcompute._probe import check

GRID = glc.NDRange((6, 6), (3, 2), offset=(5, 1))


@st.composite
def ranges(draw):
    axes = draw(st.integers(1, 3))

    def each(values):
        return draw(st.tuples(*[values] * axes))

    offsets = st.sampled_from([0, 0, 1, 7, 2**31 - 2])
    return glc.NDRange(each(st.integers(0, 11)), each(st.integers(1, 5)), each(offsets))


@given(ranges())
def test_the_driver_agrees_with_the_formulas_and_with_locate(grid):
    result = glc.probe(grid)
    assert (result.ok, result.invocations, result.problems) == (True, grid.invocations, [])
    spans = [range(o, o + n) for o, n in zip(grid.offset, grid.global_size, strict=True)]
    for record, zyx in zip(result.records, itertools.product(*spans[::-1]), strict=True):
        at = grid.locate(zyx[::-1])
        assert all(np.array_equal(record[name], value) for name, value in at._asdict().items())


def test_textbook_values_come_from_the_driver():
    record = glc.probe(glc.NDRange.from_groups((2, 3, 1), (3, 2, 1))).records[3 * 6 + 3]
    assert [record[name].tolist() for name in record.dtype.names] == [
        [3, 3, 0], [1, 1, 0], [0, 1, 0], 3, [3, 2, 1], [2, 3, 1],
    ]  # fmt: skip
    result = glc.probe(glc.NDRange((12, 16), (4, 4)))
    record = result.records[5 * 12 + 6]
    assert (result.invocations, record["groups"].tolist()) == (192, [3, 4, 1])
    assert (record["group_id"].tolist(), record["local_id"].tolist()) == ([1, 1, 0], [2, 1, 0])


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize(("surplus", "offset"), [(0, 0), (1, 9)])
def test_split_ranges(axis, surplus, offset):
    def along(value, others):
        return tuple(value if n == axis else others for n in range(3))

    result = glc.probe(glc.NDRange(along(2 * 65_540 - surplus, 1), along(2, 1), along(offset, 0)))
    assert result.ok
    assert result.records["group_id"][-1].tolist() == list(along(65_539, 0))


@pytest.fixture(scope="module")
def records():
    return glc.probe(GRID).records


def verdict(records):
    result = check.verify(GRID, records, len(records), "")
    return result.ok, [(problem.kind, problem.global_id) for problem in result.problems]


@pytest.mark.parametrize("field", check.RECORD.names[1:])
def test_a_wrong_record_is_caught(records, field):
    broken = records.copy()
    broken[field][7] += 1
    assert verdict(broken) == (False, [("wrong", (6, 2, 0))])


def test_a_missing_record_is_caught(records):
    assert verdict(np.delete(records, 7)) == (False, [("missing", (6, 2, 0))])


def test_a_doubled_record_is_caught_even_when_the_count_is_right(records):
    assert verdict(np.append(records, records[7])) == (False, [("doubled", (6, 2, 0))])
    swapped = records.copy()
    swapped[0] = swapped[7]
    assert verdict(swapped) == (False, [("missing", (5, 1, 0)), ("doubled", (6, 2, 0))])


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [
        ("= gl_GlobalInvocationID;", "= gl_GlobalInvocationID.yxz;", {"wrong", "missing"}),
        ("uint slot =", "if (gl_LocalInvocationIndex == 1u) return; uint slot =", {"missing"}),
        (
            "void main() {",
            "void once(); void main() { once(); once(); } void once() {",
            {"doubled"},
        ),
    ],
)
def test_a_faulty_dispatch_is_caught(monkeypatch, tmp_path, old, new, kinds):
    (tmp_path / "probe.comp").write_text(
        (check.SHADERS / "probe.comp").read_text().replace(old, new)
    )
    monkeypatch.setattr(check, "SHADERS", tmp_path)
    result = glc.probe(GRID)
    assert (bool(result), {problem.kind for problem in result.problems}) == (False, kinds)


def test_a_range_too_large_to_record_is_refused():
    with pytest.raises(glc.ArgumentError, match="room to record 8,000,000"):
        glc.probe(glc.NDRange((10**5, 10**5), 8))
