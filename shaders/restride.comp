#version 430
// Copies an array of 32-bit words between two layouts, each given as NumPy gives one: by an offset
// and a stride for each axis. This is how a device array of shape (n, 3) fits a vec3[].
layout(local_size_x = 256) in;
layout(std430) readonly buffer Source { uint source[]; };
layout(std430) writeonly buffer Target { uint target[]; };
uniform uint shape[AXES], source_strides[AXES], target_strides[AXES];
uniform uint source_offset, target_offset;

void main() {
    uint rest = gl_GlobalInvocationID.x, from = source_offset, to = target_offset;
    for (int axis = AXES - 1; axis >= 0; axis--) {
        uint index = rest % shape[axis];
        rest /= shape[axis];
        from += index * source_strides[axis];
        to += index * target_strides[axis];
    }
    target[to] = source[from];
}
