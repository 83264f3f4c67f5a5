#version 430
// Pooling over a small window: one invocation for each result. WINDOW is a macro so that the loops
// unroll, and all of a window's loads are in flight together.
#include "pool.glsl"

#ifndef WINDOW
#define WINDOW uvec2(2, 2)
#endif
layout(local_size_x = 256) in;
layout(std430) restrict readonly buffer Pixels { SOURCE pixels[]; };
layout(std430) restrict writeonly buffer Result { T result[]; };
uniform uvec2 size, result_size, stride;  // x first.

void main() {
    uint i = gl_GlobalInvocationID.x, row = i / result_size.x, image = row / result_size.y;
    uvec2 corner = uvec2(i - row * result_size.x, row - image * result_size.y) * stride;
    uint first = (image * size.y + corner.y) * size.x + corner.x;

    T total = IDENTITY;
    for (uint y = 0u; y < WINDOW.y; y++) {
        for (uint x = 0u; x < WINDOW.x; x++) {
            total = combine(total, T(pixels[first + y * size.x + x]));
        }
    }
    result[i] = finished(total);
}
