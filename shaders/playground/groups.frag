#version 430
// The work groups, blended over the picture: an edge round each, and a tint on the one pointed at.
uniform vec2 scale;
uniform ivec2 local_size;
uniform ivec2 pointed_group;
out vec4 color;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy * scale), group = pixel / local_size;
    // Lines would hide groups that are a pixel or two across, so those are shaded in turn.
    bvec2 on_edge = equal(pixel % local_size, ivec2(0));
    bool marked = min(local_size.x, local_size.y) > 2 ? any(on_edge) : (group.x + group.y) % 2 == 0;
    color = marked ? vec4(0.6, 0.6, 0.6, 0.45) : vec4(0.0);
    if (group == pointed_group) color = vec4(1.0, 0.85, 0.2, 0.75);
}
