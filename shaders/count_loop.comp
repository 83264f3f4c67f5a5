#version 430
// Counts how many trips of a long loop the driver really makes.
layout(local_size_x = 1) in;
layout(std430) buffer Counts { uint asked; uint done; };

void main() {
    // The atomic keeps the compiler from replacing the loop with its result.
    for (uint trip = 0u; trip < asked; trip++) atomicAdd(done, 1u);
}
