#version 430
// Pooling along the middle axis of an (outer, extent, inner) array. A large window is two of these
// passes, across and then down, which costs width + height loads in place of width * height.
// With TOGETHER a whole group shares each window, which keeps the loops short for any window.
#include "group.glsl"
#include "pool.glsl"

#ifndef TOGETHER
#define TOGETHER 0
#endif
layout(std430) restrict readonly buffer Pixels { SOURCE pixels[]; };
layout(std430) restrict writeonly buffer Result { T result[]; };
uniform uint extent, result_extent, inner, window, stride;
uniform uint first_result, results;

const uint SHARERS = TOGETHER == 1 ? GROUP : 1u;
const uint BATCH = 64u * SHARERS;  // Summing in batches keeps rounding errors small.

void main() {
    uint i = first_result + gl_GlobalInvocationID.x / SHARERS;
    if (i >= results) return;
    uint line = i / inner, outer = line / result_extent;
    uint first = (outer * extent + (line - outer * result_extent) * stride) * inner + i % inner;

    T total = IDENTITY;
    for (uint start = gl_GlobalInvocationID.x % SHARERS; start < window; start += BATCH) {
        T batch = IDENTITY;
        for (uint k = start; k < min(start + BATCH, window); k += SHARERS) {
            batch = combine(batch, T(pixels[first + k * inner]));
        }
        total = combine(total, batch);
    }
#if TOGETHER
    total = group_total(total);
    if (gl_LocalInvocationIndex != 0u) return;
#endif
    result[i] = finished(total);
}
