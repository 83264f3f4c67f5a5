#version 430
// One step of a reduction with no cooperation at all: each invocation folds a chunk of its own.
// Repeated on its own result, it ends in one number. On a CPU, where barriers are dear and a core
// likes to read straight ahead, this is faster than reduce.comp.
#include "input.glsl"

#ifndef QUADS
#define QUADS 128u  // In a chunk.
#endif
layout(local_size_x = 64) in;
layout(std430) writeonly buffer Totals { T totals[]; };

void main() {
    uint chunk = gl_GlobalInvocationID.x;
    uint end = min((chunk + 1u) * QUADS, count / 4u);
    T total = IDENTITY;
    for (uint q = chunk * QUADS; q < end; q++) total = combine(total, combine(quads[q]));
    if (end < (chunk + 1u) * QUADS) total = combine(total, combine(padded_quad(end)));
    totals[chunk] = total;
}
