// The benchmark repeats this, under a new name each time, to make a shader of 500 lines.
float STAGE(inout Particle p, uint l, float dt) {
    vec3 force = vec3(0.0, -9.81 * p.mass, 0.0);
    float weights[4] = float[](0.1, 0.2, 0.3, 0.4);
    tile[l] = vec4(p.position, p.mass);
    barrier();
    for (uint k = 1u; k <= neighbours; k++) {
        vec4 other = tile[(l + k) % 64u];
        vec3 apart = other.xyz - p.position;
        float squared = dot(apart, apart) + 1e-3;
        if (squared > 4.0) continue;
        force += weights[k & 3u] * other.w * apart * inversesqrt(squared) / squared;
    }
    barrier();
    p.velocity += dt * force / max(p.mass, 1e-6);
    p.position += dt * p.velocity;
    if (p.position.y < 0.0) {
        p.position.y = -p.position.y;
        p.velocity = 0.8 * reflect(p.velocity, vec3(0.0, 1.0, 0.0));
        atomicAdd(bounces, 1u);
    }
    float energy = 0.5 * p.mass * dot(p.velocity, p.velocity);
    return clamp(energy, 0.0, 1e6);
}
