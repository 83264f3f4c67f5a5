"""Every kind of VALUE reaches the shader as the numbers that were meant."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support.commands import command, document, outputs, refusal, shader

from glcompute._cli.assignments import parse_defines, parse_literal
from glcompute._model.errors import ArgumentError

pytestmark = pytest.mark.usefixtures("folder")

PARTICLES = """
struct P { vec3 position; float mass; uvec2 cell; };
layout(std430) buffer B { P p[]; };
"""


def seen(type, value, size=1, suffix="", *more):
    """What a shader sees in a buffer, copied by the shader to another."""
    blocks = "".join(
        f"layout(std430) {access} buffer {name.upper()} {{ {type} {name}{suffix}; }};"
        for access, name in (("readonly", "x"), ("", "y"))
    )
    file = shader(blocks, "y[i] = x[i];" if suffix else "y = x;")
    return outputs(file, "--size", size, f"x={value}", "y=zeros", *more)["y"]


@pytest.mark.parametrize(
    ("type", "text", "expected"),
    [
        ("float", "2", 2.0),
        ("float", "-1e-3", -0.001),
        ("float", ".5f", 0.5),
        ("float", "-inf", "-Infinity"),
        ("double", "0.1234567890123", 0.1234567890123),
        ("int", "-7", -7),
        ("int", "1e3", 1000),
        ("uint", "0xFFFFFFFF", 2**32 - 1),
        ("uint", "1_000u", 1000),
        ("bool", "True", True),
        ("vec3", "1,2.5,-3", [1, 2.5, -3]),
        ("vec2", "(1, 2)", [1, 2]),
        ("ivec3", "ivec3(4)", [4, 4, 4]),
        ("bvec2", "true,0", [True, False]),
        ("vec2", "ones", [1, 1]),
        ("mat2x3", "[[1,2],[3,4],[5,6]]", [[1, 2], [3, 4], [5, 6]]),
    ],
)
def test_single_values(type, text, expected):
    assert seen(type, text) == expected


def test_a_matrix_is_given_row_by_row():
    file = shader("uniform mat2 m; buffer Y { vec2 y; };", "y = m * vec2(1, 10);")
    assert outputs(file, "--size", 1, "m=[[1,2],[3,4]]", "y=zeros")["y"] == [21, 43]
    assert "2 rows of 2" in refusal("run", file, "--size", 1, "m=1,2,3,4", "y=zeros")


@pytest.mark.parametrize(
    ("type", "text", "expected"),
    [
        ("float", "5", [5]),
        ("float", "1,2,3", [1, 2, 3]),
        ("int", "[1 2 3]", [1, 2, 3]),
        ("vec3", "1,2,3,4,5,6", [[1, 2, 3], [4, 5, 6]]),
        ("vec2", "vec2(1,2),vec2(3)", [[1, 2], [3, 3]]),
        ("uint", "range", [0, 1, 2]),
        ("int", "range:5:-4:-3", [5, 2, -1]),
        ("float", "range:0:0.3:0.1", [0, 0.1, 0.2]),
        ("ivec2", "range:2", [[0, 1], [2, 3]]),
        ("bool", "ones:2", [True, True]),
    ],
)
def test_arrays(type, text, expected):
    assert seen(type, text, len(expected), "[]") == expected


def test_a_size_is_width_first_and_the_default_covers_the_range():
    file = shader("buffer X { int x[]; };", "x[at.y * 3 + at.x] = at.y;")
    assert outputs(file, "--size", "3,2", "x=zeros")["x"] == [[0, 0, 0], [1, 1, 1]]
    assert outputs(file, "--size", 1, "x=range:3x2")["x"] == [[0, 1, 2], [3, 4, 5]]
    assert outputs("saxpy.comp", "--size", 2, "--offset", 1, "a=1", "x=ones", "y=zeros") == {
        "y": [0, 1, 1]
    }


def test_random_values_are_seeded_and_within_bounds():
    first = seen("float", "random:-2:2", 500, "[]")
    assert first == seen("float", "random:500:-2:2", 500, "[]")
    assert first != seen("float", "random:-2:2", 500, "[]", "--seed", 1)
    assert -2 <= min(first) < -1.9 < 1.9 < max(first) < 2
    assert set(seen("uint", "random:3:6", 100, "[]")) == {3, 4, 5}
    both = outputs(shader("buffer B { float a[4], b[4]; };"), "--size", 1, "B=random")
    assert both["a"] != both["b"]


@pytest.mark.parametrize(
    ("type", "text", "message"),
    [
        ("int", "1.5", "whole numbers"),
        ("uint", "-1", "outside the range"),
        ("int", "9" * 30, "too large"),
        ("float", "1e39", "too large"),
        ("float", "1e999", "too large"),
        ("bool", "2", "a bool is"),
        ("float", "1,000", "leading zero"),
        ("float", "1,,2", "place empty"),
        ("float", "[[1,2],[3]]", "different lengths"),
        ("float", "[1,2", "brackets"),
        ("float", "[" * 99, "nested"),
        ("float", "zeroes:4", "Did you mean 'zeros'"),
        ("float", "random(4)", "random:N"),
        ("float", "zeros:-1", "SIZE is a whole number"),
        ("float", "zeros:99999999999999", "past this driver's limit"),
        ("float", "range:0:1e300", "past this driver's limit"),
        ("float", "range:0:1:0", "STEP is zero"),
        ("float", "random:1:0", "LOW must be less"),
        ("uint", "random:-1:1", "whole numbers from 0"),
        ("vec3", "1,2,3,4", "takes 3 numbers"),
        ("vec3", "[[1,2,3,4]]", "takes 3 numbers"),
        ("float", "gone.npy", "There is no file gone.npy"),
        ("float", "book.xlsx", ".xlsx files cannot be read"),
    ],
)
def test_values_that_do_not_fit(type, text, message):
    file = shader(f"buffer X {{ {type} x[]; }};")
    assert message in refusal("run", file, "--size", 1, f"x={text}")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a=1 x=ones", "needs a value for y (float[]). For example: y=zeros"),
        ("a=1 x=ones y=ones yy=1", "no argument 'yy'. Did you mean 'y'?"),
        ("a=1 a=2", "given twice"),
        ("a=1 x=ones y=ones Y=ones", "given twice"),
        ("a = 1", "not NAME=VALUE"),
        ("a=1,5 x=ones y=ones", "is one float"),
        ("a=1 x=1,2 y=ones", "has 2 elements"),
        ("a=1 x=ones y=ones x.filter=nearest", "is for samplers"),
    ],
)
def test_wrong_names(words, message):
    assert message in refusal("run", "saxpy.comp", "--size", 4, *words.split())


def test_npy_converts_by_value():
    np.save("x.npy", np.arange(8, dtype=">f8")[::2])
    np.save("y.npy", np.asfortranarray([[1, 2], [3, 4]]))
    assert outputs("saxpy.comp", "--size", 4, "a=.5", "x=x.npy", "y=y.npy")["y"] == [[1, 3], [5, 7]]
    assert np.load("y.npy").tolist() == [[1, 2], [3, 4]]


class Trap:
    def __reduce__(self):
        return open, ("unpickled", "w")


def test_npy_is_read_without_pickle(folder):
    np.save("x.npy", np.array([Trap()]))
    assert "Python objects" in refusal("run", "saxpy.comp", "--size", 1, "x=x.npy")
    assert not (folder / "unpickled").exists()


def test_a_damaged_npy_is_named(folder):
    np.save("x.npy", np.zeros(100))
    whole = (folder / "x.npy").read_bytes()
    for data in (
        b"",
        b"1,2,3",
        whole[:40],
        whole[:-8],
        whole.replace(b"(100,), }    ", b"(100000000,)}"),
    ):
        (folder / "x.npy").write_bytes(data)
        assert "x.npy is " in refusal("run", "saxpy.comp", "--size", 1, "x=x.npy")


def test_structs_whole_and_by_field():
    run = (shader(PARTICLES, "p[i].position *= p[i].mass;"), "--size", 2)
    expected = [
        {"position": [0, 2, 4], "mass": 2, "cell": [1, 1]},
        {"position": [9, 12, 15], "mass": 3, "cell": [1, 1]},
    ]
    np.save(
        "p.npy",
        np.array(
            [(2, 1, (0, 1, 2)), (3, 1, (3, 4, 5))],
            [("mass", "i8"), ("cell", "u1", 2), ("position", "f8", 3)],
        ),
    )
    for words in (
        ["p.position=range", "p.mass=2,3", "p.cell=ones"],
        ["p=ones", "p[1].mass=3", "p.mass=2,2", "p.position=range"],
        ["p=[[0,1,2,2,1,1],[3,4,5,3,1,1]]"],
        ["p=p.npy"],
    ):
        assert outputs(*run, *words)["p"] == expected
    assert "'cell.x' is left out" in refusal("run", *run, "p.position=range", "p.mass=2,3")
    assert "Its fields are 'position'" in refusal("run", *run, "p=zeros", "p.pos=1")
    assert "past the end" in refusal("run", *run, "p=zeros", "p[2].mass=1")


def test_rows_of_arrays_of_structs():
    run = (shader("struct Q { int a, b; }; buffer B { Q q[][2]; };"), "--size", 1)
    assert outputs(*run, "q=1,2,3,4")["q"] == [[{"a": 1, "b": 2}, {"a": 3, "b": 4}]]
    assert "takes 4 numbers" in refusal("run", *run, "q=1,2")


def test_blocks_arrays_of_blocks_and_counters():
    file = shader(
        """
        struct Light { vec2 at; float power; };
        uniform Light lights[2];
        uniform float bias = 100;
        layout(std140) uniform Params { float gain; int steps[2]; } params;
        layout(std430) buffer V { float v[]; } pair[2];
        layout(binding = 0) uniform atomic_uint hits;
        """,
        """
        pair[1].v[i] = pair[0].v[i] * params.gain + params.steps[1] + lights[1].power + bias;
        atomicCounterIncrement(hits);
        """,
    )
    words = "params=zeros Params.steps=0,7 params.gain=2 pair=range lights=zeros lights[1].power=.5"
    assert outputs(file, "--size", 2, *words.split(), "hits=5") == {
        "pair[0].v": [0, 1],
        "pair[1].v": [107.5, 109.5],
        "hits": 7,
    }
    assert "Did you mean 'params.gain'" in refusal("run", file, "--size", 2, "gain=2")
    assert "several members" in refusal("run", file, "--size", 2, "params=2")


def test_defines_includes_and_linked_files(folder):
    (folder / "lib").mkdir()
    (folder / "lib/k.glsl").write_text("const int K = SCALE * ON;")
    (folder / "twice.glsl").write_text("int twice(int v) { return 2 * v; }")
    file = shader("#include <k.glsl>\nbuffer Y { int y; };", "y = twice(K);")
    flags = ["-DSCALE=21", "-D", "ON", "-I", "lib", "--link", "twice.glsl"]
    assert outputs(file, "--size", 1, "y=0", *flags) == {"y": 42}
    with pytest.raises(ArgumentError, match="Keep one"):
        parse_defines(["A=1", "A=2"])


def test_an_empty_range_does_nothing():
    assert document("run", "saxpy.comp", "--size", 0, "a=1", "x=ones", "y=ones")["ok"]


NUMBERS = st.integers(-(2**64), 2**64) | st.floats(allow_nan=False) | st.booleans()


@given(st.recursive(NUMBERS, st.lists, max_leaves=8))
def test_what_python_prints_is_read_back(value):
    assert parse_literal(repr(value), "x") == value


WORDS = ["zeros", "ones", "range", "random", ":", "x", ",", "[", "]", "vec2(", ")", "-", ".", "0"]
WORDS += ["1", "2", "6", "0.5", "nan", "1e300", "9" * 25, "true", "\x1b", "é", ".csv"]


@settings(max_examples=150)
@given(
    st.sampled_from(
        ["p", "p.mass", "p[1]", "p[0].cell", "m", "n", "flags", "picture", "B", "m[0]"]
    ),
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=7).map("".join),
)
@example("flags", "[]")
@example("picture", "[]")
@example("n", "range:0:0")
@example("p", "zeros:0x2")
@example("p", "random:0:1e300")
@example("n", "random:0:" + "9" * 25)
def test_any_value_runs_or_is_refused(name, value):
    file = shader(
        f"{PARTICLES} uniform mat2 m; uniform int n; buffer F {{ bvec2 flags[]; }};"
        "layout(rgba8) uniform image2D picture;"
    )
    result = command("run", file, "--size", 2, f"{name}={value}")
    assert result.status in (0, 2)
    assert "\x1b" not in result.out + result.err
