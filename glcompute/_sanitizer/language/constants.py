"""The values of constant expressions, which give arrays their lengths."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from . import types
from .syntax import Value
from .types import Type


def _divide(a: float, b: float) -> float:
    return int(a / b) if isinstance(a, int) and isinstance(b, int) else a / b


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": lambda a, b=0: a + b,
    "-": lambda a, b=None: -a if b is None else a - b,
    "*": operator.mul,
    "/": _divide,
    "%": operator.mod,
    "<<": lambda a, b: a << (b & 63),
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "~": operator.invert,
    "!": operator.not_,
    "&&": operator.and_,
    "||": operator.or_,
    "^^": operator.xor,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "min": min,
    "max": max,
    "abs": abs,
    "clamp": lambda x, low, high: min(max(x, low), high),
    "findMSB": lambda x: max(x, ~x).bit_length() - 1,
    "findLSB": lambda x: (x & -x).bit_length() - 1,
    "bitCount": lambda x: (x % 2**32).bit_count(),
    "floor": math.floor,
    "ceil": math.ceil,
    "sqrt": math.sqrt,
    "pow": math.pow,
    "log2": math.log2,
    "exp2": math.exp2,
}


def literal(text: str) -> tuple[Type, Value | None]:
    lower = text.lower()
    if lower in ("true", "false"):
        return types.BOOL, int(lower == "true")
    try:
        if not lower.startswith("0x") and any(mark in lower for mark in ".ef"):
            scalar = {"lf": "double", "hf": "float16_t"}.get(lower[-2:], "float")
            return types.vector(scalar), float(lower.rstrip("lhf"))
        digits = lower.rstrip("ul")
        kind = types.vector("u" * ("u" in lower) + ("int64_t" if "l" in lower else "int"))
        return kind, converted(
            int(digits, 16 if "x" in digits else 8 if text[0] == "0" else 10), kind
        )
    except ValueError:
        return types.UNKNOWN, None


def converted(value: Value | None, to: Type) -> Value | None:
    """`value` as the given type holds it. Only floats may be rounded otherwise by a driver."""
    if value is None or to.kind in ("array", "struct"):
        return value
    if to.kind == "vector" and to.element:
        given = value if isinstance(value, tuple) else (value,) * (to.length or 0)
        return joined([converted(part, to.element) for part in given[: to.length]])
    if isinstance(value, tuple):
        return converted(value[0], to) if value else None
    if not math.isfinite(value):
        return None
    if to.name in ("int", "uint"):
        lowest = -(2**31) if to.name == "int" else 0
        return (int(value) - lowest) % 2**32 + lowest
    return (
        float(value) if to.name in types.FLOATS else int(bool(value)) if to.name == "bool" else None
    )


def joined(parts: Sequence[Value | None]) -> Value | None:
    known = tuple(part for part in parts if part is not None)
    return known if len(known) == len(parts) else None


def constructed(kind: Type, arguments: Sequence[Value | None]) -> Value | None:
    if kind.kind in ("array", "struct"):
        parts = zip(arguments, kind.parts(), strict=False)
        return joined([converted(value, part) for value, (_, part) in parts])
    flat = [x for value in arguments for x in (value if isinstance(value, tuple) else (value,))]
    return converted(flat[0] if len(flat) == 1 else joined(flat), kind)


def applied(operation: str, operands: Sequence[Any], result: Type) -> Value | None:
    """The value of an operator or a built-in function, where it is one of the plain ones."""
    if None in operands or operation not in _OPERATIONS:
        return None
    try:
        if result.kind == "vector":
            columns = [x if isinstance(x, tuple) else (x,) * (result.length or 0) for x in operands]
            return converted(tuple(map(_OPERATIONS[operation], *columns)), result)
        return converted(_OPERATIONS[operation](*operands), result)
    except (ArithmeticError, TypeError, ValueError):
        return None
