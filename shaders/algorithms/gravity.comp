#version 430
// All-pairs gravity for GPUs. Arithmetic is the limit, so the aim is to issue nothing else:
// - a tile of sources is loaded into shared memory once, for the whole group;
// - an invocation has several BODIES in registers, so one read of a source serves them all;
// - that leaves too few invocations to fill a large GPU, so SLICES of them share the same bodies,
//   and each takes a slice of every tile.
#include "pull.glsl"

#ifndef WIDTH
#define WIDTH 32u
#define SLICES 8u
#define BODIES 4u
#define LOADS 4u  // Sources that each invocation puts into a tile.
#endif
const uint UNROLL = 8u;
layout(local_size_x = WIDTH * SLICES) in;
const uint SLICE = WIDTH * LOADS;
const uint TILE = SLICE * SLICES;
const uint OWNED = WIDTH * BODIES;

shared vec4 tile[TILE];

void main() {
    uint column = gl_LocalInvocationIndex % WIDTH, slice = gl_LocalInvocationIndex / WIDTH * SLICE;
    uint first_body = gl_WorkGroupID.x * OWNED, own = first_body + column;
    vec3 here[BODIES], sum[BODIES];
    for (uint b = 0u; b < BODIES; b++) {
        here[b] = position(min(own + b * WIDTH, count - 1u));
        sum[b] = vec3(0.0);
    }

    for (uint first = first_source; first < end_source; first += TILE) {
        for (uint k = 0u; k < LOADS; k++) {
            uint place = k * WIDTH * SLICES + gl_LocalInvocationIndex;
            uint source = min(first + place, count - 1u);
            tile[place] = vec4(position(source), masses[source]);
        }
        barrier();

        vec3 part[BODIES];  // Summing tile by tile keeps rounding errors small.
        for (uint b = 0u; b < BODIES; b++) part[b] = vec3(0.0);
        bool meets_itself = first < first_body + OWNED && first_body < first + TILE;
        if (meets_itself || first + TILE > end_source) {
            for (uint j = slice; j < slice + SLICE && first + j < end_source; j++) {
                for (uint b = 0u; b < BODIES; b++) {
                    bool is_other = first + j != own + b * WIDTH;
                    if (is_other) part[b] = with_pull(part[b], here[b], tile[j]);
                }
            }
        } else {
            for (uint j = slice; j < slice + SLICE; j += UNROLL) {
                for (uint k = 0u; k < UNROLL; k++) {
                    vec4 source = tile[j + k];
                    for (uint b = 0u; b < BODIES; b++) {
                        part[b] = with_pull(part[b], here[b], source);
                    }
                }
            }
        }
        for (uint b = 0u; b < BODIES; b++) sum[b] += part[b];
        barrier();
    }

    // Add up the slices.
    for (uint b = 0u; b < BODIES; b++) {
        tile[gl_LocalInvocationIndex].xyz = sum[b];
        barrier();
        if (slice == 0u && own + b * WIDTH < count) {
            vec3 total = vec3(0.0);
            for (uint s = 0u; s < SLICES; s++) total += tile[s * WIDTH + column].xyz;
            deliver(own + b * WIDTH, total);
        }
        barrier();
    }
}
