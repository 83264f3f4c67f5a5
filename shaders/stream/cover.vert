#version 330
// The four corners of the render target, as a strip of two triangles. The rasterizer then runs
// the pixel shader once for each texel.
void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    gl_Position = vec4(2.0 * corner - 1.0, 0.0, 1.0);
}
