// An array of `count` elements, read four at a time: one 16-byte load is cheaper than four small
// ones. Both blocks are the same memory. `values` is for the few elements past the last whole quad.
#pragma once
#include "combine.glsl"

layout(std430) restrict readonly buffer Quads { T4 quads[]; };
layout(std430) restrict readonly buffer Values { T values[]; };
uniform uint count;

// Like quads[q], with IDENTITY in place of whatever lies past the end.
T4 padded_quad(uint q) {
    uint i = 4u * q;
    T4 quad = T4(IDENTITY);
    if (i + 4u <= count) {
        quad = quads[q];
    } else if (i < count) {
        quad.x = values[i];
        if (i + 1u < count) quad.y = values[i + 1u];
        if (i + 2u < count) quad.z = values[i + 2u];
    }
    return quad;
}
