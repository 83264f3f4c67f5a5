#version 430
// Sorting, part 1: count the atoms in each cell. A scan of the counts then gives each cell its
// run of the sorted arrays, so a cell has no capacity to exceed.
#include "space.glsl"
#include "grid.glsl"
layout(local_size_x = 256) in;

layout(std430) restrict readonly buffer Positions { uvec4 positions[]; };
layout(std430) restrict readonly buffer Anchors { uvec4 anchors[]; };
layout(std430) restrict readonly buffer Tiles { ivec4 tiles[]; };
layout(std430) restrict buffer Counts { uint counts[]; };
layout(std430) restrict writeonly buffer Tickets { uvec2 tickets[]; };  // The cell; a place in it.

void main() {
    uint i = gl_GlobalInvocationID.x;
    uvec3 fraction = positions[i].xyz;
    vec3 within;
    ivec3 tile = tiles[i].xyz + crossings(anchors[i].xyz, fraction);
    int index = index_of(cell_of(fraction, within), tile);
    tickets[i] = uvec2(index, atomicAdd(counts[index], 1u));
}
