#version 430
// Every invocation writes down the IDs that it was given.
layout(std430) buffer Counter { uint count; };
layout(std430) writeonly buffer GlobalIDs { uvec3 global_id[]; };
layout(std430) writeonly buffer GroupIDs { uvec3 group_id[]; };
layout(std430) writeonly buffer LocalIDs { uvec3 local_id[]; };
layout(std430) writeonly buffer LocalIndices { uint local_index[]; };
layout(std430) writeonly buffer LocalSizes { uvec3 local_size[]; };
layout(std430) writeonly buffer GroupCounts { uvec3 groups[]; };

void main() {
    // The slot comes from a counter and not from the IDs under test. So a wrong ID cannot hide by
    // landing in a wrong slot, and an invocation that runs twice leaves two records.
    uint slot = atomicAdd(count, 1u);
    if (slot >= uint(local_index.length())) return;

    global_id[slot] = gl_GlobalInvocationID;
    group_id[slot] = gl_WorkGroupID;
    local_id[slot] = gl_LocalInvocationID;
    local_index[slot] = gl_LocalInvocationIndex;
    local_size[slot] = gl_WorkGroupSize;
    groups[slot] = gl_NumWorkGroups;
}
