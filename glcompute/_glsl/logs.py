"""From a driver's log to errors that point at the user's own text."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .._model.errors import CompileError, Diagnostic, did_you_mean
from .code import Code
from .tokens import Token

_MOST_SHOWN = 5
_FORMS = [
    re.compile(form)
    for form in (
        r"\d+:(?P<line>\d+)\(\d+\): (?:preprocessor )?error: (?P<text>.*)",  # Mesa
        r"\d+\((?P<line>\d+)\) ?: (?:fatal )?error \w+: (?P<text>.*)",  # NVIDIA
        r"ERROR: \d+:(?P<line>\d+): (?P<text>.*)",  # AMD, Intel, Apple
        r"(?i)(?:\(0\) : )?(?:fatal )?error(?: C\d+)?: (?P<text>.*)(?P<line>)",  # linkers
    )
]
_QUOTED = re.compile(r"""[`'"]([A-Za-z_]\w*)[`'"(]""")
_UNDECLARED = re.compile(r"undeclared|undefined variable|no function with name")
_NO_BODY = re.compile(r"unresolved reference|not defined|no definition|has no statements")
_EXTENSION_NAMES = {
    r"subgroup[A-Z]\w*|gl_(Num)?Subgroup\w+": "GL_KHR_shader_subgroup_basic and its relatives",
    r"u?int64_t|[iu]64vec\d": "GL_ARB_gpu_shader_int64",
    r"float16_t|f16vec\d|u?int(8|16)_t": "GL_NV_gpu_shader5 or GL_AMD_gpu_shader_half_float",
}


def _nearest(name: str, tokens: Sequence[Token], at: Token | None) -> Token | None:
    """Where `name` is written on the same line as `at`; without an `at`, anywhere."""
    matches = [
        token
        for token in tokens
        if token.text == name and token.file and (at is None or token[2:4] == at[2:4])
    ]
    return min(matches, key=lambda token: abs(token.column - at.column) if at else 0, default=None)


def _hint(message: str, name: str, code: Code) -> str:
    for pattern, extension in _EXTENSION_NAMES.items():
        if re.fullmatch(pattern, name) and not code.lacking:
            return f"'{name}' needs a driver with {extension}, and an #extension line"
    if _NO_BODY.search(message):
        return "if its body is in another file, add that file with link=[...] or --link"
    if not (name and _UNDECLARED.search(message)):
        return ""
    if name.isupper():
        return f"if the host program defines it, pass defines={{'{name}': ...}} or -D {name}=..."
    built_ins = ["gl_GlobalInvocationID", "gl_LocalInvocationID", "gl_WorkGroupID"]
    others = [other for other in (*code.names, *built_ins) if other != name and "glc_" not in other]
    return did_you_mean(name, others[:2000]).strip()


def _diagnostic(message: str, at: Token | None, code: Code) -> Diagnostic:
    names = _QUOTED.findall(message)
    if names and (at is None or at.file):
        at = _nearest(names[0], code.tokens, at) or at
    hint = _hint(message, names[0] if names else at.text if at else "", code)
    if at is None or at.file is None:
        return Diagnostic(message, code.name, hint=hint)
    if "syntax error" in message:
        index = next((i for i, token in enumerate(code.tokens) if token is at), 0)
        before = code.tokens[max(index - 1, 0)]
        if before.file is at.file and before.line < at.line and before.text not in ";{},":
            hint = hint or f"is a ';' missing at the end of line {before.line}?"
    return at.diagnostic(message, hint)


def compile_error(log: str, code: Code, origins: Sequence[Token | None]) -> CompileError:
    """`origins` has the token that each line of the compiled text starts with."""
    found: dict[object, Diagnostic] = {}
    for entry in log.splitlines():
        match = next(filter(None, (form.match(entry.strip()) for form in _FORMS)), None)
        if match and len(found) < _MOST_SHOWN:
            line = min(int(match["line"] or 0), len(origins))
            at = origins[line - 1] if line else None
            # Further errors on one line nearly always follow from the first.
            key = at[2:4] if at else entry
            if key not in found:
                found[key] = _diagnostic(match["text"].strip(), at, code)
    diagnostics = list(found.values())
    if not diagnostics:
        diagnostics = [
            Diagnostic(log.strip() or "the driver refused it without a reason", code.name)
        ]
    for name in code.lacking:
        diagnostics.append(Diagnostic(f"the driver lacks the extension {name}", code.name))
    return CompileError(*diagnostics)
