#version 430
// Two spiral galaxies collide, throw out tidal tails and merge. Drag to look from another side.
//
// As in the Toomres' model of 1972, the stars feel the two cores but not each other.

#if GLC_SOFTWARE
#define COUNT 200000
#else
#define COUNT 3000000
#endif

struct Body { vec3 position, velocity; };
layout(std430) buffer Cores { Body cores[2]; };
layout(std430) buffer Clock { float clock; };
layout(std430) buffer Stars { Body stars[]; };
layout(std430) buffer Births { Body births[]; };  // Kept, to start again from.
layout(std430) buffer Hits { uint hits[]; };  // A screenful for each kind of star.
layout(rgba16f) uniform image2D light;
layout(rgba16f) uniform image2D glow;
uniform sampler2D soft_light;
uniform sampler2D light_mipmaps;
uniform sampler2D soft_glow;
layout(rgba8) writeonly uniform image2D screen;

uniform float delta_time;
uniform vec2 resolution;
uniform vec4 mouse;
uniform float speed = 0.4;
uniform float friction = 0.3;  // How much the cores slow each other as they pass
uniform float exposure = 1.0;

#pragma scene buffer stars count(COUNT)
#pragma scene buffer births count(COUNT)
#pragma scene buffer hits count(resolution.x * resolution.y * 3) clear
#pragma scene image glow size(128, 72)
#pragma scene image soft_light view(light)
#pragma scene image light_mipmaps view(light) filter(mipmap)
#pragma scene image soft_glow view(glow)
#pragma scene slider speed range(0, 2)
#pragma scene slider friction range(0, 1)
#pragma scene slider exposure range(0.1, 10) log

const float TAU = 6.2831853, SOFTENING = 0.6, ENDING = 15.0;
const uint GIANT_EVERY = COUNT / 800 | 1, GIANT_LIGHT = COUNT / 12000 + 1;
const int OLD = 0, YOUNG = 1, NEBULA = 2;
const Body START[2] = {{vec3(-1.3, 0, 0), vec3(0.28, -0.3, 0)},
                       {vec3(1.3, 0, 0), vec3(-0.28, 0.3, 0)}};

float random(inout uint state) {  // O'Neill's PCG generator.
    state = state * 747796405u + 2891336453u;
    uint word = ((state >> ((state >> 28) + 4u)) ^ state) * 277803737u;
    return float((word ^ word >> 22) >> 8) / 16777216.0;
}

vec3 scatter(inout uint state) {  // A bell curve, roughly, on each axis.
    vec3 sum = vec3(-1.5);
    for (int i = 0; i < 9; i++) sum[i % 3] += random(state);
    return sum;
}

mat2 turn(float angle) { return mat2(cos(angle), sin(angle), -sin(angle), cos(angle)); }

// The pull of a core of mass 1 whose matter is spread out (a Plummer sphere).
vec3 gravity(vec3 to_core) {
    return to_core * pow(dot(to_core, to_core) + SOFTENING * SOFTENING, -1.5);
}

int kind(uint i) { return i % 16 < 8 ? OLD : i % 16 < 15 ? YOUNG : NEBULA; }

Body newborn(uint i) {
    uint galaxy = i / 16 % 2, own = i * 2654435769u;
    uint cluster = i % 3200 * 2246822519u;  // Young stars are born in clusters along two arms.
    float radius = 0.16 + 0.95 * pow(random(cluster), 1.2);
    float angle = TAU / 2.0 * floor(2.0 * random(cluster)) - 2.6 * log(radius);
    angle += 1.1 * scatter(cluster).x * random(cluster);
    float size = kind(i) == NEBULA ? 0.07 * random(own) : 0.01 + 0.4 * pow(random(own), 2.0);
    size *= 0.2 + random(cluster);
    if (kind(i) == OLD) {
        radius = 0.28 * pow(-log(mix(0.001, 0.999, random(own))), 1.2) * random(own);
        angle = TAU * random(own), size = 0.04;
    }
    vec3 p = vec3(turn(angle) * vec2(radius, 0), 0) + size * scatter(own) * vec3(1, 1, 0.3);
    vec3 v = normalize(vec3(-p.y, p.x, 1e-9)) * sqrt(dot(gravity(p), p));  // A circular orbit.
    mat2 tilt = turn(galaxy == 0 ? 0.1 : -0.5);
    p.yz = tilt * p.yz, v.yz = tilt * v.yz;
    return Body(START[galaxy].position + p, START[galaxy].velocity + v);
}

int slot(ivec2 pixel, int layer) {
    return (layer * int(resolution.y) + pixel.y) * int(resolution.x) + pixel.x;
}

float time_step() { return speed * min(delta_time, 0.05); }

