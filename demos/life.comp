#version 430
// Conway's Game of Life, from a mirrored soup. The left mouse button sows, the right erases.

#define CELL 5  // Pixels across

layout(r32ui) uniform uimage2D cells;  // 0 if dead, else the age in generations.
layout(r32ui) readonly uniform uimage2D before;
layout(rgba16f) uniform image2D embers;
layout(rgba16f) uniform image2D glow;
uniform sampler2D soft_glow;
layout(rgba8) writeonly uniform image2D screen;

uniform float time, delta_time;
uniform vec2 resolution;
uniform vec4 mouse;
uniform float speed = 15.0;  // Generations a second, and at most one a frame
uniform bool sow = true;     // Drop fresh soup now and then, so that life never settles

#pragma scene image cells size(resolution / CELL)
#pragma scene image before snapshot(cells)
#pragma scene image embers size(cells)
#pragma scene image glow size(cells)
#pragma scene image soft_glow view(glow)
#pragma scene slider speed range(1, 60) log

float random(uvec3 v) {
    uint h = v.x * 2654435769u ^ v.y * 2246822519u ^ v.z * 3266489917u;
    h = (h ^ h >> 15) * 2246822519u;
    return float((h ^ h >> 13) * 3266489917u >> 8) / 16777216.0;
}

// The rules treat all directions alike, so a soup with mirror symmetry keeps it for ever.
uint soup(ivec2 cell, uint batch) {
    ivec2 folded = abs(2 * cell + 1 - imageSize(cells));
    return uint(random(uvec3(max(folded.x, folded.y), min(folded.x, folded.y), batch)) < 0.4);
}

float from_middle(ivec2 cell) {
    return length(vec2(2 * cell + 1 - imageSize(cells))) / imageSize(cells).y;
}

#pragma scene pass seed range(cells) once
void seed() {
    ivec2 cell = ivec2(gl_GlobalInvocationID.xy);
    imageStore(cells, cell, uvec4(cos(11.0 * from_middle(cell)) > 0.0 ? soup(cell, 0u) : 0u));
}

// The rules. They read a snapshot, because the neighbours are being rewritten at this very
// moment. The edges wrap around.
uint next_age(ivec2 cell) {
    ivec2 size = imageSize(before);
    uint age = imageLoad(before, cell).x;
    int neighbours = -int(age > 0);
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            neighbours += int(imageLoad(before, (cell + ivec2(x, y) + size) % size).x > 0);
    return neighbours == 3 || (neighbours == 2 && age > 0) ? age + 1 : 0;
}

// Whether a clock with this many ticks a second ticks during the frame.
bool ticks(float rate) { return floor(rate * (time + delta_time)) > floor(rate * time); }

#pragma scene pass live range(cells)
void live() {
    ivec2 cell = ivec2(gl_GlobalInvocationID.xy);
    uint age = ticks(speed) ? next_age(cell) : imageLoad(before, cell).x;

    uint batch = uint(speed / 50.0 * (time + delta_time));
    float ring = 0.15 + 1.5 * fract(0.618 * batch);
    if (sow && ticks(speed / 50.0) && abs(from_middle(cell) - ring) < 0.06) age = soup(cell, batch);
    if (mouse.z + mouse.w > 0.0 && distance(cell + 0.5, mouse.xy / CELL) < 4.0)
        age = uint(mouse.z * random(uvec3(cell, 60.0 * time)) > 0.6);
    imageStore(cells, cell, uvec4(age));

    // The young are ice white, the old turn to gold, and the dead fade through blue.
    vec3 alive = mix(vec3(0.9, 0.36, 0.04), vec3(0.6, 1.3, 1.9), exp(-0.12 * (age - 1.0)));
    vec3 dead = imageLoad(embers, cell).rgb * exp(-delta_time * speed * vec3(0.08, 0.25, 0.08));
    imageStore(embers, cell, vec4(age > 0 ? alive : min(dead, vec3(0.025, 0.16, 0.4)), 1));
}

#pragma scene pass bloom range(glow)
void bloom() {
    ivec2 cell = ivec2(gl_GlobalInvocationID.xy), size = imageSize(embers);
    vec3 sum = vec3(0);
    for (int y = -4; y <= 4; y++)
        for (int x = -4; x <= 4; x++)
            sum += imageLoad(embers, clamp(cell + ivec2(x, y), ivec2(0), size - 1)).rgb
                 * exp(-0.8 * length(vec2(x, y)));
    imageStore(glow, cell, vec4(sum, 1));
}

#pragma scene pass show local_size(32, 4)
void show() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec2 uv = (pixel + 0.5) / resolution, place = uv * imageSize(embers);
    float bead = 1.0 - smoothstep(0.3, 0.52, length(fract(place) - 0.5));
    vec3 color = bead * (imageLoad(embers, ivec2(place)).rgb + vec3(0.001, 0.002, 0.006));
    color += 0.022 * textureLod(soft_glow, uv, 0.0).rgb;
    color *= 1.15 - 1.9 * dot(uv - 0.5, uv - 0.5);  // Darker corners.
    imageStore(screen, pixel, vec4(pow(1.0 - exp(-1.5 * color), vec3(1.0 / 2.2)), 1));
}
