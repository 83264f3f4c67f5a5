#version 430
// All-pairs gravity by Newton's third law, for many bodies on a GPU. Two bodies pull each other
// across the same distance, so working it out once serves both: 18 instructions in place of 26.
//
// A group takes one block of bodies and one block of sources. Each lane keeps its bodies, while
// the sources travel round the team, each with the sum of the pulls on it. Many groups add to the
// same acceleration, so the additions are atomic, and their order and rounding vary by the run.
#extension GL_NV_shader_atomic_float : require
#include "group.glsl"
#include "pull.glsl"

#ifndef BODIES
#define BODIES 8u
#endif
const uint BLOCK = GROUP * BODIES;

vec4 own[BODIES];
vec3 on_own[BODIES];

vec4 body_at(uint index) {
    uint body = min(index, count - 1u);
    return vec4(position(body), masses[body]);
}

void add_to(uint body, vec3 pull) {
    if (body < count) {
        atomicAdd(accelerations[3u * body], pull.x);
        atomicAdd(accelerations[3u * body + 1u], pull.y);
        atomicAdd(accelerations[3u * body + 2u], pull.z);
    }
}

vec3 from_partner3(vec3 v, uint bits) {
    return vec3(from_partner(v.x, bits), from_partner(v.y, bits), from_partner(v.z, bits));
}

// Every body of this team meets the LANES sources from `first` on. Without `care`, all of those
// exist and come after all of the bodies.
void meet(uint first_own, uint first, bool care) {
    uint index = first + LANE;
    vec4 source = body_at(index);
    vec3 on_source = vec3(0.0);
    for (uint turn = 0u; turn < LANES; turn += 2u) {
        for (uint k = 1u; k <= 2u; k++) {
            for (uint b = 0u; b < BODIES; b++) {
                vec3 d = source.xyz - own[b].xyz;
                float inverse = inverse_distance(d);
                if (care && !(first_own + b * GROUP < index && index < count)) inverse = 0.0;
                on_own[b] = fma(d, vec3(strength(source.w, inverse)), on_own[b]);
                on_source = fma(d, vec3(-strength(own[b].w, inverse)), on_source);
            }
            // The lowest bit of 1, 2, 3... is a Gray code's step, which visits every lane once.
            uint bits = k == 1u ? 1u : (turn + 2u) & ~turn & (LANES - 1u);
            source = vec4(from_partner3(source.xyz, bits), from_partner(source.w, bits));
            on_source = from_partner3(on_source, bits);
            index ^= bits;
        }
    }
    add_to(index, on_source);
}

void main() {
    uint blocks = (end_source + BLOCK - 1u) / BLOCK;
    uint first_body = gl_WorkGroupID.x % blocks * BLOCK;
    uint first = first_source + gl_WorkGroupID.x / blocks * BLOCK;
    uint end = min(first + BLOCK, end_source);
    if (first < first_body) return;  // Another group has these two blocks the other way round.

    uint first_own = first_body + gl_LocalInvocationIndex;
    for (uint b = 0u; b < BODIES; b++) {
        own[b] = body_at(first_own + b * GROUP);
        on_own[b] = vec3(0.0);
    }
    if (first == first_body || first + BLOCK > count) {
        for (uint next = first; next < end; next += LANES) meet(first_own, next, true);
    } else {
        for (uint next = first; next < end; next += LANES) meet(first_own, next, false);
    }
    for (uint b = 0u; b < BODIES; b++) add_to(first_own + b * GROUP, on_own[b]);
}
