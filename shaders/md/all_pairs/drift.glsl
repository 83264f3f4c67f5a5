// A step's change of position. An atom that has been too fast stays where it is.
uniform float dt_per_unit;

vec4 kernel(vec4 part, vec4 velocity) {
    return velocity.w > 0.0 ? part : part + dt_per_unit * velocity;
}
