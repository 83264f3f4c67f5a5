// Hand-written CUDA peers for algorithms.py.

// The same method as pool_2x2.comp, so this shows what the memory allows.
extern "C" __global__ void max_pool(const float4* __restrict__ pixels, float4* __restrict__ result,
                                    unsigned result_width) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned top = 2 * (i + i / result_width * result_width), bottom = top + 2 * result_width;
    float4 a = pixels[top], b = pixels[top + 1], c = pixels[bottom], d = pixels[bottom + 1];
    result[i] = make_float4(
        fmaxf(fmaxf(a.x, a.y), fmaxf(c.x, c.y)), fmaxf(fmaxf(a.z, a.w), fmaxf(c.z, c.w)),
        fmaxf(fmaxf(b.x, b.y), fmaxf(d.x, d.y)), fmaxf(fmaxf(b.z, b.w), fmaxf(d.z, d.w)));
}

__device__ void add_pull(float3& sum, float4 here, float4 source, float softening_squared) {
    float x = source.x - here.x, y = source.y - here.y, z = source.z - here.z;
    float inverse = rsqrtf(fmaf(x, x, fmaf(y, y, fmaf(z, z, softening_squared))));
    float strength = source.w * inverse * inverse * inverse;
    sum.x += x * strength, sum.y += y * strength, sum.z += z * strength;
}

// Tiles in shared memory, and BODIES bodies for each thread. `count` is a multiple of 256 * BODIES.
template <int BODIES>
__device__ void gravity(const float4* bodies, float3* result, int count, float softening_squared) {
    __shared__ float4 tile[256];
    int own = blockIdx.x * 256 * BODIES + threadIdx.x;
    float4 here[BODIES];
    float3 sum[BODIES] = {};
    for (int b = 0; b < BODIES; b++) here[b] = bodies[own + b * 256];
    for (int first = 0; first < count; first += 256) {
        tile[threadIdx.x] = bodies[first + threadIdx.x];
        __syncthreads();
#pragma unroll 32
        for (int j = 0; j < 256; j++) {
            for (int b = 0; b < BODIES; b++) add_pull(sum[b], here[b], tile[j], softening_squared);
        }
        __syncthreads();
    }
    for (int b = 0; b < BODIES; b++) result[own + b * 256] = sum[b];
}

extern "C" __global__ void gravity_1(const float4* bodies, float3* result, int count, float soft) {
    gravity<1>(bodies, result, count, soft);
}

extern "C" __global__ void gravity_4(const float4* bodies, float3* result, int count, float soft) {
    gravity<4>(bodies, result, count, soft);
}
