"""A swizzle with a variable index, which Mesa reads from the wrong component."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import kernel
from support.glsl import failure, storing, value

import glcompute as glc

STORAGES = {
    "shared": ("shared ivec4 v;", ""),
    "buffer": ("", "\n#define v held\n"),
    "local": ("", "ivec4 v;"),
}
swizzles = st.lists(st.integers(0, 3), min_size=2, max_size=4, unique=True)


@settings(max_examples=25)
@given(st.sampled_from(list(STORAGES)), st.permutations(range(4)), swizzles, st.booleans())
def test_reads_and_writes_reach_the_named_component(storage, outer, inner, is_chained):
    chain = [outer, inner] if is_chained else [inner]
    swizzle = "".join("." + "".join("xyzw"[c] for c in letters) for letters in chain)
    declaration, local = STORAGES[storage]
    run = kernel(
        f"{declaration} uniform int k; buffer B {{ ivec4 held, result; }};",
        f"{local} v = ivec4(1, 2, 3, 4); v{swizzle}[k] *= 10; result = v + v{swizzle}[k];",
    )
    for k, component in enumerate(inner):
        expected = np.arange(1, 5)
        component = outer[component] if is_chained else component
        expected[component] *= 10
        result = run(1, k=k, held=glc.Out(), result=glc.Out())["result"]
        assert result.tolist() == (expected + expected[component]).tolist()


@pytest.mark.parametrize(
    ("declarations", "expression"),
    [
        ("struct S { int yx[2]; }; S s = S(int[](7, 8));", "s.yx[y[0]]"),
        ("int f(int k) { struct S { int yx[2]; } s = S(int[](7, 8)); return s.yx[k]; }", "f(y[0])"),
        ("ivec2 yx = ivec2(0, 7);", "yx.yx[yx.yx[y[0] + 1]]"),
        ("int seven = 7;", "seven.xx[y[0]]"),
    ],
)
def test_what_only_looks_like_one(declarations, expression):
    assert value(f"{declarations}\n{storing(expression)}") == 7


def test_a_literal_index_is_still_checked():
    assert failure(storing("ivec4(1).wy[2]")).line == 3
