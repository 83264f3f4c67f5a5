#version 430
// List each atom's neighbours within `range`, which is the cutoff and a skin.
// Cells are thin along x and atoms are sorted by cell, so the part of a row of cells that the
// sphere touches is one run of memory.
#include "space.glsl"
#include "status.glsl"
layout(local_size_x = 512) in;

layout(std430) restrict readonly buffer Positions { uvec4 positions[]; };
layout(std430) restrict readonly buffer Tiles { ivec4 tiles[]; };
layout(std430) restrict readonly buffer Starts { uint starts[]; };
layout(std430) restrict writeonly buffer Lists { uvec4 lists[]; };
layout(std430) restrict writeonly buffer Lengths { uint lengths[]; };

uniform uint first;
uniform uint capacity;
uniform ivec3 cells;
uniform int reach;  // How many rows the range spans to either side.
uniform float range;
uniform int tiles_in_box;  // Along one side; 0 for open space.

uint i;
uvec3 own;
uint start;
uint found = 0u;
uvec4 latest = uvec4(0u);

void append(uint j) {
    latest = uvec4(latest.yzw, j);
    found++;
    // A full list is still counted, so that the host can make room for it.
    if (found % 4u == 0u && found <= capacity) lists[start + (found / 4u - 1u) * INTERLEAVED] = latest;
}

// Whether an atom whose fraction is near is near itself, and not in some tile far away.
bool is_really_near(uint j, uvec3 other) {
#if FOLDED
    ivec3 apart = abs(tiles[j].xyz - tiles[i].xyz - crossings(own, other));
    return (tiles_in_box > 0 ? apart % tiles_in_box : apart) == ivec3(0);
#else
    return true;
#endif
}

int wrapped(int cell, int count) {
    return cell < 0 ? cell + count : cell >= count ? cell - count : cell;
}

// `from` and `count` are cells along a row, which is a ring.
void search(int row, int from, int count) {
    bool wraps = from + count > cells.x;
    uint begin = starts[row + from];
    uint end = starts[row + from + count - (wraps ? cells.x : 0)];
    uint row_end = end, row_length = 0u;
    if (wraps) {
        row_end = starts[row + cells.x];
        row_length = row_end - starts[row];
    }
    for (uint at = begin; at < end + row_length; at++) {
        uint j = at < row_end ? at : at - row_length;
        uvec3 other = positions[j].xyz;
        vec3 d = separation(other, own);
        if (dot(d, d) < range * range && j != i && is_really_near(j, other)) append(j);
    }
}

void main() {
    i = first + gl_GlobalInvocationID.x;
    own = positions[i].xyz;
    start = list_start(gl_GlobalInvocationID.x, capacity);
    vec3 within;
    ivec3 cell = cell_of(own, cells, within);
    vec3 width = 4294967296.0 * unit / vec3(cells);

    for (int dz = -reach; dz <= reach; dz++) {
        for (int dy = -reach; dy <= reach; dy++) {
            vec2 offset = vec2(dy, dz);
            vec2 gap = max(max(offset - within.yz, within.yz - offset - 1.0), 0.0) * width.yz;
            float left = range * range - dot(gap, gap);
            if (left <= 0.0) continue;
            float half_chord = min(sqrt(left) / width.x, 0.5 * float(cells.x));
            int low = int(floor(within.x - half_chord)), high = int(floor(within.x + half_chord));
            int row = wrapped(cell.z + dz, cells.z) * cells.y + wrapped(cell.y + dy, cells.y);
            search(row * cells.x, wrapped(cell.x + low, cells.x), min(high - low + 1, cells.x));
        }
    }

    for (int pad = 0; pad < 3; pad++) {
        if (found % 4u != 0u) append(i);
    }
    lengths[i] = min(found, capacity) / 4u;
    if (found > capacity) atomicMax(status.needed, found);
}
