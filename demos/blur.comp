#version 430
// Frosted glass: a Gaussian blur that teaches shared-memory tiles. Drag the glass with the mouse.
//
// Each blurred pixel needs the 13 x 13 pixels around it. Neighbours need nearly the same ones, so
// a work group reads its tile and the apron around it into shared memory once, and works there.

#define TILE 32
#define RADIUS 6
#define SPAN (TILE + 2 * RADIUS)
#define GLASS (resolution.y * 2 / 3)  // Its diameter

layout(rgba8) uniform image2D picture;
layout(rgba8) uniform image2D blurred;
layout(rgba8) writeonly uniform image2D screen;

uniform float time;
uniform vec2 resolution;
uniform vec4 mouse;
uniform float sigma = 4.0;       // The width of the Gaussian, in pixels
uniform bool show_tiles = true;  // Outline the work groups under the glass, and one's apron

#pragma scene slider sigma range(0.3, 6)

shared uint tile[SPAN][SPAN];  // Colours are packed into 4 bytes, since shared memory is small.
shared uint rows[SPAN][TILE];  // The tile, blurred along x only.

float weight(int offset) { return exp(-0.5 * offset * offset / (sigma * sigma)); }

vec2 glass_middle() {
    vec2 drift = vec2(0.22, 0.08) * sin(vec2(0.4, 0.7) * time);
    return mouse.z > 0.0 ? mouse.xy : resolution * (0.5 + drift);
}

#pragma scene pass blur range(GLASS + TILE, GLASS + TILE) local_size(TILE, TILE) whole_groups
void blur() {
    ivec2 first_tile = ivec2(floor((glass_middle() - 0.5 * GLASS) / TILE));
    ivec2 corner = (first_tile + ivec2(gl_WorkGroupID.xy)) * TILE;
    ivec2 local = ivec2(gl_LocalInvocationID.xy), last = imageSize(picture) - 1;

    // 1. Load the tile and its apron. They outnumber the invocations, so some load several pixels.
    for (int y = local.y; y < SPAN; y += TILE)
        for (int x = local.x; x < SPAN; x += TILE) {
            ivec2 source = clamp(corner + ivec2(x, y) - RADIUS, ivec2(0), last);
            tile[y][x] = packUnorm4x8(imageLoad(picture, source));
        }
    barrier();  // Wait for the others' loads. Remove this line, and the sanitizer finds a race.

    // 2. Blur along x, in the apron's rows too, since the next step reads them.
    for (int y = local.y; y < SPAN; y += TILE) {
        vec4 sum = vec4(0);
        for (int d = -RADIUS; d <= RADIUS; d++)
            sum += weight(d) * unpackUnorm4x8(tile[y][local.x + RADIUS + d]);
        rows[y][local.x] = packUnorm4x8(sum / sum.a);  // Alpha is 1, so it sums the weights.
    }
    barrier();

    // 3. Blur along y.
    vec4 sum = vec4(0);
    for (int d = -RADIUS; d <= RADIUS; d++)
        sum += weight(d) * unpackUnorm4x8(rows[local.y + RADIUS + d][local.x]);

    // Invocations off the screen could not return early: all must reach every barrier.
    ivec2 pixel = corner + local;
    if (pixel == clamp(pixel, ivec2(0), last)) imageStore(blurred, pixel, sum / sum.a);
}

#pragma scene pass paint once
void paint() {  // Something with sharp edges: striped quarter circles, joined at random.
    vec2 p = (gl_GlobalInvocationID.xy + 0.5 - 0.5 * resolution) / resolution.y;
    uvec2 square = uvec2(ivec2(floor(4.0 * p)) + 20);
    uint hash = square.x * 2654435769u ^ square.y * 2246822519u;
    vec2 q = fract(4.0 * p);
    if (hash * hash >> 31 == 1u) q.x = 1.0 - q.x;
    float across = abs((length(q) < 0.85 ? length(q) : length(1.0 - q)) - 0.5);
    float stripe = abs(min(round(10.0 * across), 3.0) - 10.0 * across);
    float ink = 1.0 - smoothstep(0.24, 0.34, stripe);
    ink *= length(q) < 0.85 ? 1.0 : smoothstep(0.85, 0.95, length(q));  // Shade what runs under.
    vec3 hue = 0.6 + 0.4 * cos(1.5 * p.x + 0.7 * p.y + 3.5 * across + vec3(0.6, 2.2, 3.7));
    vec3 color = mix(vec3(0.04, 0.04, 0.11), hue, ink);
    imageStore(picture, ivec2(gl_GlobalInvocationID.xy), vec4(color, 1));
}

#pragma scene pass show local_size(32, 4)
void show() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec3 glass = 1.25 * imageLoad(blurred, pixel).rgb + 0.06;
    if (show_tiles) {
        vec2 from_tile = abs(pixel + 0.5 - (floor(glass_middle() / TILE) + 0.5) * TILE);
        float outside = max(from_tile.x, from_tile.y) - 0.5 * TILE;
        if (pixel.x % TILE == 0 || pixel.y % TILE == 0) glass += 0.1;
        if (outside > 0.0 && outside < RADIUS) glass += outside < 1.0 ? 1.0 : 0.3;
    }
    float edge = distance(pixel + 0.5, glass_middle()) - (0.5 * GLASS - 1.0);
    vec3 color = imageLoad(picture, pixel).rgb * (1.0 - 0.8 * exp(-0.03 * max(edge, 0.0)));
    color = mix(glass, color, smoothstep(-1.0, 1.0, edge)) + 0.7 * max(1.0 - 0.6 * abs(edge), 0.0);
    imageStore(screen, pixel, vec4(color, 1));
}
