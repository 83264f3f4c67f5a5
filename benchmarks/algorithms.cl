// Hand-written OpenCL peers for algorithms.py.

kernel void max_pool(global const float* pixels, global float* result) {
    size_t x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
    float2 top = vload2(2 * y * width + x, pixels);
    float2 bottom = vload2((2 * y + 1) * width + x, pixels);
    result[y * width + x] = max(max(top.x, top.y), max(bottom.x, bottom.y));
}

float3 pull(float3 here, float4 source, float softening_squared) {
    float3 d = source.xyz - here;
    float inverse = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + softening_squared);
    return d * (source.w * inverse * inverse * inverse);
}

kernel void gravity_plain(global const float4* bodies, global float* result, int n, float soft) {
    float3 here = bodies[get_global_id(0)].xyz, sum = 0.0f;
    for (int j = 0; j < n; j++) sum += pull(here, bodies[j], soft);
    vstore3(sum, get_global_id(0), result);
}

kernel void gravity_tiled(global const float4* bodies, global float* result, int n, float soft) {
    local float4 tile[64];
    float3 here = bodies[get_global_id(0)].xyz, sum = 0.0f;
    for (int first = 0; first < n; first += 64) {
        tile[get_local_id(0)] = bodies[first + get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < 64; j++) sum += pull(here, tile[j], soft);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    vstore3(sum, get_global_id(0), result);
}

// Vectorised by hand: a work-item has 16 bodies, one in each lane.
kernel void gravity_wide(global const float4* bodies, global float* result, int n, float soft) {
    int own = 16 * get_global_id(0);
    float rows[3][16];
    for (int b = 0; b < 16; b++) {
        float4 body = bodies[own + b];
        rows[0][b] = body.x, rows[1][b] = body.y, rows[2][b] = body.z;
    }
    float16 x = vload16(0, rows[0]), y = vload16(0, rows[1]), z = vload16(0, rows[2]);
    float16 sum_x = 0.0f, sum_y = 0.0f, sum_z = 0.0f;
    for (int j = 0; j < n; j++) {
        float4 source = bodies[j];
        float16 dx = source.x - x, dy = source.y - y, dz = source.z - z;
        float16 inverse = rsqrt(dx * dx + dy * dy + dz * dz + soft);
        float16 strength = source.w * inverse * inverse * inverse;
        sum_x += dx * strength, sum_y += dy * strength, sum_z += dz * strength;
    }
    vstore16(sum_x, 0, rows[0]), vstore16(sum_y, 0, rows[1]), vstore16(sum_z, 0, rows[2]);
    for (int b = 0; b < 16; b++) {
        vstore3((float3)(rows[0][b], rows[1][b], rows[2][b]), own + b, result);
    }
}
