#version 430
// Dear ImGui's triangles, whose positions are in pixels from the top left.
uniform vec2 window_size;
in vec2 position;
in vec2 uv;
in vec4 tint;
out vec2 atlas_uv;
out vec4 atlas_tint;

void main() {
    atlas_uv = uv;
    atlas_tint = tint;
    gl_Position = vec4((2.0 * position / window_size - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
