// The `move` pass of demos/particles.comp in CUDA, with its default sliders and no mouse.

constexpr float TAU = 6.2831853f, LIFETIME = 6.0f, DRAG = 1.1f;

__device__ float spread(unsigned i) { return (i * 2654435769u >> 8) / 16777216.0f; }

__device__ float age(unsigned i, float t) {
    float lives = t / LIFETIME + float(i) / COUNT;
    return LIFETIME * (lives - floorf(lives));
}

__device__ void add_eddy(float2 &flow, float4 p, float x, float y, float phase) {
    float push = 1.3f / (x * x + y * y) * sinf(p.x * x + p.y * y + phase);
    flow.x -= y * push;
    flow.y += x * push;
}

extern "C" __global__ void move(float4 *particles, unsigned *hits, float time, float delta_time) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= COUNT) return;
    float4 p = particles[i];
    float lived = age(i, time + delta_time);
    if (lived < age(i, time)) {
        float angle = TAU * spread(i), t = time + delta_time - lived;
        float out = 0.12f + 0.1f * (sinf(5 * angle + 1.9f * t) + sinf(8 * angle - 2.7f * t));
        float c = cosf(angle), s = sinf(angle);
        p = make_float4(0.38f * c, 0.38f * s, out * c - 0.75f * s, out * s + 0.75f * c);
    }
    float2 flow = make_float2(0.2f * p.x, -0.16f * p.y);
    add_eddy(flow, p, 4.1f, 1.9f, 0.5f * time);
    add_eddy(flow, p, -2.7f, 4.7f, 1 - 0.7f * time);
    add_eddy(flow, p, 7.1f, -4.3f, 0.9f * time);
    add_eddy(flow, p, 3.1f, 9.7f, 2 - 1.1f * time);
    float dt = fminf(lived, delta_time);
    p.z += dt * DRAG * (flow.x - p.z);
    p.w += dt * DRAG * (flow.y - p.w);
    p.x += dt * p.z;
    p.y += dt * p.w;
    particles[i] = p;

    float x = 0.5f * (p.x * HEIGHT + WIDTH), y = 0.5f * (p.y * HEIGHT + HEIGHT);
    int layer = fminf(fmaxf(4.5f * sqrtf(p.z * p.z + p.w * p.w) - 0.4f + i % 64 / 64.0f, 0), 3);
    float left = __saturatef(2 - 2 * lived / LIFETIME), fade = left * left * (3 - 2 * left);
    if (x >= 0 && y >= 0 && x < WIDTH && y < HEIGHT)
        atomicAdd(&hits[(layer * HEIGHT + int(y)) * WIDTH + int(x)], unsigned(100 * fade));
}
