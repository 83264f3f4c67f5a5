import codecs

import pytest
from support.glsl import HEAD, failure, storing, value, write

TEXT = f"""#version 430
// COMMENT
#define TWICE(x) \\
    (2 * (x))
{HEAD}void main() {{
    y[0] = TWICE(NUMBER);
}}
"""

SAVED_AS = {
    "utf-8": ("größe", str.encode),
    "bom": ("größe", lambda text: text.encode("utf-8-sig")),
    "two boms": ("größe", lambda text: codecs.BOM_UTF8 + text.encode("utf-8-sig")),
    "crlf": ("", lambda text: text.replace("\n", "\r\n").encode()),
    "doubled cr": ("", lambda text: text.replace("\n", "\r\r\n").encode()),
    "cr": ("", lambda text: text.replace("\n", "\r").encode()),
    "utf-16": ("größe", lambda text: text.replace("\n", "\r\n").encode("utf-16")),
    "utf-16-be": ("größe", lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be")),
    "utf-16-le, no bom": ("größe", lambda text: text.encode("utf-16-le")),
    "utf-16-be, no bom": ("größe", lambda text: text.encode("utf-16-be")),
    "utf-32": ("größe", lambda text: text.encode("utf-32")),
    "cp1252": ("größe €… ", lambda text: text.encode("cp1252")),
    "cp1251": ("размер", lambda text: text.encode("cp1251")),
    "gbk": ("工作组", lambda text: text.encode("gbk")),
    # The last byte of each of these two is that of a backslash.
    "shift-jis": ("性能", lambda text: text.encode("shift_jis")),
    "big5": ("成功", lambda text: text.encode("big5")),
    "no-break spaces": ("", lambda text: text.replace(" ", "\xa0").encode()),
    "no-break spaces, latin-1": ("", lambda text: text.replace(" ", "\xa0").encode("latin-1")),
    "wide and hidden spaces": ("", lambda text: text.replace(" ", "\u3000\u200b").encode()),
    "no final newline": ("", lambda text: text.rstrip().encode()),
    "final nul": ("", lambda text: text.encode() + b"\0"),
    "final ctrl-z": ("", lambda text: text.encode() + b"\x1a"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_same_result_and_same_line(tmp_path, form):
    comment, encode = SAVED_AS[form]
    text = TEXT.replace("COMMENT", comment)
    good, bad = (encode(text.replace("NUMBER", n)) for n in ("21", "missing"))
    assert value(write(tmp_path, {"good.comp": good})) == 42
    error = failure(write(tmp_path, {"bad.comp": bad}))
    assert (error.file, error.line) == (str(tmp_path / "bad.comp"), 8)


def test_text_with_a_bom_and_crlf():
    assert value("\ufeff#version 430\r\n" + storing("7").replace("\n", "\r\n")) == 7


@pytest.mark.parametrize("name", ["a.comp", "a.glsl", "a.cs", "a.txt", "a", "größe 1.comp.in"])
def test_any_file_name(tmp_path, name):
    assert value(write(tmp_path, {name: storing("3")})) == 3


@pytest.mark.parametrize(
    ("comment", "line"),
    [("// C:\\shaders\\\n", 4), ("//  /\\\n// /  \\\n", 5), ("y[0] = 1; // one \\\n", 4)],
)
def test_a_comment_that_swallows_code_is_an_error(comment, line):
    error = failure(f"{HEAD}void main() {{\n{comment}y[0] = 2;\n}}")
    assert error.line == line
    assert "ends in a backslash" in str(error)


def test_a_comment_that_swallows_part_of_a_macro_is_an_error():
    assert failure("#define N 1 // one \\\n + 2\n" + storing("N")).line == 1


@pytest.mark.parametrize(
    "comment",
    ["//  /\\\n// /__\\\n\n", "// #define OLD \\\n   1 + 2\n", "#if 0\n// a\\\nb\n#endif\n"],
)
def test_a_backslash_that_hides_no_code_is_fine(comment):
    assert value(comment + storing("5")) == 5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x03\x02\x23\x07\0\0\1\0", "compiled SPIR-V"),
        (b"", "has no main()"),
        (storing("2 \u2212 1").encode(), "U+2212 (minus sign)"),
        (b"#define A 1 \\ \n + 2\nint a = A;", "very last character"),
        (b"[numthreads(8, 1, 1)] void CSMain() {}", "looks like HLSL"),
        (b"@compute @workgroup_size(64) fn main() {}", "looks like WGSL"),
        (b"void main() { gl_Position = vec4(0); }", "vertex shader"),
        (b"void mainImage(out vec4 c, vec2 p) {}", "Shadertoy"),
    ],
)
def test_what_is_no_compute_shader_is_named(tmp_path, content, message):
    assert message in str(failure(write(tmp_path, {"a.comp": content})))


def test_unreadable_paths(tmp_path):
    for path in (tmp_path / "absent.comp", tmp_path):
        assert f"Cannot read the shader {path}" in str(failure(path))
