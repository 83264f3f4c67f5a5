#version 430
layout(local_size_x = 256) in;
layout(std430) readonly buffer Items { uint items[]; };
layout(std430) buffer Result { uint result[]; };
shared uint bins[256];

void main() {
    uint l = gl_LocalInvocationID.x;
    bins[l] = 0u;
    barrier();
    atomicAdd(bins[items[gl_GlobalInvocationID.x] * 2654435761u >> 24], 1u);
    barrier();
    atomicAdd(result[l], bins[l]);
}
