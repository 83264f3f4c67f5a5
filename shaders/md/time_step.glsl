// The time step, and how both methods notice that a run has blown up.
uniform float dt;
uniform float longest_move;  // A step that is any longer could carry an atom through another.

// Comparing the bits catches NaN too, which a compiler may assume never occurs.
bool too_fast(vec3 velocity) {
    vec3 move = velocity * dt;
    return floatBitsToUint(dot(move, move)) > floatBitsToUint(longest_move * longest_move);
}
