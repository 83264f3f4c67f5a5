// Half of a step's change of velocity. A kernel has one output, so velocity.w carries the alarm:
// it is 1 once the atom has been too fast.
#include "../time_step.glsl"

uniform vec4 inverse_masses[];  // In x, for each species.
uniform float decay;            // What friction leaves of the velocity.

vec4 kernel(vec4 velocity, vec4 force, vec4 whole) {
    vec3 kicked = decay * velocity.xyz + 0.5 * dt * inverse_masses[int(whole.w)].x * force.xyz;
    return vec4(kicked, too_fast(kicked) ? 1.0 : velocity.w);
}
