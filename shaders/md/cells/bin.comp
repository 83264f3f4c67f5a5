#version 430
// Sorting, part 1: count the atoms in each cell. A scan of the counts then gives each cell its
// run of the sorted arrays, so a cell has no capacity to exceed.
#include "space.glsl"
layout(local_size_x = 256) in;

layout(std430) restrict readonly buffer Positions { uvec4 positions[]; };
layout(std430) restrict buffer Counts { uint counts[]; };
layout(std430) restrict writeonly buffer Tickets { uvec2 tickets[]; };  // The cell; a place in it.

uniform ivec3 cells;

void main() {
    uint i = gl_GlobalInvocationID.x;
    vec3 within;
    ivec3 cell = cell_of(positions[i].xyz, cells, within);
    int index = (cell.z * cells.y + cell.y) * cells.x + cell.x;
    tickets[i] = uvec2(index, atomicAdd(counts[index], 1u));
}
