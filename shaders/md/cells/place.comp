#version 430
// Sorting, part 2: write down which atoms are in each cell, in the order that they came.
layout(local_size_x = 256) in;

layout(std430) restrict readonly buffer Tickets { uvec2 tickets[]; };
layout(std430) restrict readonly buffer Starts { uint starts[]; };
layout(std430) restrict writeonly buffer Members { uint members[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    members[starts[tickets[i].x] + tickets[i].y] = i;
}
