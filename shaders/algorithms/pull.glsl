// What the gravity shaders share. One dispatch adds the pull of the bodies from `first_source` up
// to `end_source` to the accelerations.
#pragma once

// Plain floats, since a vec3[] would have a gap after each element and NumPy's rows have none.
layout(std430) restrict readonly buffer Positions { float positions[]; };
layout(std430) restrict readonly buffer Masses { float masses[]; };
layout(std430) restrict buffer Accelerations { float accelerations[]; };
uniform uint count, first_source, end_source;
uniform float softening_squared;

vec3 position(uint body) {
    return vec3(positions[3u * body], positions[3u * body + 1u], positions[3u * body + 2u]);
}

float inverse_distance(vec3 d) {
    return inversesqrt(fma(d.x, d.x, fma(d.y, d.y, fma(d.z, d.z, softening_squared))));
}

// In this order, because 1 / r^3 by itself underflows at the distances of planets in metres.
float strength(float mass, float inverse) { return (mass * inverse) * (inverse * inverse); }

// Adds the pull of `source`, a position and a mass, on a body at `here`: 13 instructions.
vec3 with_pull(vec3 sum, vec3 here, vec4 source) {
    vec3 d = source.xyz - here;
    return fma(d, vec3(strength(source.w, inverse_distance(d))), sum);
}

void deliver(uint body, vec3 sum) {
    uint i = 3u * body;
    if (first_source > 0u) {
        sum += vec3(accelerations[i], accelerations[i + 1u], accelerations[i + 2u]);
    }
    accelerations[i] = sum.x;
    accelerations[i + 1u] = sum.y;
    accelerations[i + 2u] = sum.z;
}
