"""GLSL's types, and the types that its operators give."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Literal

from ..._model.layout import Numeric

# Each scalar with its vectors' prefix, in the order of implicit conversion.
_PREFIXES = {"bool": "b", "int8_t": "i8", "uint8_t": "u8", "int16_t": "i16", "uint16_t": "u16"}
_PREFIXES |= {"int": "i", "uint": "u", "int64_t": "i64", "uint64_t": "u64"}
_PREFIXES |= {"float16_t": "f16", "float": "", "double": "d"}
_RANK = {scalar: rank for rank, scalar in enumerate(_PREFIXES)}
OPAQUE = re.compile(r"([iu]?|[iu]64)(image|sampler)(1D|2D|3D|Cube|Buffer)(\w*)")
FLOATS = ("float16_t", "float", "double")


@dataclass(frozen=True)
class Type:
    kind: Literal["scalar", "vector", "matrix", "array", "struct", "opaque", "unknown"]
    #: Empty for an array, a block and a struct without a name.
    name: str
    #: What indexing gives.
    element: Type | None = None
    #: None for an array whose length only the driver knows.
    length: int | None = None
    fields: dict[str, Type] = field(default_factory=dict, hash=False)

    @property
    def scalar(self) -> str:
        """The scalar that a scalar, vector or matrix is made of; else empty."""
        if self.kind in ("vector", "matrix") and self.element:
            return self.element.scalar
        return self.name if self.kind == "scalar" else ""

    @property
    def innermost(self) -> Type:
        """The type without its array dimensions."""
        return self.element.innermost if self.kind == "array" and self.element else self

    @property
    def is_image(self) -> bool:
        return self.innermost.kind == "opaque" and "image" in self.innermost.name

    @property
    def is_opaque(self) -> bool:
        inner = self.innermost
        return inner.kind == "opaque" or any(part.is_opaque for part in inner.fields.values())

    @property
    def spelling(self) -> str | None:
        """How a variable of this type is declared, if one can be."""
        dimensions, inner = "", self
        while inner.kind == "array" and inner.element:
            if inner.length is None:
                return None
            dimensions, inner = f"{dimensions}[{inner.length}]", inner.element
        return inner.name + dimensions if inner.name else None

    def parts(self) -> list[tuple[str, Type]]:
        """Each direct part, with the text that selects it."""
        if self.kind == "vector" and self.element:
            return [(f".{axis}", self.element) for axis in "xyzw"[: self.length]]
        if self.element:
            return [(f"[{index}]", self.element) for index in range(self.length or 0)]
        return [(f".{name}", part) for name, part in self.fields.items()]


UNKNOWN = Type("unknown", "")
VOID = Type("unknown", "void")


@cache
def vector(scalar: str, length: int | None = None) -> Type:
    """A vector, or a scalar for a length of None or 1."""
    if scalar not in _PREFIXES:
        return UNKNOWN
    if length in (None, 1):
        return Type("scalar", scalar)
    return Type("vector", f"{_PREFIXES[scalar]}vec{length}", vector(scalar), length)


def matrix(scalar: str, columns: int | None, rows: int | None) -> Type:
    name = f"{_PREFIXES.get(scalar, '')}mat{columns}x{rows}"
    return Type("matrix", name, vector(scalar, rows), columns)


def array(element: Type, length: int | None) -> Type:
    return Type("array", "", element, length)


BOOL, INT, UINT, FLOAT = (vector(name) for name in ("bool", "int", "uint", "float"))


@lru_cache(1024)
def built_in(name: str) -> Type | None:
    if numeric := Numeric.named(name):
        if numeric.columns == 1:
            return vector(numeric.scalar, numeric.rows)
        return matrix(numeric.scalar, numeric.columns, numeric.rows)
    if OPAQUE.fullmatch(name) or name == "atomic_uint":
        return Type("opaque", name)
    return VOID if name == "void" else None


def rows(of: Type) -> int | None:
    return of.element.length if of.element else None


def with_scalar(shape: Type, scalar: str) -> Type:
    if shape.kind == "matrix":
        return matrix(scalar, shape.length, rows(shape))
    return vector(scalar, shape.length) if shape.scalar else UNKNOWN


def common(left: Type, right: Type) -> Type:
    """The type of a component-wise operation, after implicit conversions."""
    if left is right or left == right:
        return left
    if not (left.scalar and right.scalar):
        return UNKNOWN
    scalar = max(left.scalar, right.scalar, key=_RANK.__getitem__)
    return with_scalar(right if left.kind == "scalar" else left, scalar)


def conversion_cost(given: Type, wanted: Type) -> int | None:
    """How good a match an argument is for a parameter: 0 is exact, None is impossible."""
    if given == wanted or given.innermost is UNKNOWN:
        return 0
    if given.kind == wanted.kind == "array" and None in (given.length, wanted.length):
        return 0
    if (
        given.scalar in ("", "bool")
        or not wanted.scalar
        or with_scalar(given, wanted.scalar) != wanted
    ):
        return None
    if _RANK[given.scalar] > _RANK[wanted.scalar]:
        return None
    return 2 if wanted.scalar == "double" and given.scalar != "float" else 1


def of_operator(operator: str, left: Type, right: Type) -> Type:
    if operator in ("==", "!=", "<", ">", "<=", ">=", "&&", "||", "^^"):
        return BOOL
    if operator in ("<<", ">>", ","):
        return right if operator == "," else left
    result = common(left, right)
    if operator == "*" and result.scalar:
        match left.kind, right.kind:
            case "matrix", "matrix":
                return matrix(result.scalar, right.length, rows(left))
            case "matrix", "vector":
                return vector(result.scalar, rows(left))
            case "vector", "matrix":
                return vector(result.scalar, right.length)
    return result
