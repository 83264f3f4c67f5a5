// What the sanitizer puts ahead of a shader. glcompute/_sanitizer/rewrite/runtime.py sets the
// macros and the GLC_ constants. A check is passed a "site", the number of a place in the shader;
// site 0 turns it off. Functions return bool so that they fit in any comma expression.
#include "faults.glsl"
#include "values.glsl"
#if SHARED_SHADOW || DEVICE_SHADOW
#include "races.glsl"
#endif
#if LOOPS
#include "loops.glsl"
#endif
#if BARRIERS
#include "barriers.glsl"
#endif

// Never set. NVIDIA's compiler can crash once it proves that a shader records nothing.
uniform uint glc_zero;

void glc_begin() {
    glc_remarks = glc_zero;
    glc_kept = ~glc_zero;
    glc_group = glc_sum(gl_WorkGroupID * glc_group_strides);
    glc_slot = glc_sum((gl_WorkGroupID - glc_batch_first) * glc_batch_strides);
    glc_invocation = glc_group * GLC_GROUP_SIZE + gl_LocalInvocationIndex;
#if SHARED_SHADOW || DEVICE_SHADOW
    glc_begin_races();
#endif
#if LOOPS
    glc_blamed = glc_zero;
    glc_heed_stop();
#endif
}

#if LOOP_CAP
uniform uint glc_canary = 2u;
#endif

void glc_end() {
#if LOOP_CAP
    // Once the driver's budget is spent, every loop ends after one trip.
    uint trips = 0u;
    while (trips < glc_canary) trips++;
    if (trips < glc_canary) glc_remarks |= GLC_LOOP_CUT;
#endif
#if LOOPS
    glc_end_loops((glc_remarks & GLC_LOOP_CUT) != 0u);
#endif
    glc_end_faults();
}
