#version 430
// The sum, minimum or maximum of an array in one dispatch, for GPUs. Each group folds its share
// into one partial result, and whichever group finishes last folds those. No group waits.
#include "group.glsl"
#include "input.glsl"

#ifndef QUADS
#define QUADS 16u  // Loads that an invocation has in flight together, which hides their latency.
#endif
const uint TILE = GROUP * QUADS;

layout(std430) coherent buffer Partials { T partials[]; };  // One for each group.
layout(std430) coherent buffer Finished { uint finished; };  // Zero before, and zero again after.
layout(std430) writeonly buffer Result { T result; };

shared bool is_last;

// Neighbouring invocations read neighbouring quads, so that their loads merge into wide ones.
T share_of_tile(uint first) {
    uint own = first + gl_LocalInvocationIndex;
    T total = IDENTITY;
    if (first + TILE <= count / 4u) {
        T4 loaded[QUADS];
        for (uint k = 0u; k < QUADS; k++) loaded[k] = quads[own + k * GROUP];
        for (uint k = 0u; k < QUADS; k++) total = combine(total, combine(loaded[k]));
    } else {
        for (uint q = own; 4u * q < count; q += GROUP) {
            total = combine(total, combine(padded_quad(q)));
        }
    }
    return total;
}

void main() {
    uint groups = gl_NumWorkGroups.x;
    T mine = IDENTITY;
    for (uint first = gl_WorkGroupID.x * TILE; 4u * first < count; first += groups * TILE) {
        mine = combine(mine, share_of_tile(first));
    }
    T partial = group_total(mine);

    if (gl_LocalInvocationIndex == 0u) {
        partials[gl_WorkGroupID.x] = partial;
        memoryBarrierBuffer();  // Whoever sees the new count must also see the partial result.
        is_last = atomicAdd(finished, 1u) == groups - 1u;
    }
    barrier();
    if (!is_last) return;

    memoryBarrierBuffer();
    mine = IDENTITY;
    for (uint group = gl_LocalInvocationIndex; group < groups; group += GROUP) {
        mine = combine(mine, partials[group]);  // sanitize: ignore race
    }
    T total = group_total(mine);
    if (gl_LocalInvocationIndex == 0u) {
        result = total;
        atomicExchange(finished, 0u);
    }
}
