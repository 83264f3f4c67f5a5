// A scan's result. The first `wide_quads` quads are written whole. The few elements after them are
// a block of their own, which starts at the last offset that the driver's alignment allows.
#pragma once
#include "input.glsl"

layout(std430) writeonly buffer ResultQuads { T4 result_quads[]; };
layout(std430) writeonly buffer ResultTail { T result_tail[]; };
uniform uint wide_quads;
uniform bool exclusive;

// The running sums of a quad, when the elements in front of it add up to `before`.
T4 prefixes(T4 quad, T before) {
    T two = combine(quad.x, quad.y), three = combine(two, quad.z);
    T4 within = exclusive ? T4(0, quad.x, two, three) : T4(quad.x, two, three, combine(quad));
    return before + within;
}

// Like result_quads[q] = quad, without whatever lies past the end.
void store_clipped(uint q, T4 quad) {
    if (q < wide_quads) {
        result_quads[q] = quad;
    } else if (4u * q < count) {
        uint i = 4u * (q - wide_quads), left = count - 4u * q;
        result_tail[i] = quad.x;
        if (left > 1u) result_tail[i + 1u] = quad.y;
        if (left > 2u) result_tail[i + 2u] = quad.z;
        if (left > 3u) result_tail[i + 3u] = quad.w;
    }
}
