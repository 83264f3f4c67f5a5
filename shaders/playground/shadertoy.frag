// Follows a Shadertoy shader that needs derivatives, which only a pixel shader has.
out vec4 glc_color;
uniform uint glc_two = 2u;

void main() {
    glc_frag_coord = gl_FragCoord;
    vec4 color = vec4(0.0);
    mainImage(color, gl_FragCoord.xy);
    glc_color = glc_discarded ? vec4(0.0) : color;
#if WATCH_LOOPS
    // Once llvmpipe's loop budget is spent, every loop ends early. The pixels drawn are counted.
    uint trips = 0u;
    while (trips < glc_two) trips++;
    if (trips < glc_two) discard;
#endif
}
