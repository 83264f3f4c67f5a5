// The element type T, and how two elements combine. Choose with the macros TYPE and OPERATION.
#pragma once

#define FLOAT 0
#define INT 1
#define UINT 2
#ifndef TYPE
#define TYPE FLOAT
#endif

#define SUM 0
#define MIN 1
#define MAX 2
#ifndef OPERATION
#define OPERATION SUM
#endif

#if TYPE == FLOAT
#define T float
#define T4 vec4
#define LOWEST uintBitsToFloat(0xff800000u)
#define HIGHEST uintBitsToFloat(0x7f800000u)
#define TO_BITS floatBitsToUint
#define FROM_BITS uintBitsToFloat
#elif TYPE == INT
#define T int
#define T4 ivec4
#define LOWEST int(0x80000000u)
#define HIGHEST 0x7fffffff
#define TO_BITS uint
#define FROM_BITS int
#else
#define T uint
#define T4 uvec4
#define LOWEST 0u
#define HIGHEST 0xffffffffu
#define TO_BITS uint
#define FROM_BITS uint
#endif

#if OPERATION == SUM
#define IDENTITY T(0)
#elif OPERATION == MIN
#define IDENTITY HIGHEST
#define PICK min
#else
#define IDENTITY LOWEST
#define PICK max
#endif

// Not `precise`: NVIDIA's compiler spreads that to array indices, and spills the arrays to memory.
T combine(T a, T b) {
#if OPERATION == SUM
    return a + b;
#elif TYPE == FLOAT
    // min() and max() may drop a NaN, and isnan() may be compiled to false. The bits do not lie.
    uint larger = max(floatBitsToUint(a) & 0x7fffffffu, floatBitsToUint(b) & 0x7fffffffu);
    return mix(PICK(a, b), uintBitsToFloat(larger), larger > 0x7f800000u);
#else
    return PICK(a, b);
#endif
}

T combine(T4 quad) { return combine(combine(quad.x, quad.y), combine(quad.z, quad.w)); }
