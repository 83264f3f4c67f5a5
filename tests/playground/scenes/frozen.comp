// Every feature of the first release. Never edit this file: it must keep its meaning for good.
#version 430
#pragma optimize(on)
#pragma some_other_tool anything at all

#if GLC_SOFTWARE
#define COUNT 10
#else
#define COUNT (5 + 5)
#endif
const int CELLS = 6;

struct Body { vec3 position; float mass; ivec2 cell; };
layout(std430) buffer Bodies { Body bodies[]; };
layout(std430) readonly buffer OldBodies { Body old_bodies[]; };
layout(std430) buffer Row { int row[]; };
layout(std430) readonly buffer RowBefore { int row_before[]; };
layout(std430) buffer Hits { uint hits[]; };
layout(std430) buffer Moved { float moved[COUNT]; };
layout(std430) buffer Seen {
    float time, delta_time;
    int frame, order, groups;
    vec2 resolution;
    vec4 mouse;
    ivec4 keys;
    vec4 own_uniforms, samples;
} seen;
layout(std430) buffer Log { uint length_; int entries[]; } log_;
#pragma scene buffer bodies count(COUNT)
#pragma scene buffer old_bodies previous(bodies)
#pragma scene buffer row count(CELLS)
#pragma scene buffer row_before snapshot(row)
#pragma scene buffer hits count(resolution.x * resolution.y) clear
#pragma scene buffer log_.entries count(bodies * 2)

layout(rgba16f) uniform image2D screen;
layout(rgba16f) readonly uniform image2D last_screen;
layout(r32ui) uniform uimage2D density;
layout(r32f) uniform image2D coarse;
layout(r32f) readonly uniform image2D coarse_before;
layout(r32i) uniform iimage3D volume;
uniform sampler2D smooth_coarse, photo;
#pragma scene image last_screen previous(screen)
#pragma scene image density clear
#pragma scene image coarse size(resolution / 4)
#pragma scene image coarse_before snapshot(coarse)
#pragma scene image volume size(coarse, 3)
#pragma scene image smooth_coarse view(coarse) filter(linear) wrap(border)
#pragma scene image photo file("two_by_two.pgm") filter(nearest) wrap(repeat)

uniform float time, delta_time;
uniform int frame, repeat_index;
uniform vec2 resolution;
uniform vec4 mouse;
uniform bool key_a, key_left, key_space_pressed, key_7;

uniform float speed = 2.0;
uniform int steps = 3;
uniform vec3 tint = vec3(0.25, 0.125, 0.0);
#pragma scene slider speed range(0.5, 1e2) log
#pragma scene slider steps range(0, 8)
#pragma scene color tint
// Names that a later release might want for itself. They stay the user's.
uniform float date, seed, scroll = 5.0, fps;

#pragma scene pass start range(bodies) once
void start() {
    int i = int(gl_GlobalInvocationID.x);
    bodies[i] = Body(vec3(i, 0, 0), 1.0, ivec2(i, -i));
    if (i == 0) row[0] = 1;
}

#pragma scene pass move range(bodies) local_size(4)
void move() {
    uint i = gl_GlobalInvocationID.x;
    bodies[i].position.y += speed;
    moved[i] = bodies[i].position.y - old_bodies[i].position.y;
    atomicAdd(hits[i % 2u], 1u);
    imageAtomicAdd(density, ivec2(0), 1u);
}

// Pascal's triangle, a row for each run.
#pragma scene pass pascal range(row) repeat(steps)
void pascal() {
    uint i = gl_GlobalInvocationID.x;
    row[i] = row_before[i] + (i > 0u ? row_before[i - 1u] : 0);
}

#pragma scene repeat(2)
#pragma scene pass first range(1)
#pragma scene pass second range(1)
#pragma scene end
void first() { if (frame == 0) log_.entries[log_.length_++] = 10 + repeat_index; }
void second() { if (frame == 0) log_.entries[log_.length_++] = 20 + repeat_index; }

#pragma scene pass warm range(volume)
void warm() {
    ivec3 at = ivec3(gl_GlobalInvocationID);
    imageStore(volume, at, ivec4(100 * at.z + 10 * at.y + at.x));
    if (at.z == 0) imageStore(coarse, at.xy, imageLoad(coarse_before, at.xy) + 1.0);
}

shared int in_group;
#pragma scene pass tally range(resolution.x + 1) local_size(8) whole_groups
void tally() {
    if (gl_LocalInvocationIndex == 0u) in_group = 0;
    barrier();
    atomicAdd(in_group, 1);
    barrier();
    if (gl_LocalInvocationIndex == 0u && frame == 0) atomicAdd(seen.groups, in_group);
}

#pragma scene pass look range(1, 1, 1)
void look() {
    seen.time = time;
    seen.delta_time = delta_time;
    seen.frame = frame;
    seen.order = row[1];
    seen.resolution = resolution;
    seen.mouse = mouse;
    seen.keys = ivec4(key_a, key_left, key_space_pressed, key_7);
    seen.own_uniforms = vec4(date, seed, scroll, fps);
    seen.samples = vec4(
        texture(smooth_coarse, vec2(0.5)).r,
        texture(smooth_coarse, vec2(0.0, 0.5)).r,
        texture(photo, vec2(0.25, 0.25)).r,
        texture(photo, vec2(1.75, 1.75)).r);
}

#pragma scene pass main
void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec3 color = imageLoad(last_screen, pixel).rgb + tint;
    imageStore(screen, pixel, vec4(color.rg, pixel == ivec2(0) ? 2.0 : -1.0, 1.0));
}
