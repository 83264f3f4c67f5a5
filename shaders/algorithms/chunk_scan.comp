#version 430
// The last step of a scan with no cooperation: each invocation runs through a chunk of its own.
// chunk_totals.comp and an exclusive scan of those totals have given it the sum to start from.
#include "prefixes.glsl"

#ifndef QUADS
#define QUADS 64u  // In a chunk.
#endif
layout(local_size_x = 64) in;
layout(std430) readonly buffer Starts { T starts[]; };  // The first chunk needs none.

void main() {
    uint chunk = gl_GlobalInvocationID.x;
    uint end = min((chunk + 1u) * QUADS, count / 4u);
    // Kept apart, so that small elements are not rounded away against a large start one by one.
    T start = T(0), within = T(0);
    if (chunk > 0u) start = starts[chunk];
    for (uint q = chunk * QUADS; q < end; q++) {
        T4 quad = quads[q];
        result_quads[q] = start + prefixes(quad, within);
        within = combine(within, combine(quad));
    }
    if (end < (chunk + 1u) * QUADS) store_clipped(end, start + prefixes(padded_quad(end), within));
}
