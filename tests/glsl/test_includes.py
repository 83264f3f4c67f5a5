import pytest
from support.glsl import HEAD, failure, storing, value, write

import glcompute as glc

ONE = "int one() { return 1; }\n"


def test_nested_includes_are_found_beside_their_includer(tmp_path):
    files = {
        "main.comp": '#include "lib/a.glsl"\n' + storing("a()"),
        "lib/a.glsl": '#include "deep/b.glsl"\nint a() { return 10 * b(); }',
        "lib/deep/b.glsl": '#include "../c.glsl"\nint b() { return C; }',
        "lib/c.glsl": "#define C 7",
        "c.glsl": "#define C 8",
    }
    assert value(write(tmp_path, files)) == 70


@pytest.mark.parametrize(("name", "expected"), [('"n.h"', 1), ("<n.h>", 2)])
def test_quotes_look_beside_first_and_angles_in_include_dirs(tmp_path, name, expected):
    files = {"a/main.comp": f"#include {name}\n" + storing("N"), "a/n.h": "#define N 1"}
    main = write(tmp_path, files | {"b/n.h": "#define N 2", "c/n.h": "#define N 3"})
    assert value(main, include_dirs=[tmp_path / "b", tmp_path / "c"]) == expected


@pytest.mark.parametrize(
    "lines",
    [
        '#extension GL_GOOGLE_include_directive : require\n#include "my lib/one-1.glsl"',
        '#extension GL_ARB_shading_language_include : require\n#include "/my lib/one-1.glsl"',
        "  #  include <my lib/one-1.glsl> // comment",
        '#include "my lib\\one-1.glsl"',
        '#define HEADER "my lib/one-1.glsl"\n#include HEADER',
    ],
)
def test_spellings(tmp_path, lines):
    files = {"main.comp": f"{lines}\n{storing('one()')}", "my lib/one-1.glsl": ONE}
    assert value(write(tmp_path, files)) == 1


def test_text_includes_from_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"one.glsl": ONE}).parent)
    assert value('#include "one.glsl"\n' + storing("one()")) == 1


def test_godot_resource_paths(tmp_path):
    main = '#[compute]\n#version 450\n#include "res://lib/one.glsl"\n' + storing("one()")
    files = {"a/b/main.glsl": main, "lib/one.glsl": ONE, "project.godot": ""}
    assert value(write(tmp_path, files)) == 1


@pytest.mark.parametrize("guard", ["#pragma once\n{}", "#ifndef {name}\n#define {name}\n{}#endif"])
def test_guarded_files_may_repeat_and_include_each_other(tmp_path, guard):
    files = {
        "main.comp": '#include "a.h"\n#include "./b.h"\n#include "x/../a.h"\n' + storing("a + b"),
        "a.h": guard.format('#include "b.h"\nconst int a = 1;\n', name="A"),
        "b.h": guard.format('#include "a.h"\nconst int b = 2;\n', name="B"),
        "x/unused": "",
    }
    assert value(write(tmp_path, files)) == 3


def test_an_unguarded_file_is_read_each_time(tmp_path):
    body = 'void main() { y[0] = 0\n#include "t.h"\n#undef N\n#define N 20\n#include "t.h"\n; }'
    assert value(write(tmp_path, {"m.comp": f"#define N 1\n{HEAD}{body}", "t.h": "+ N"})) == 21


@pytest.mark.parametrize(
    "form",
    [
        "// {}",
        "/*\n{}\n*/",
        "#if 0\n{}\n#endif",
        "#ifdef NO\n{}\n#endif",
        "#if 1\n#else\n{}\n#endif",
    ],
)
def test_an_include_that_is_switched_off_is_not_read(form):
    assert value(form.format('#include "absent.glsl"') + "\n" + storing("4")) == 4


def test_a_cycle_is_spelled_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"m": '#include "a"', "a": '#include "b"', "b": '\n#include "a"'})
    with pytest.raises(glc.CompileError) as caught:
        glc.Kernel.from_file("m")
    assert str(caught.value) == (
        "b:2:10: error: these files include each other in a cycle: a -> b -> a\n"
        '    2 | #include "a"\n'
        "      |          ^~~\n"
        "hint: add #pragma once or an include guard, or remove one #include"
    )


def test_a_missing_file_names_where_it_was_sought(tmp_path):
    main = write(tmp_path, {"m.comp": "\n#include <noise.glsl>"})
    error = failure(main, include_dirs=tmp_path / "lib")
    assert error.line == 2
    assert f"<noise.glsl>; looked in '{tmp_path / 'lib'}', '{tmp_path}'" in str(error)
    write(tmp_path, {"noise1.glsl": ""})
    assert f"did you mean '{tmp_path / 'noise1.glsl'}'?" in str(failure(main))


def test_an_edited_include_is_read_again(tmp_path):
    main = write(tmp_path, {"m.comp": '#include "n.h"\n' + storing("N")})
    for number in (1, 2):
        write(tmp_path, {"n.h": f"#define N {number}".encode("utf-16")})
        assert value(main) == number


def test_linked_files_share_declarations_and_keep_their_macros(tmp_path):
    shared = "struct Pair { int a, b; };\nuniform int scale = 10;\n"
    files = {
        "main.comp": f"#version 430\n#define N 1\n{shared}int sum(Pair);\n"
        + "int base() { return 5; }\n"
        + storing("sum(Pair(N, 2))"),
        "sum.glsl": f"#version 450\n#define N 100\n{shared}int base(); int twice(int);\n"
        "int sum(Pair p) { return N + scale * (p.a + p.b) + twice(base()); }",
        "twice.glsl": "layout(std430, binding = 3) buffer Y { int y[]; };\n"
        "int twice(int x) { return FACTOR * x + y[0]; }",
    }
    link = [tmp_path / "sum.glsl", tmp_path / "twice.glsl"]
    assert value(write(tmp_path, files), link=link, defines={"FACTOR": 2}) == 140


def test_a_function_without_a_body_suggests_link():
    error = failure("int helper(int x);\n" + storing("helper(1)"))
    assert "helper" in str(error)
    assert "link=[...]" in str(error)


def test_an_error_in_a_linked_file_has_its_name_and_line(tmp_path):
    helper = write(tmp_path, {"helper.glsl": "#version 430\n\nint f() { return absent; }"})
    error = failure("int f();\n" + storing("f()"), link=[helper])
    assert (error.file, error.line) == (str(helper), 3)
