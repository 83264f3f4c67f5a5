#version 430
// A ring of particles blown into silk. The left mouse button attracts them, the right repels.

#if GLC_SOFTWARE
#define COUNT 300000
#else
#define COUNT 4000000
#endif

struct Particle { vec2 position, velocity; };  // The screen is 2 high, with 0 in the middle.
layout(std430) buffer Particles { Particle particles[]; };
layout(std430) buffer Hits { uint hits[]; };   // A screenful for each of four speeds.
layout(rgba16f) uniform image2D light;
layout(rgba16f) uniform image2D glow;
uniform sampler2D soft_light;
uniform sampler2D light_mipmaps;
uniform sampler2D soft_glow;
layout(rgba8) writeonly uniform image2D screen;

uniform float time, delta_time;
uniform vec2 resolution;
uniform vec4 mouse;
uniform float wind = 1.0;      // The strength of the eddies
uniform float pull = 0.6;      // The strength of the mouse
uniform float trails = 0.06;   // For how many seconds light lingers
uniform float exposure = 1.0;

#pragma scene buffer particles count(COUNT)
#pragma scene buffer hits count(resolution.x * resolution.y * 4) clear
#pragma scene image glow size(128, 72)
#pragma scene image soft_light view(light)
#pragma scene image light_mipmaps view(light) filter(mipmap)
#pragma scene image soft_glow view(glow)
#pragma scene slider wind range(0, 3)
#pragma scene slider pull range(0, 3)
#pragma scene slider trails range(0.01, 1) log
#pragma scene slider exposure range(0.1, 10) log

const float TAU = 6.2831853, LIFETIME = 6.0, DRAG = 1.1;

// Evenly spread numbers from 0 to 1: the fractions of multiples of the golden ratio.
float spread(uint i) { return float(i * 2654435769u >> 8) / 16777216.0; }

// Each particle is born again once a lifetime, all at different times, so no age is stored.
float age(uint i, float t) { return LIFETIME * fract(t / LIFETIME + float(i) / COUNT); }

// Thrown along the ring, with ripples that grow into folds.
Particle newborn(uint i, float t) {
    float angle = TAU * spread(i);
    float ripple = sin(5.0 * angle + 1.9 * t) + sin(8.0 * angle - 2.7 * t);
    vec2 outward = vec2(cos(angle), sin(angle)), along = vec2(-outward.y, outward.x);
    return Particle(0.38 * outward, (0.12 + 0.1 * ripple) * outward + 0.75 * along);
}

// Waves that each push across their own direction add up to eddies that squeeze nothing.
vec2 eddy(vec2 p, vec2 wave, float phase) {
    return vec2(-wave.y, wave.x) / dot(wave, wave) * sin(dot(p, wave) + phase);
}

vec2 flow(vec2 p, float t) {
    vec2 eddies = eddy(p, vec2(4.1, 1.9), 0.5 * t) + eddy(p, vec2(-2.7, 4.7), 1.0 - 0.7 * t)
                + eddy(p, vec2(7.1, -4.3), 0.9 * t) + eddy(p, vec2(3.1, 9.7), 2.0 - 1.1 * t);
    return wind * 1.3 * eddies + vec2(0.2, -0.16) * p;  // Stretched to suit a wide screen.
}

void advance(inout Particle p, float t, float dt) {
    vec2 to_mouse = (2.0 * mouse.xy - resolution) / resolution.y - p.position;
    vec2 tug = pull * (mouse.z - mouse.w) * to_mouse / (dot(to_mouse, to_mouse) + 0.04);
    p.velocity += dt * (DRAG * (flow(p.position, t) - p.velocity) + tug);
    p.position += dt * p.velocity;
}

#pragma scene pass seed range(particles) local_size(256) once
void seed() {  // Live each life so far, so that the first frame is already in full flow.
    uint i = gl_GlobalInvocationID.x;
    Particle p = newborn(i, -age(i, 0.0));
    float dt = age(i, 0.0) / 60.0;
    for (int steps = 60; steps > 0; steps--) advance(p, -dt * steps, dt);
    particles[i] = p;
}

int slot(ivec2 pixel, int layer) {
    return (layer * int(resolution.y) + pixel.y) * int(resolution.x) + pixel.x;
}

#pragma scene pass move range(particles) local_size(256)
void move() {
    uint i = gl_GlobalInvocationID.x;
    Particle p = particles[i];
    float lived = age(i, time + delta_time);
    if (lived < age(i, time)) p = newborn(i, time + delta_time - lived);
    advance(p, time, min(lived, delta_time));
    particles[i] = p;

    // Draw it with one add, which is atomic since many particles land on a pixel at once.
    // Speeds between two layers go to either, by a dither, so the colours blend.
    vec2 pixel = 0.5 * (p.position * resolution.y + resolution);
    float layer = clamp(4.5 * length(p.velocity) - 0.4 + i % 64 / 64.0, 0.0, 3.0);
    float fade = smoothstep(0.0, 0.5 * LIFETIME, LIFETIME - lived);
    if (all(greaterThanEqual(pixel, vec2(0))) && all(lessThan(pixel, resolution)))
        atomicAdd(hits[slot(ivec2(pixel), int(layer))], uint(100.0 * fade));
}

#pragma scene pass develop local_size(32, 4)
void develop() {  // Turn the counts into light, and mix it with the light of earlier frames.
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec3 color = vec3(0.02, 0.30, 0.90) * hits[slot(pixel, 0)]   // slow
               + vec3(0.16, 0.06, 0.80) * hits[slot(pixel, 1)]
               + vec3(1.20, 0.14, 0.16) * hits[slot(pixel, 2)]
               + vec3(3.40, 0.90, 0.16) * hits[slot(pixel, 3)];  // fast
    color = min(color * 0.003 * resolution.y * resolution.y / COUNT, 60.0);
    float kept = time == 0.0 ? 0.0 : exp(-delta_time / trails);
    imageStore(light, pixel, vec4(mix(color, imageLoad(light, pixel).rgb, kept), 1));
}

#pragma scene pass bloom range(glow)
void bloom() {  // Gather light along a spiral, from blurrier mipmaps the farther out it goes.
    vec2 uv = (gl_GlobalInvocationID.xy + 0.5) / imageSize(glow);
    vec3 sum = vec3(0);
    for (int i = 0; i < 16; i++) {
        float radius = 0.009 * pow(1.22, i) * resolution.y;
        vec2 offset = radius * vec2(cos(2.4 * i), sin(2.4 * i)) / resolution;
        sum += (1.0 - i / 16.0) * textureLod(light_mipmaps, uv + offset, log2(1.5 * radius)).rgb;
    }
    imageStore(glow, ivec2(gl_GlobalInvocationID.xy), vec4(sum / 8.5, 1));
}

#pragma scene pass show local_size(32, 4)
void show() {
    vec2 uv = (gl_GlobalInvocationID.xy + 1.0) / resolution;  // A corner blends four pixels.
    vec3 color = textureLod(soft_light, uv, 0.0).rgb + 0.45 * textureLod(soft_glow, uv, 0.0).rgb;

    // Tone mapping: deepen the shadows, then fit any amount of light below 1.
    color *= exposure * min(0.3 + dot(color, vec3(0.9)), 1.3);
    color = pow(1.0 - exp(-color) + vec3(2, 2, 8) * 1e-4, vec3(1.0 / 2.2));
    imageStore(screen, ivec2(gl_GlobalInvocationID.xy), vec4(color, 1));
}
