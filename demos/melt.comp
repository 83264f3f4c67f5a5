#version 430
// Draws the atoms that melt.py simulates, as shaded spheres beside its plot.
//
// Each atom stamps its disc into a picture with atomicMax, depth in the high bits and its number
// in the low ones, so every pixel is left with the nearest atom. The lamp gets such a picture
// too, for the shadows.

const int ATOMS = 2406;
const int SHADOW_SIZE = 128;
const int ROWS = 4;          // So many invocations share the rows of a disc.
const int SAMPLES = 24;
const float RADIUS = 0.57;
const float VIEW = 12.2;     // From the middle of the picture to its top.
const float DEPTH = 64.0;
const float PLOT_ASPECT = 3.8 / 5.4;
const vec3 LAMP = normalize(vec3(-0.4, 0.45, 0.8));

layout(std430) buffer Positions { vec3 positions[]; };
// Running means of the position, over a moment and over a while.
struct Trail { vec3 recent; float molten; vec3 past; uint frames; };
layout(std430) buffer Trails { Trail trails[]; };
layout(std430) buffer Spheres { vec4 spheres[]; };  // As the camera sees them; w is the radius.
layout(std430) buffer Looks { vec3 looks[]; };      // The light from sky and lamp; how molten.
layout(std430) buffer Camera { vec2 turn; vec3 last_mouse; };
layout(r32ui) uniform uimage2D nearest;
layout(r32ui) uniform uimage2D nearest_to_lamp;
uniform sampler2D plot;
layout(rgba8) writeonly uniform image2D screen;

uniform float time;
uniform vec2 resolution;
uniform vec4 mouse;
uniform float cutaway = 1.0;  // How much of the near side is left out, to show the core

#pragma scene buffer positions count(ATOMS)
#pragma scene buffer trails count(ATOMS)
#pragma scene buffer spheres count(ATOMS)
#pragma scene buffer looks count(ATOMS)
#pragma scene image nearest clear
#pragma scene image nearest_to_lamp size(SHADOW_SIZE, SHADOW_SIZE) clear
#pragma scene image plot size(1, 1)
#pragma scene slider cutaway range(0, 1)

// The plot stands at the right, and the atoms have the rest.
vec2 plot_size() {
    return min(resolution.y, 0.42 * resolution.x / PLOT_ASPECT) * vec2(PLOT_ASPECT, 1);
}

vec2 middle() {
    float room = resolution.x - plot_size().x;
    return vec2(max(0.5 * room, room - 0.54 * resolution.y), 0.5 * resolution.y);
}

float zoom() { return min(middle().x, middle().y) / VIEW; }

vec3 from_lamp(vec3 p) {
    vec3 right = normalize(cross(vec3(0, 1, 0), LAMP));
    return p * mat3(right, cross(LAMP, right), LAMP);
}

uint key_of(float z, uint atom) { return uint((z + DEPTH) * 2048.0) << 13 | atom; }
float depth_of(uint key) { return float(key >> 13) / 2048.0 - DEPTH; }
uint atom_of(uint key) { return key & 8191u; }

mat2 rotation(float angle) { return mat2(cos(angle), sin(angle), -sin(angle), cos(angle)); }

#pragma scene pass drag range(1)
void drag() {
    if (mouse.z * last_mouse.z > 0.0) turn += 3.0 * (mouse.xy - last_mouse.xy) / resolution.y;
    last_mouse = mouse.xyz;
}

#pragma scene pass follow range(positions)
void follow() {
    uint i = gl_GlobalInvocationID.x;
    Trail trail = trails[i];
    if (trail.frames++ == 0u) trail.recent = trail.past = positions[i];
    trail.recent = mix(trail.recent, positions[i], 0.3);
    trail.past = mix(trail.past, positions[i], 0.03);
    // In a crystal the two means agree, however hard the atom shakes.
    float wandered = distance(trail.recent, trail.past);
    trail.molten = mix(trail.molten, smoothstep(0.15, 0.55, wandered), 0.08);
    trails[i] = trail;

    vec3 p = trail.recent;
    float in_cut = min(p.x, min(p.y, p.z)) - 9.0 * (1.0 - cutaway);
    float shown = (1.0 - smoothstep(0.3, 0.6, in_cut) * step(0.01, cutaway))
                * (1.0 - smoothstep(10.0, 15.0, length(p)));  // Vapour fades with distance.
    p.xz = rotation(0.62 + 0.22 * sin(0.45 * time) - turn.x) * p.xz;
    p.yz = rotation(0.45 - turn.y) * p.yz;
    spheres[i] = vec4(p, RADIUS * shown);
}

