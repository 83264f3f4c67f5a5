// Moves whole units from one half of a position to the other, exactly. With one output a pass,
// it takes two: one adds them to the whole, and one takes them from the part.
uniform float direction;

vec4 kernel(vec4 target, vec4 part) {
    return target + direction * round(part);
}
