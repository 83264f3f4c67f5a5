// The Lennard-Jones potential, u(r) = 4 epsilon ((sigma/r)^12 - (sigma/r)^6), cut off and not
// shifted. `pair` holds sigma^2, 4 epsilon and cutoff^2.
// Returns u, the virial r.f, and the factor that turns the separation into the force.
vec3 lennard_jones(float r2, vec4 pair, bool counts) {
    float inverse = counts && r2 < pair.z ? 1.0 / r2 : 0.0;
    float s2 = pair.x * inverse;
    float s6 = s2 * s2 * s2;
    float virial = pair.y * s6 * (12.0 * s6 - 6.0);
    return vec3(pair.y * s6 * (s6 - 1.0), virial, virial * inverse);
}
