#version 430
// List each atom's neighbours within `range`, which is the cutoff and a skin.
// Cells are thin along x and atoms are sorted by cell, so the part of a row of cells that the
// sphere touches is one run of memory.
#include "space.glsl"
#include "grid.glsl"
#include "status.glsl"
layout(local_size_x = 512) in;

uniform usamplerBuffer positions;
layout(std430) restrict readonly buffer Tiles { ivec4 tiles[]; };
layout(std430) restrict readonly buffer Starts { uint starts[]; };
layout(std430) restrict writeonly buffer Lists { uvec4 lists[]; };
layout(std430) restrict writeonly buffer Lengths { uint lengths[]; };

uniform uint first;
uniform uint capacity;
uniform int reach;  // How many rows the range spans to either side.
uniform float range;

uint i;
uvec3 own;
uint start;
uint found = 0u;
uvec4 latest = uvec4(0u);

void append(uint j) {
    latest = uvec4(latest.yzw, j);
    found++;
    // A full list is still counted, so that the host can make room for it.
    if (found % 4u == 0u && found <= capacity) {
        lists[start + (found / 4u - 1u) * INTERLEAVED] = latest;
    }
}

// Look through `count` cells, from cell `from` on, in a ring of `size` that starts at cell `ring`.
void search(int ring, int size, int from, int count, ivec3 tile) {
    bool wraps = from + count > size;
    uint begin = starts[ring + from];
    uint end = starts[ring + from + count - (wraps ? size : 0)];
    uint ring_end = end, ring_length = 0u;
    if (wraps) {
        ring_end = starts[ring + size];
        ring_length = ring_end - starts[ring];
    }
    for (uint at = begin; at < end + ring_length; at++) {
        uint j = at < ring_end ? at : at - ring_length;
        vec3 d = separation(texelFetch(positions, int(j)).xyz, own);
        if (dot(d, d) >= range * range || j == i) continue;
#if FOLDED
        if (in_box(tiles[j].xyz - tile) != ivec3(0)) continue;  // It only seems near.
#endif
        append(j);
    }
}

// The cells from `cell` to x = `last`, either of which may lie past the edge of the atom's tile.
void search_row(ivec3 cell, int last) {
    int count = min(last - cell.x + 1, cells.x);
    ivec3 beyond = ivec3(greaterThanEqual(cell, cells)) - ivec3(lessThan(cell, ivec3(0)));
    cell -= beyond * cells;
#if FOLDED
    ivec3 tile = tiles[i].xyz + beyond;
    int size = cells.x * cells.y * cells.z, here = min(count, cells.x - cell.x);
    search(0, size, index_of(cell, tile), here, tile);
    tile.x++;
    if (here < count) search(0, size, index_of(ivec3(0, cell.yz), tile), count - here, tile);
#else
    search(index_of(ivec3(0, cell.yz), ivec3(0)), cells.x, cell.x, count, ivec3(0));
#endif
}

void main() {
    i = first + gl_GlobalInvocationID.x;
    own = texelFetch(positions, int(i)).xyz;
    start = list_start(gl_GlobalInvocationID.x, capacity);
    vec3 within;
    ivec3 cell = cell_of(own, within);
    vec3 width = 4294967296.0 * unit / vec3(cells);

    for (int dz = -reach; dz <= reach; dz++) {
        for (int dy = -reach; dy <= reach; dy++) {
            vec2 offset = vec2(dy, dz);
            vec2 gap = max(max(offset - within.yz, within.yz - offset - 1.0), 0.0) * width.yz;
            float left = range * range - dot(gap, gap);
            if (left <= 0.0) continue;
            float half_chord = min(sqrt(left) / width.x, 0.5 * float(cells.x));
            int low = int(floor(within.x - half_chord)), high = int(floor(within.x + half_chord));
            search_row(cell + ivec3(low, dy, dz), cell.x + high);
        }
    }

    for (int pad = 0; pad < 3; pad++) {
        if (found % 4u != 0u) append(i);
    }
    lengths[i] = min(found, capacity) / 4u;
    if (found > capacity) atomicMax(status.needed, found);
}
