#version 430
layout(local_size_x = 256) in;
layout(std430) readonly buffer Items { uint items[]; };
layout(std430) buffer Result { uint result[]; };
shared uint tile[256];

void main() {
    uint l = gl_LocalInvocationID.x;
    tile[l] = items[gl_GlobalInvocationID.x];
    barrier();
    for (uint stride = 128u; stride > 0u; stride /= 2u) {
        if (l < stride) tile[l] += tile[l + stride];
        barrier();
    }
    if (l == 0u) result[gl_WorkGroupID.x] = tile[0];
}
