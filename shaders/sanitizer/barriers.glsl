// barrier(), which starts a new epoch and leaves a trail for the host to compare.

uniform uint glc_trail_base, glc_fence_base;
uint glc_trail = 0u;   // a hash of every barrier so far, and of the loop trips and calls to it
uint glc_fences = 0u;  // since the last barrier: 1 for buffers, 2 for images

#if DETAILED && TRAILS

// To find where a group's trails part, the host replays while logging a window of its barriers.
uniform uvec3 glc_logged;  // 1 + the group, the window's first barrier, the log's address
uint glc_barriers = 0u;

void glc_log(uint site) {
    uint entry = glc_barriers - glc_logged.y;
    bool logs = glc_group + 1u == glc_logged.x && entry < GLC_LOG_LENGTH;
    uint at = glc_logged.z + (entry * GLC_GROUP_SIZE + gl_LocalInvocationIndex) * 2u;
    at = logs ? at : GLC_SPARE;
    glc_words[at] = site;
    glc_words[at + 1u] = glc_trail;
}

#endif

// A return is logged where the next barrier would be, to explain why none came.
void glc_returns(uint site) {
#if DETAILED && TRAILS
    glc_log(site);
#endif
}

void glc_barrier(uint site, uint path) {
#if TRAILS
    if (site != 0u) {
        // Stored first, since invocations that diverge may never get past the barrier.
        glc_trail = glc_mix(glc_mix(glc_trail, site), path);
        glc_words[glc_trail_base + glc_slot * GLC_GROUP_SIZE + gl_LocalInvocationIndex] = glc_trail;
#if DETAILED
        glc_log(site);
        glc_barriers++;
#endif
    }
#endif
#if FENCES
    // One invocation's fence counts for its group. Odd and even epochs use different words, so
    // nobody overwrites a word that another has yet to read.
    uint fences = glc_fence_base + glc_slot * 4u + (glc_epoch & 1u) * 2u;
    if ((glc_fences & 1u) != 0u) glc_words[fences] = glc_epoch;
    if ((glc_fences & 2u) != 0u) glc_words[fences + 1u] = glc_epoch;
    glc_fences = 0u;
#endif
    groupMemoryBarrier();
    barrier();
#if SHARED_SHADOW || DEVICE_SHADOW
    glc_tracking = glc_epoch < GLC_LAST_EPOCH;
    glc_remarks |= uint(!glc_tracking) * GLC_EPOCH_OVERFLOW;
#if FENCES
    uvec2 fenced = uvec2(glc_words[fences] == glc_epoch, glc_words[fences + 1u] == glc_epoch);
    glc_fenced_epoch += fenced * uint(glc_tracking);
#endif
    glc_epoch += uint(glc_tracking);
#endif
#if LOOPS
    glc_heed_stop();
#endif
}
