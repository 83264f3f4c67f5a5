#version 430
// Sorting, part 3: move the atoms, so that those near in space are near in memory. Within a cell
// they keep their order rather than that of the atomics, so every run gives the same bits.
#include "space.glsl"
layout(local_size_x = 256) in;

layout(std430) restrict readonly buffer Tickets { uvec2 tickets[]; };
layout(std430) restrict readonly buffer Starts { uint starts[]; };
layout(std430) restrict readonly buffer Members { uint members[]; };
layout(std430) restrict readonly buffer Positions { uvec4 positions[]; };
layout(std430) restrict readonly buffer Velocities { vec4 velocities[]; };
layout(std430) restrict readonly buffer Anchors { uvec4 anchors[]; };
layout(std430) restrict readonly buffer Tiles { ivec4 tiles[]; };
layout(std430) restrict writeonly buffer NewPositions { uvec4 new_positions[]; };
layout(std430) restrict writeonly buffer NewVelocities { vec4 new_velocities[]; };
layout(std430) restrict writeonly buffer NewTiles { ivec4 new_tiles[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint cell = tickets[i].x;
    uint start = starts[cell], end = starts[cell + 1u];
    uint place = start;
    for (uint at = start; at < end; at++) place += uint(members[at] < i);

    uvec4 position = positions[i];
    new_positions[place] = position;
    new_velocities[place] = velocities[i];
    new_tiles[place] = tiles[i] + ivec4(crossings(anchors[i].xyz, position.xyz), 0);
}
