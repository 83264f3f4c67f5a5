// The force on each atom from the atoms first..last, added to what earlier passes found.
// With MEASURE, its share of the energy and of the virial instead.
//
// A position is a whole number of lattice units plus a small part of one. Subtracting each
// separately keeps float32's full precision anywhere in a large box. whole.w is the species.
#include "../potential.glsl"

uniform vec4 wholes[];  // The streams again, as tables: a kernel can gather but not scatter,
uniform vec4 parts[];   // so each pair is worked out twice, once for each of its atoms.
uniform vec4 pairs[];   // For each two species.
uniform int species;
uniform int first, last;
uniform float unit;
uniform float box;  // In units; 0 for open space.

vec4 kernel(vec4 whole, vec4 part, vec4 earlier) {
    float per_box = box > 0.0 ? 1.0 / box : 0.0;
    vec4 sum = vec4(0.0);
    vec4 pair = pairs[0];
    for (int other = first; other < last; other++) {
        vec4 its_whole = wholes[other];
        vec3 units = whole.xyz - its_whole.xyz;
        vec3 rest = part.xyz - parts[other].xyz;
        units -= box * round((units + rest) * per_box);  // The nearest periodic image.
        vec3 d = (round(units) + rest) * unit;  // round() keeps a compiler from reordering the sum.
#if MIXTURE
        pair = pairs[int(whole.w) * species + int(its_whole.w)];
#endif
        vec3 term = lennard_jones(dot(d, d), pair, other != stream_index);
#if MEASURE
        sum.xy += 0.5 * term.xy;
#else
        sum.xyz += term.z * d;
#endif
    }
    return earlier + sum;
}
