#version 430
layout(binding = 0) uniform sampler2D atlas;
in vec2 atlas_uv;
in vec4 atlas_tint;
out vec4 color;

void main() {
    color = atlas_tint * texture(atlas, atlas_uv);
}
