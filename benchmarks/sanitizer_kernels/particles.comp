#version 430
layout(local_size_x = 64) in;
struct Particle { vec3 position; float mass; vec3 velocity; float energy; };
layout(std430) buffer Particles { uint bounces; Particle particles[]; };
uniform uint neighbours;
shared vec4 tile[64];

DEFINITIONS

void main() {
    Particle p = particles[gl_GlobalInvocationID.x];
    CALLS
    particles[gl_GlobalInvocationID.x] = p;
}