void stamp(vec4 sphere, bool for_lamp) {
    vec2 size = for_lamp ? vec2(SHADOW_SIZE) : resolution;
    float scale = for_lamp ? 0.5 * SHADOW_SIZE / VIEW : zoom();
    vec2 centre = (for_lamp ? 0.5 * size : middle()) + scale * sphere.xy - 0.5;
    float radius = scale * sphere.w;
    int bottom = int(max(ceil(centre.y - radius), 0.0));
    int top = int(min(centre.y + radius, size.y - 1.0));
    for (int y = bottom + int(gl_GlobalInvocationID.y); y <= top; y += ROWS) {
        float chord2 = radius * radius - (y - centre.y) * (y - centre.y);
        float chord = sqrt(max(chord2, 0.0));
        int left = int(max(ceil(centre.x - chord), 0.0));
        int right = int(floor(min(centre.x + chord, size.x - 1.0)));
        for (int x = left; x <= right; x++) {
            float height = sqrt(max(chord2 - (x - centre.x) * (x - centre.x), 0.0)) / scale;
            uint key = key_of(sphere.z + height, gl_GlobalInvocationID.x);
            if (for_lamp) imageAtomicMax(nearest_to_lamp, ivec2(x, y), key);
            else imageAtomicMax(nearest, ivec2(x, y), key);
        }
    }
}

#pragma scene pass stamp_spheres range(spheres, ROWS) local_size(64)
void stamp_spheres() {
    vec4 sphere = spheres[gl_GlobalInvocationID.x];
    if (sphere.w < 0.02) return;
    stamp(sphere, false);
    stamp(vec4(from_lamp(sphere.xyz), sphere.w), true);
}

// Points that fill a disc evenly, like the seeds of a sunflower.
vec2 seed(int k) { return sqrt((k + 0.5) / SAMPLES) * vec2(cos(2.4 * k), sin(2.4 * k)); }

// How much of the sky and of the lamp each atom sees, going by the surfaces around it.
#pragma scene pass light range(spheres)
void light() {
    uint i = gl_GlobalInvocationID.x;
    vec3 p = spheres[i].xyz, seen = from_lamp(p);
    vec2 hidden = vec2(0.0);
    for (int k = 0; k < SAMPLES; k++) {
        vec2 near = clamp(middle() + zoom() * (p.xy + 3.2 * seed(k)), vec2(0), resolution - 1.0);
        vec2 lit = clamp(0.5 + 0.5 * (seen.xy + 0.7 * seed(k)) / VIEW, 0.0, 0.999) * SHADOW_SIZE;
        float above = depth_of(imageLoad(nearest, ivec2(near)).x) - p.z;
        float before = depth_of(imageLoad(nearest_to_lamp, ivec2(lit)).x) - seen.z;
        hidden += vec2(smoothstep(0.4, 2.9, above), smoothstep(0.7, 2.0, before));
    }
    looks[i] = vec3(1.0 - hidden / SAMPLES, trails[i].molten);
}

vec3 palette(float molten) {
    vec3 ice = vec3(0.09, 0.4, 1.0), rose = vec3(0.8, 0.2, 0.42), amber = vec3(1.0, 0.29, 0.03);
    return mix(mix(ice, rose, smoothstep(0.05, 0.5, molten)), amber, smoothstep(0.45, 0.9, molten));
}

vec3 shade(uint atom, vec2 at, vec3 background) {
    vec4 sphere = spheres[atom];
    vec2 across = (at - sphere.xy) / sphere.w;
    vec3 normal = vec3(across, sqrt(max(1.0 - dot(across, across), 0.0)));
    vec3 p = sphere.xyz + sphere.w * normal;
    vec3 look = looks[atom];
    float sky = look.x, lit = look.y, molten = look.z;

    vec3 tint = palette(molten);
    float gloss = pow(max(dot(normal, normalize(LAMP + vec3(0, 0, 1))), 0.0), 48.0);
    vec3 color = tint * 0.95 * lit * max(dot(normal, LAMP), 0.0)
               + tint * 0.24 * (0.25 + sky * sky) * normal.z
               + tint * tint * 0.22 * molten * normal.z  // The liquid glows.
               + tint.bgr * 0.05 * sky * max(dot(normal, vec3(0.8, -0.5, 0.3)), 0.0)
               + 0.55 * gloss * lit;
    color = mix(background, color, smoothstep(-14.0, 1.0, p.z));
    // Fading the last pixel of the rim hides its steps.
    return mix(background, color, smoothstep(0.0, 1.6, (1.0 - length(across)) * sphere.w * zoom()));
}

#pragma scene pass show
void show() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec2 at = (pixel + 0.5 - middle()) / zoom();
    vec3 color = vec3(0.002, 0.003, 0.007) + vec3(0.012, 0.018, 0.045) * exp(-dot(at, at) / 170.0);
    uint key = imageLoad(nearest, pixel).x;
    if (key != 0u) color = shade(atom_of(key), at, color);
    color = pow(1.0 - exp(-1.5 * color), vec3(1.0 / 2.2));

    vec2 corner = vec2(resolution.x - plot_size().x, 0.5 * (resolution.y - plot_size().y));
    vec2 on_plot = (pixel + 0.5 - floor(corner)) / plot_size();
    if (on_plot == clamp(on_plot, 0.0, 1.0)) {
        vec4 ink = textureLod(plot, on_plot, 0.0);
        color = mix(color, ink.rgb, ink.a);
    }
    imageStore(screen, pixel, vec4(color, 1.0));
}
