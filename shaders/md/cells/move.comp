#version 430
// The first half of a velocity Verlet step: half a kick, then the drift.
#include "../time_step.glsl"
#include "space.glsl"
#include "status.glsl"
layout(local_size_x = 256) in;

layout(std430) restrict buffer Positions { uvec4 positions[]; };   // The fraction; the species.
layout(std430) restrict buffer Velocities { vec4 velocities[]; };  // w is 1 / mass.
layout(std430) restrict readonly buffer Forces { vec4 forces[]; };
layout(std430) restrict readonly buffer Anchors { uvec4 anchors[]; };  // Positions when listed.
// The anchor's tile; the atom's number in the caller's order.
layout(std430) restrict readonly buffer Tiles { ivec4 tiles[]; };

uniform float decay;  // What friction leaves of the velocity.
uniform float leash;  // Half the skin: two atoms that stay within it cannot meet unlisted.

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (status.halted != 0u) return;

    vec4 velocity = velocities[i];
    velocity.xyz = decay * velocity.xyz + 0.5 * dt * velocity.w * forces[i].xyz;
    if (too_fast(velocity.xyz)) {
        atomicMax(status.runaway, uint(tiles[i].w) + 1u);
        atomicMax(status.stale, 1u);
        return;
    }
    uvec4 position = positions[i];
    position.xyz += uvec3(ivec3(round(velocity.xyz * (dt / unit))));
    velocities[i] = velocity;
    positions[i] = position;

    vec3 strayed = separation(position.xyz, anchors[i].xyz);
    if (dot(strayed, strayed) > leash * leash) atomicMax(status.stale, 1u);
}
