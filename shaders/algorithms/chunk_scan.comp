#version 430
// The last step of a scan with no cooperation: each invocation runs through a chunk of its own.
// chunk_totals.comp and an exclusive scan of those totals have given it the sum to start from.
#include "prefixes.glsl"

#ifndef QUADS
#define QUADS 128u  // In a chunk.
#endif
layout(local_size_x = 64) in;
layout(std430) readonly buffer Starts { T starts[]; };  // The first chunk needs none.

void main() {
    uint chunk = gl_GlobalInvocationID.x;
    uint q = chunk * QUADS, end = q + QUADS;
    // Kept apart, so that small elements are not rounded away against a large start one by one.
    T start = T(0), within = T(0);
    if (chunk > 0u) start = starts[chunk];
    for (; q < min(end, wide_quads); q++) {
        T4 quad = quads[q];
        result_quads[q] = start + prefixes(quad, within);
        within += combine(quad);
    }
    for (; q < end && 4u * q < count; q++) {
        T4 quad = padded_quad(q);
        store_clipped(q, start + prefixes(quad, within));
        within += combine(quad);
    }
}
