"""What GLSL's built-in variables and functions are, as far as the checks need to know."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import reduce

from . import types
from .types import UNKNOWN, Type, vector

ATOMIC = re.compile(r"atomic(Add|Min|Max|And|Or|Xor|Exchange|CompSwap)")
#: The positions of the `out` parameters.
OUTPUTS: dict[str, tuple[int, ...]] = {"modf": (1,), "frexp": (1,), "uaddCarry": (2,)}
OUTPUTS |= {"usubBorrow": (2,), "umulExtended": (2, 3), "imulExtended": (2, 3)}
BUFFER_FENCES = frozenset({"memoryBarrier", "groupMemoryBarrier", "memoryBarrierBuffer"})
IMAGE_FENCES = frozenset({"memoryBarrier", "groupMemoryBarrier", "memoryBarrierImage"})
FENCES = BUFFER_FENCES | IMAGE_FENCES | {"memoryBarrierShared", "memoryBarrierAtomicCounter"}


def _table(**patterns: str) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), result) for result, pattern in patterns.items()]


_VARIABLES = _table(
    uvec3=r"gl_(NumWorkGroups|WorkGroup(ID|Size)|(Local|Global)InvocationID)",
    uint=r"gl_(LocalInvocationIndex|NumSubgroups|Sub[gG]roup(Size|ID|Invocation)\w*)",
    uvec4=r"gl_Subgroup\w\wMask",
    uint64_t=r"gl_SubGroup\w\wMaskARB",
    ivec3=r"gl_MaxComputeWorkGroup(Count|Size)",
    int=r"gl_M(ax|in)\w+",
)
# Each result is a type's name, or a rule of `result_type`.
_FUNCTIONS = _table(
    void=r"barrier|(group)?[mM]emoryBarrier\w*|subgroup\w*Barrier\w*|imageStore|[ui]mulExtended",
    real=r"radians|degrees|a?(sin|cos|tan)h?|pow|exp2?|log2?|(inverse)?sqrt|floor|trunc|ceil"
    r"|round(Even)?|fract|mod|(smooth)?step|fma|cross|normalize|faceforward|reflect|refract"
    r"|matrixCompMult|inverse|modf",
    real_scalar=r"length|distance|dot|determinant",
    widest=r"abs|sign|min|max|clamp",
    first=r"frexp|ldexp|not|uaddCarry|usubBorrow|bitfield\w+|read(First)?InvocationARB"
    r"|atomic(Add|Min|Max|And|Or|Xor|Exchange|CompSwap)"
    r"|subgroup(Broadcast|Shuffle|Quad)\w*"
    r"|subgroup(Inclusive|Exclusive|Clustered)?(Add|Mul|Min|Max|And|Or|Xor)",
    each_bool=r"isnan|isinf|(less|greater)Than(Equal)?|equal|notEqual",
    each_int=r"floatBitsToInt|bitCount|find[LM]SB",
    each_uint=r"floatBitsToUint",
    each_float=r"u?intBitsToFloat",
    each_int64_t=r"doubleBitsToInt64",
    each_uint64_t=r"doubleBitsToUint64",
    each_double=r"u?int64BitsToDouble",
    bool=r"any|all|(anyInvocation|allInvocations(Equal)?)(ARB)?"
    r"|subgroup(Elect|All|Any|AllEqual|InverseBallot|BallotBitExtract)",
    uint=r"pack([US]norm|Half)\w+|atomicCounter\w*|subgroupBallot\w*(BitCount|Find[LM]SB)",
    int=r"textureQueryLevels|(texture|image)Samples",
    vec2=r"unpack([US]norm|Half)2x16",
    vec4=r"unpack[US]norm4x8",
    uvec2=r"unpack(Double|Uint)2x32|clock2x32ARB",
    ivec2=r"unpackInt2x32",
    uvec4=r"subgroupBallot",
    double=r"packDouble2x32",
    int64_t=r"packInt2x32",
    uint64_t=r"packUint2x32|ballotARB|clockARB",
    extent=r"(image|texture)Size",
    texel=r"imageLoad|texelFetch(Offset)?|texture(Gather\w*|(Proj)?(Lod|Grad)?(Offset)?)",
    channel=r"imageAtomic\w+",
    special=r"mix|transpose|outerProduct",
)
_rules: dict[str, str] = {}


def variable_type(name: str) -> Type:
    found = next((result for pattern, result in _VARIABLES if pattern.fullmatch(name)), "")
    return types.built_in(found) or UNKNOWN


def _rule(name: str) -> str:
    if name not in _rules:
        found = next((rule for pattern, rule in _FUNCTIONS if pattern.fullmatch(name)), None)
        if found is None:
            return ""
        _rules[name] = found
    return _rules[name]


def is_known(name: str) -> bool:
    return bool(_rule(name))


def is_pure(name: str) -> bool:
    """Whether a call surely changes nothing."""
    return _rule(name) not in ("", "void") and name not in OUTPUTS and "tomic" not in name


def axes(image: Type) -> int:
    """The components of `imageSize` or `textureSize`."""
    match = types.OPAQUE.fullmatch(image.name)
    if not match:
        return 0
    return {"1D": 1, "Buffer": 1, "3D": 3}.get(match[3], 2) + ("Array" in match[4])


def _channel(image: Type) -> str:
    match = types.OPAQUE.fullmatch(image.name)
    scalars = {"": "float", "i": "int", "u": "uint", "i64": "int64_t", "u64": "uint64_t"}
    return scalars[match[1]] if match else ""


def _real(arguments: Sequence[Type]) -> Type:
    widest = reduce(types.common, arguments)
    return widest if widest.scalar in types.FLOATS else types.with_scalar(widest, "float")


def result_type(name: str, arguments: Sequence[Type]) -> Type:
    rule = _rule(name)
    if fixed := types.built_in(rule):
        return fixed
    if not (rule and arguments):
        return UNKNOWN
    first = arguments[0]
    match name if rule == "special" else rule:
        case "real":
            return _real(arguments)
        case "real_scalar":
            return vector(_real(arguments).scalar)
        case "widest":
            return reduce(types.common, arguments)
        case "first":
            return first
        case "extent":
            return vector("int", axes(first)) if axes(first) else UNKNOWN
        case "texel":
            is_depth = "Shadow" in first.name and "Gather" not in name
            return vector(_channel(first), 1 if is_depth else 4)
        case "channel":
            return vector(_channel(first))
        case "mix":
            selects = arguments[-1].scalar == "bool"
            return reduce(types.common, arguments[:2]) if selects else _real(arguments)
        case "transpose" if first.kind == "matrix":
            return types.matrix(first.scalar, types.rows(first), first.length)
        case "outerProduct" if first.kind == arguments[-1].kind == "vector":
            return types.matrix(_real(arguments).scalar, arguments[-1].length, first.length)
    return types.with_scalar(first, rule[5:]) if rule.startswith("each_") else UNKNOWN
