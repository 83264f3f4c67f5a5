#version 430
// Two chemicals grow coral (the Gray-Scott model). The left mouse button sows, the right wipes.

#if GLC_SOFTWARE
#define STEPS 8
#else
#define STEPS 12
#endif

layout(rg32f) uniform image2D chemicals;  // x is the food, and y eats it to make more y.
layout(rg32f) readonly uniform image2D before;
layout(rgba16f) uniform image2D relief;
uniform sampler2D soft_relief;
layout(rgba8) writeonly uniform image2D screen;

uniform float time;
uniform vec2 resolution;
uniform vec4 mouse;
uniform float feed = 0.037;   // How fast food is added
uniform float kill = 0.0605;  // How fast the eater is taken away
uniform float tide = 0.003;   // How far slow waves move the kill rate, from mazes to spots
uniform int steps = STEPS;    // For each frame

#pragma scene image chemicals size(resolution.x * 270 / resolution.y, 270)
#pragma scene image before snapshot(chemicals)
#pragma scene image relief size(chemicals)
#pragma scene image soft_relief view(relief)
#pragma scene slider feed range(0.01, 0.08)
#pragma scene slider kill range(0.045, 0.07)
#pragma scene slider tide range(0, 0.01)
#pragma scene slider steps range(1, 64)

const vec2 DIFFUSION = vec2(0.7, 0.35);  // Patterns form because the food spreads faster.

vec2 from_middle(ivec2 cell) { return cell + 0.5 - 0.5 * imageSize(chemicals); }

#pragma scene pass seed range(chemicals) once
void seed() {  // Rings of drops, with more in each ring.
    ivec2 cell = ivec2(gl_GlobalInvocationID.xy);
    vec2 p = from_middle(cell);
    float radius = length(p) / 26.0, angle = atan(p.y, p.x);
    bool seeded = radius < 4.5 && cos(6.2831853 * radius) + cos(6.0 * round(radius) * angle) > 1.1;
    imageStore(chemicals, cell, seeded ? vec4(0.4, 0.3, 0, 0) : vec4(1, 0, 0, 0));
}

// A snapshot is taken before each step, so no cell sees a neighbour that has already moved on.
vec2 at(ivec2 cell, int x, int y) {
    return imageLoad(before, clamp(cell + ivec2(x, y), ivec2(0), imageSize(before) - 1)).xy;
}

#pragma scene pass react range(chemicals) local_size(32, 4) repeat(steps)
void react() {
    ivec2 cell = ivec2(gl_GlobalInvocationID.xy);
    vec2 c = at(cell, 0, 0);
    vec2 sides = at(cell, -1, 0) + at(cell, 1, 0) + at(cell, 0, -1) + at(cell, 0, 1);
    vec2 corners = at(cell, -1, -1) + at(cell, 1, -1) + at(cell, -1, 1) + at(cell, 1, 1);
    vec2 laplacian = 0.2 * sides + 0.05 * corners - c;
    float eaten = c.x * c.y * c.y;
    float removal = feed + kill - tide * cos(0.025 * length(from_middle(cell)) - 0.2 * time);
    c += DIFFUSION * laplacian + vec2(feed * (1.0 - c.x) - eaten, eaten - removal * c.y);

    float to_mouse = distance(vec2(cell), mouse.xy / resolution * imageSize(chemicals));
    if (mouse.z > 0.0 && to_mouse < 4.0) c = vec2(0.4, 0.3);
    if (mouse.w > 0.0 && to_mouse < 20.0) c = vec2(1, 0);
    imageStore(chemicals, cell, vec4(c, 0, 0));
}

#pragma scene pass survey range(relief) local_size(32, 4)
void survey() {  // Treat the eater as a landscape: its slope, its height, and what shades it.
    ivec2 cell = ivec2(gl_GlobalInvocationID.xy);
    vec2 slope = vec2(at(cell, 1, 0).y - at(cell, -1, 0).y, at(cell, 0, 1).y - at(cell, 0, -1).y);
    imageStore(relief, cell, vec4(slope, at(cell, 0, 0).y, at(cell, -2, 2).y));
}

#pragma scene pass show local_size(32, 4)
void show() {
    vec2 uv = (gl_GlobalInvocationID.xy + 0.5) / resolution;
    vec4 land = textureLod(soft_relief, uv, 0.0);
    float far = length((uv - 0.5) * resolution / resolution.y);
    vec3 coral = mix(vec3(1.0, 0.62, 0.22), vec3(0.9, 0.10, 0.10), smoothstep(0.0, 0.5, far));
    coral = mix(coral, vec3(0.25, 0.04, 0.35), smoothstep(0.4, 0.95, far));
    vec3 water = mix(vec3(0.002, 0.02, 0.045), vec3(0.0, 0.16, 0.2), smoothstep(0.0, 0.12, land.z));
    vec3 color = mix(water, coral, smoothstep(0.16, 0.21, land.z));

    vec3 normal = normalize(vec3(-6.5 * land.xy, 1)), sun = normalize(vec3(-1, 1, 1.3));
    float lit = smoothstep(-0.16, 0.02, land.z - land.w);
    float shine = pow(max(dot(normal, normalize(sun + vec3(0, 0, 1))), 0.0), 50.0);
    color *= 0.15 + lit * max(dot(normal, sun), 0.0);
    color += 0.6 * lit * shine * smoothstep(0.18, 0.25, land.z);
    color *= max(1.25 - far, 0.1);
    imageStore(screen, ivec2(gl_GlobalInvocationID.xy), vec4(pow(color, vec3(1.0 / 2.2)), 1));
}
