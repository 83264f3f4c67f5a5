"""At each limit a shader still gives the right value; one step past it, it is refused."""

import pytest
from support.glsl import HEAD, failure, storing, value, write

import glcompute as glc
from glcompute._glsl import limits


def main_with(body, before=""):
    return f"{HEAD}{before}\nvoid main() {{ int x = y[0] + 1; {body} y[0] = x; }}"


def numbered(form, count):
    return "".join(form.format(i, i + 1) for i in range(count))


def calls(count, step):
    functions = numbered(f"int f{{1}}(int a) {{{{ return {step}; }}}}\n", count)
    return main_with(f"x = f{count}(x);", "int f0(int a) { return a; }" + functions)


def structs(count, members):
    types = "struct S0 { int a; };" + numbered(f"struct S{{1}} {{{{ S{{0}} {members}; }}}};", count)
    return main_with(f"S{count} s; s{'.a' * (count + 1)} = x; x = s{'.a' * (count + 1)};", types)


# The largest count that is allowed, and a shader that stores 1.
AT_THE_LIMIT = {
    "brackets": (limits.NESTING - 1, lambda n: main_with(f"x = {'abs(' * n}x{')' * n};")),
    "braces": (limits.NESTING - 1, lambda n: main_with("{" * n + "x = 1;" + "}" * n)),
    "#if brackets": (
        limits.NESTING - 1,
        lambda n: f"#if {'(' * n}1{')' * n}\n{storing('1')}#endif",
    ),
    "macro calls": (
        limits.NESTING + 1,
        lambda n: "#define F(a) a\n" + storing("F(" * n + "1" + ")" * n),
    ),
    "operators": (limits.CHAINED_OPERATORS - 1, lambda n: main_with("x = x" + " | x" * n + ";")),
    "swizzles": (limits.CHAINED_OPERATORS - 1, lambda n: main_with("x = x" + ".x" * n + ";")),
    "word": (limits.WORD_LENGTH, lambda n: main_with(f"int {'a' * n} = 1; x = {'a' * n};")),
    "calls": (limits.NESTING - 2, lambda n: calls(n, "f{0}(a)")),
    "loops": (limits.LOOP_DEPTH, lambda n: main_with("do { " * n + "} while (false); " * n)),
    "cases": (
        limits.EXITS,
        lambda n: main_with(
            "", f"void f(int x) {{ switch (x) {{ {numbered('case {}:', n)} x++; }} }}"
        ),
    ),
    "structs": (limits.TYPE_DEPTH - 1, lambda n: structs(n, "a")),
    "dimensions": (limits.TYPE_DEPTH, lambda n: main_with(f"int a{'[1]' * n};")),
    "elements": (limits.ELEMENTS, lambda n: main_with(f"int a[{n}];")),
}


@pytest.mark.parametrize("kind", AT_THE_LIMIT)
def test_both_sides_of_a_limit(kind):
    count, shader = AT_THE_LIMIT[kind]
    assert value(shader(count)) == 1
    assert "past the limit of" in str(failure(shader(count + 1)))


FAR_PAST = {
    "bytes": lambda: " " * (limits.SOURCE_BYTES + 1),
    "doubling macros": lambda: numbered("#define M{1} M{0} M{0}\n", 60) + "M60",
    "doubling arguments": lambda: "#define D(a) a a\n" + "D(" * 60 + "1" + ")" * 60,
    "doubling a word": lambda: (
        "#define C(a) a##a\n#define D(a) C(a)\n" + "D(" * 60 + "x" + ")" * 60
    ),
    "a long word many times": lambda: f"#define W {'w' * 100_000}\n" + "W " * 1000,
    "unary operators": lambda: f"#if {'!' * 5000}1\n#endif",
    "operators in many brackets": lambda: storing("(" * 100 + "1" + ("+1" * 100 + ")") * 100),
    "table": lambda: main_with("", f"const int t[] = {{ {'1, ' * limits.LIST_ITEMS} 1 }};"),
    "doubling calls": lambda: calls(40, "f{0}(f{0}(a))"),
    "doubling structs": lambda: structs(17, "a, b"),
    "loops through calls": lambda: calls(20, "0; for (;;) f{0}(a)"),
    "returns": lambda: main_with("if (x == 0) return;" * 1000),
    "uniform array": lambda: main_with("", "const int n = 1 << 30; uniform float u[n];"),
    "block array": lambda: main_with("", "buffer Q { int a; } q[100000];"),
    "sampler array": lambda: main_with("", "uniform sampler2D s[100000];"),
    "struct array": lambda: main_with("", "struct S { int a; }; buffer Q { S s[100000000]; };"),
}


@pytest.mark.parametrize("kind", FAR_PAST)
def test_short_texts_that_would_swamp_a_compiler(kind):
    assert "past the limit of" in str(failure(FAR_PAST[kind]()))


def test_too_many_tokens(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "TOKENS", 1000)
    assert "limit of 1,000 tokens" in str(failure(";" * 1001))
    repeated = write(tmp_path, {"m.comp": '#include "a"\n' * 11, "a": ";" * 100})
    assert "limit of 1,000 tokens" in str(failure(repeated))


def test_bytes_count_over_all_files(tmp_path):
    half = "/*" + " " * (limits.SOURCE_BYTES // 2) + "*/"
    main = write(tmp_path, {"m.comp": f'#include "a"\n{half}', "a": half})
    assert "limit of 4 MiB" in str(failure(main))


def test_a_long_plain_array_in_a_buffer_is_no_burden():
    assert value("layout(std430) buffer Q { float q[1 << 23]; };\n" + storing("1")) == 1


def test_overloads_that_build_on_each_other_are_not_counted_as_doubling():
    types = [f"{kind}vec{n}" for kind in ("", "i", "u", "d") for n in "234"]
    overloads = "".join(
        f"float f({t} v) {{ return {' + '.join(['f(float(v.x))'] * 4)}; }}" for t in types
    )
    assert value(f"float f(float v) {{ return v; }} {overloads}\n{storing('f(vec4(1))')}") == 4


def test_the_deepest_of_everything_at_once_fits_pythons_stack(tmp_path):
    depth, n = limits.INCLUDE_DEPTH, limits.NESTING - 1
    files = {f"{i}.h": f'#include "{i + 1}.h"' for i in range(depth)}
    deepest = f"#define F(a) a\n#if {'F((' * n}1{'))' * n}\n{storing('1')}#endif"
    main = write(tmp_path, files | {f"{depth}.h": deepest})
    assert value(main) == 1
    assert "nested past the limit" in str(failure(f'#include "{main.as_posix()}"'))


def test_includes_that_double(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "INCLUDES", 500)
    files = {f"{i}.h": f'#include "{i + 1}.h"\n' * 2 for i in range(40)}
    assert "limit of 500 #include" in str(failure(write(tmp_path, files | {"40.h": ""})))


def test_a_chain_too_long_for_the_drivers_parser_is_an_error_or_works():
    try:
        assert value(main_with("if (x > 0) " * 3000 + "x = 2;")) == 2
    except glc.CompileError as error:
        assert "nested too deeply" in str(error) or "past the limit" in str(error)
