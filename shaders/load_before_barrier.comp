#version 430
// Reverses a shared array in place. Some drivers move the load down past the second barrier.
layout(local_size_x = 128) in;
layout(std430) buffer Counts { uint asked; uint done; };
shared uint tile[128];

void main() {
    uint own = gl_LocalInvocationIndex;
    tile[own] = own == 0u ? asked : 0u;
    barrier();
    uint opposite = tile[127u - own];
    barrier();
    tile[own] = opposite;
    barrier();
    if (own == 127u) done = tile[127] + tile[0];
}
