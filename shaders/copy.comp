#version 430
// Copies a buffer, or with CLEAR fills one with zeros. Each invocation has four 16-byte loads in
// flight, which hides their latency.
layout(local_size_x = 256) in;
layout(std430) restrict writeonly buffer Target { uvec4 target[]; };
#if defined(CLEAR) && CLEAR
#define SOURCE(i) uvec4(0u)
#else
layout(std430) restrict readonly buffer Source { uvec4 source[]; };
#define SOURCE(i) source[i]
#endif

void main() {
    uint first = gl_WorkGroupID.x * 1024u + gl_LocalInvocationIndex, count = uint(target.length());
    uvec4 held[4];
    for (uint k = 0u; k < 4u; k++) held[k] = SOURCE(min(first + 256u * k, count - 1u));
    for (uint k = 0u; k < 4u; k++) {
        if (first + 256u * k < count) target[first + 256u * k] = held[k];
    }
}