#pragma scene pass seed range(stars) local_size(256) once
void seed() {
    uint i = gl_GlobalInvocationID.x;
    Body star = newborn(i);
    stars[i] = star, births[i] = star;
    if (i < 2) cores[i] = START[i];
}

// Stars and cores take leapfrog steps: half a drift, a kick, and half a drift.
#pragma scene pass move_stars range(stars) local_size(256)
void move_stars() {
    uint i = gl_GlobalInvocationID.x;
    float dt = time_step();
    Body star = stars[i];
    star.position += 0.5 * dt * star.velocity;
    for (int c = 0; c < 2; c++) {
        vec3 core = cores[c].position + 0.5 * dt * cores[c].velocity;
        star.velocity += dt * gravity(core - star.position);
    }
    star.position += 0.5 * dt * star.velocity;
    if (clock > ENDING) star = births[i];
    stars[i] = star;

    // The camera turns with the pair, and backs away as the tails grow.
    vec3 p = star.position;
    vec2 view = mouse.z * (mouse.xy / resolution - 0.5) * vec2(TAU, 3.0);
    p.xy = turn(view.x + 0.25 - 0.3 * clock) * p.xy;
    p.yz = turn(view.y - 0.5) * p.yz;
    float depth = 8.5 + 0.3 * clock - p.z;
    vec2 pixel = 0.5 * resolution + 3.0 * resolution.y * p.xy / max(depth, 0.01);
    if (all(greaterThanEqual(pixel, vec2(0))) && all(lessThan(pixel, resolution)))
        atomicAdd(hits[slot(ivec2(pixel), kind(i))], i % GIANT_EVERY == 0 ? GIANT_LIGHT : 1u);
}

#pragma scene pass move_cores range(1)
void move_cores() {
    float dt = time_step();
    Body core = cores[0];  // The other is its mirror image, so they are 2 * position apart.
    core.position += 0.5 * dt * core.velocity;
    float overlap = exp(-2.0 * dot(core.position, core.position));
    core.velocity += dt * (gravity(-2.0 * core.position) - friction * overlap * core.velocity);
    core.position += 0.5 * dt * core.velocity;
    bool restart = clock > ENDING;
    cores[0] = restart ? START[0] : core;
    cores[1] = Body(-cores[0].position, -cores[0].velocity);
    clock = restart ? 0.0 : clock + dt;
}

#pragma scene pass develop local_size(32, 4)
void develop() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec3 color = vec3(1.00, 0.46, 0.16) * hits[slot(pixel, OLD)]
               + vec3(0.10, 0.32, 0.95) * hits[slot(pixel, YOUNG)]
               + vec3(1.10, 0.14, 0.30) * hits[slot(pixel, NEBULA)];
    color = min(color * 0.24 * resolution.y * resolution.y / COUNT, 60.0);
    float kept = clock > time_step() ? 0.5 : 0.0;  // A little of the last frame calms the grain.
    imageStore(light, pixel, vec4(mix(color, imageLoad(light, pixel).rgb, kept), 1));
}

#pragma scene pass bloom range(glow)
void bloom() {  // Gather light along a spiral, from blurrier mipmaps the farther out it goes.
    vec2 uv = (gl_GlobalInvocationID.xy + 0.5) / imageSize(glow);
    vec3 sum = vec3(0);
    for (int i = 0; i < 16; i++) {
        float radius = 0.006 * pow(1.22, i) * resolution.y;
        vec2 offset = radius * vec2(cos(2.4 * i), sin(2.4 * i)) / resolution;
        sum += (1.0 - i / 16.0) * textureLod(light_mipmaps, uv + offset, log2(1.5 * radius)).rgb;
    }
    imageStore(glow, ivec2(gl_GlobalInvocationID.xy), vec4(sum / 8.5, 1));
}

#pragma scene pass show local_size(32, 4)
void show() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec2 uv = (gl_GlobalInvocationID.xy + 1.0) / resolution;  // A corner blends four pixels.
    vec3 color = textureLod(soft_light, uv, 0.0).rgb + 0.7 * textureLod(soft_glow, uv, 0.0).rgb;
    uint sky = pixel.x * 2654435769u ^ pixel.y * 2246822519u;
    color += pow(random(sky), 2500.0) * mix(vec3(0.6, 0.4, 0.3), vec3(0.3, 0.4, 0.6), random(sky));

    // Tone mapping: deepen the shadows, then fit any amount of light below 1.
    color *= exposure * min(0.45 + dot(color, vec3(0.6)), 1.2);
    color *= 1.0 - smoothstep(ENDING - 0.6, ENDING, clock);
    color = pow(color / (1.0 + color) + vec3(2, 2, 6) * 1e-4, vec3(1.0 / 2.2));
    imageStore(screen, pixel, vec4(color, 1));
}
