#version 430
// All-pairs gravity for CPUs. Shared memory is ordinary memory there, so tiles gain nothing. What
// costs is each load, so an invocation has several BODIES, and one load of a source serves all.
#include "pull.glsl"

#ifndef BODIES
#define BODIES 16u
#endif
layout(local_size_x = 8) in;
const uint BATCH = 256u;  // Summing in batches keeps rounding errors small.

void main() {
    uint own = gl_GlobalInvocationID.x * BODIES;
    vec3 here[BODIES], sum[BODIES];
    for (uint b = 0u; b < BODIES; b++) {
        here[b] = position(min(own + b, count - 1u));
        sum[b] = vec3(0.0);
    }

    for (uint first = first_source; first < end_source; first += BATCH) {
        vec3 part[BODIES];
        for (uint b = 0u; b < BODIES; b++) part[b] = vec3(0.0);
        for (uint j = first; j < min(first + BATCH, end_source); j++) {
            vec4 source = vec4(position(j), masses[j]);
            for (uint b = 0u; b < BODIES; b++) {
                part[b] = j == own + b ? part[b] : with_pull(part[b], here[b], source);
            }
        }
        for (uint b = 0u; b < BODIES; b++) sum[b] += part[b];
    }

    for (uint b = 0u; b < BODIES; b++) {
        if (own + b < count) deliver(own + b, sum[b]);
    }
}
