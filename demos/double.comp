#version 430
// Each invocation doubles one number, and notes which invocation it was.
layout(local_size_x = 4) in;
layout(std430) readonly buffer Numbers { int numbers[]; };
layout(std430) writeonly buffer Doubled { int doubled[]; };
layout(std430) writeonly buffer GlobalIDs { uint global_ids[]; };
layout(std430) writeonly buffer LocalIDs { uint local_ids[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    doubled[i] = 2 * numbers[i];
    global_ids[i] = i;
    local_ids[i] = gl_LocalInvocationID.x;
}
