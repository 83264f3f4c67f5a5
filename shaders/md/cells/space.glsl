// Space is cut into equal cubic tiles. A position is a tile, and a 32-bit fraction of the way
// across it on each axis. Fractions wrap around by themselves, so their difference is the
// separation from the nearest periodic image, as precise in one place as in any other.

uniform float unit;  // The side of a tile / 2^32.

vec3 separation(uvec3 to, uvec3 from) {
    return vec3(ivec3(to - from)) * unit;
}

// How many tile borders lie on the short way between two fractions: -1, 0 or 1 on each axis.
ivec3 crossings(uvec3 from, uvec3 to) {
    return ivec3(lessThan(to, from)) - ivec3(lessThan(ivec3(to - from), ivec3(0)));
}

// Lists hold four neighbours in a uvec4, and those of 32 atoms are interleaved, so that
// neighbouring invocations read neighbouring memory.
const uint INTERLEAVED = 32u;

uint list_start(uint atom, uint capacity) {
    return atom / INTERLEAVED * INTERLEAVED * (capacity / 4u) + atom % INTERLEAVED;
}
