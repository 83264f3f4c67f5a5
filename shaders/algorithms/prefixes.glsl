// A scan's result, written four at a time. As in input.glsl, both blocks are the same memory.
#pragma once
#include "input.glsl"

layout(std430) writeonly buffer ResultQuads { T4 result_quads[]; };
layout(std430) writeonly buffer Result { T result[]; };
uniform bool exclusive;

// The running sums of a quad, when the elements in front of it add up to `before`.
T4 prefixes(T4 quad, T before) {
    T two = combine(quad.x, quad.y), three = combine(two, quad.z);
    T4 within = exclusive ? T4(0, quad.x, two, three) : T4(quad.x, two, three, combine(quad));
    return before + within;
}

// Like result_quads[q] = quad, without whatever lies past the end.
void store_clipped(uint q, T4 quad) {
    uint i = 4u * q;
    if (i + 4u <= count) {
        result_quads[q] = quad;
    } else if (i < count) {
        result[i] = quad.x;
        if (i + 1u < count) result[i + 1u] = quad.y;
        if (i + 2u < count) result[i + 2u] = quad.z;
    }
}
