#version 430
// Halving an image of even height whose width is a multiple of 8. An invocation makes four results
// from four 16-byte loads. Images of even height can be treated as one tall image.
#include "pool.glsl"

layout(local_size_x = 256) in;
layout(std430) restrict readonly buffer Pixels { SOURCE4 pixels[]; };
layout(std430) restrict writeonly buffer Result { T4 result[]; };
uniform uint result_width;  // In quads.

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint top = 2u * (i + i / result_width * result_width), bottom = top + 2u * result_width;
    T4 a = T4(pixels[top]), b = T4(pixels[top + 1u]);
    T4 c = T4(pixels[bottom]), d = T4(pixels[bottom + 1u]);
    result[i] = T4(finished(combine(T4(a.xy, c.xy))), finished(combine(T4(a.zw, c.zw))),
                   finished(combine(T4(b.xy, d.xy))), finished(combine(T4(b.zw, d.zw))));
}
