#version 430
// 2x2 max pooling: each work group looks at one 2x2 tile, with one invocation for each number.
layout(local_size_x = 2, local_size_y = 2) in;
layout(std430) readonly buffer Numbers { int numbers[]; };
layout(std430) writeonly buffer Pooled { int pooled[]; };
layout(std430) writeonly buffer GlobalIDs { uint global_ids[]; };
layout(std430) writeonly buffer LocalIDs { uint local_ids[]; };

shared int tile[4];

void main() {
    uvec2 global = gl_GlobalInvocationID.xy, local = gl_LocalInvocationID.xy;
    uint i = global.y * gl_NumWorkGroups.x * gl_WorkGroupSize.x + global.x;
    global_ids[i] = 10u * global.x + global.y;
    local_ids[i] = 10u * local.x + local.y;

    tile[gl_LocalInvocationIndex] = numbers[i];
    barrier();  // Wait until all four are in the tile.

    if (gl_LocalInvocationIndex == 0u) {
        uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
        pooled[group] = max(max(tile[0], tile[1]), max(tile[2], tile[3]));
    }
}
