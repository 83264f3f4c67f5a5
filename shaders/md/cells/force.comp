#version 430
// The second half of a step: each atom's force from its list, then half a kick.
// With MEASURE, its shares of the energies and the virial instead.
// Each pair is in both atoms' lists, which doubles the arithmetic and spares all atomics.
#include "../potential.glsl"
#include "../time_step.glsl"
#include "space.glsl"
#include "status.glsl"
layout(local_size_x = 512) in;

// The same memory as other shaders' buffers. llvmpipe gathers texels twice as fast.
uniform usamplerBuffer positions;
uniform usamplerBuffer lists;
layout(std430) restrict readonly buffer Tiles { ivec4 tiles[]; };
layout(std430) restrict readonly buffer Lengths { uint lengths[]; };  // In uvec4s.
layout(std430) restrict readonly buffer Pairs { vec4 pairs[]; };      // For each two species.
layout(std430) restrict buffer Velocities { vec4 velocities[]; };
#if MEASURE
layout(std430) restrict writeonly buffer Potential { float potential[]; };
layout(std430) restrict writeonly buffer Virial { float virial[]; };
layout(std430) restrict writeonly buffer Kinetic { float kinetic[]; };
#else
layout(std430) restrict writeonly buffer Forces { vec4 forces[]; };
#endif

uniform uint first;  // The lists may take several buffers; this one starts with this atom's.
uniform uint capacity;
uniform uint species;

uint i;
uvec4 own;
vec4 pair;
vec3 sum = vec3(0.0);

void add(int j, uvec4 other) {
#if MIXTURE
    pair = pairs[own.w * species + other.w];
#endif
    vec3 d = separation(own.xyz, other.xyz);
    vec3 term = lennard_jones(dot(d, d), pair, j != int(i));  // Its own number pads a list.
#if MEASURE
    sum += term;
#else
    sum += term.z * d;
#endif
}

void main() {
    i = first + gl_GlobalInvocationID.x;
    if (status.stale != 0u || status.needed != 0u) {
        if (i == 0u) status.halted = 1u;
        return;
    }
    own = texelFetch(positions, int(i));
    pair = pairs[0];
    uint at = list_start(gl_GlobalInvocationID.x, capacity);
    for (uint end = at + lengths[i] * INTERLEAVED; at < end; at += INTERLEAVED) {
        ivec4 j = ivec4(texelFetch(lists, int(at)));
        // All four loads are on their way before any is needed.
        uvec4 a = texelFetch(positions, j.x), b = texelFetch(positions, j.y);
        uvec4 c = texelFetch(positions, j.z), d = texelFetch(positions, j.w);
        add(j.x, a);
        add(j.y, b);
        add(j.z, c);
        add(j.w, d);
    }

    vec4 velocity = velocities[i];
#if MEASURE
    potential[i] = 0.5 * sum.x;
    virial[i] = 0.5 * sum.y;
    kinetic[i] = 0.5 * dot(velocity.xyz, velocity.xyz) / velocity.w;
#else
    forces[i] = vec4(sum, 0.0);
    if (dt > 0.0) {
        velocity.xyz += 0.5 * dt * velocity.w * sum;
        velocities[i] = velocity;
        if (too_fast(velocity.xyz)) atomicMax(status.runaway, uint(tiles[i].w) + 1u);
    }
    if (i == 0u) atomicAdd(status.steps, 1u);
#endif
}
