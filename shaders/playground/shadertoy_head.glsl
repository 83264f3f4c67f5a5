// In front of a Shadertoy shader, in place of what only a pixel shader has.
vec4 glc_frag_coord;
bool glc_discarded = false;

// An invocation has no neighbours to take a derivative from, so a shader that takes one is drawn
// by shadertoy.frag. These stand in while the sanitizer runs it as a compute shader.
float glc_derivative(float value) { return 1e-3; }
vec2 glc_derivative(vec2 value) { return vec2(1e-3); }
vec3 glc_derivative(vec3 value) { return vec3(1e-3); }
vec4 glc_derivative(vec4 value) { return vec4(1e-3); }
