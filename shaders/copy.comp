#version 430
// Copies a buffer. Each invocation has four 16-byte loads in flight, which hides their latency.
layout(local_size_x = 256) in;
layout(std430) restrict readonly buffer Source { uvec4 source[]; };
layout(std430) restrict writeonly buffer Target { uvec4 target[]; };

void main() {
    uint first = gl_WorkGroupID.x * 1024u + gl_LocalInvocationIndex, count = uint(source.length());
    uvec4 held[4];
    for (uint k = 0u; k < 4u; k++) held[k] = source[min(first + 256u * k, count - 1u)];
    for (uint k = 0u; k < 4u; k++) {
        if (first + 256u * k < count) target[first + 256u * k] = held[k];
    }
}
