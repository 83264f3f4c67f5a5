// The sanitizer's one buffer, and how a fault gets into it.

layout(std430) coherent buffer glc_Memory {
    uvec4 glc_samples[GLC_SITES * GLC_SAMPLES * 2u];
    uint glc_words[];
};

// Groups run in batches. Each group of a batch has a slot of scratch memory.
uniform uvec3 glc_group_strides, glc_batch_first, glc_batch_strides;
uint glc_group, glc_slot, glc_invocation;

uint glc_remarks = 0u;
uint glc_epoch = 1u;       // 1 + the barriers passed
bool glc_stopped = false;  // a loop was broken off, so what follows means nothing

uint glc_sum(uvec3 v) { return v.x + v.y + v.z; }

uint glc_mix(uint a, uint b) {
    a = (a + b * 0x9E3779B9u + 1u) * 0x2C1B3C6Du;
    return a ^ (a >> 15);
}

// Count a hit, and keep its details if it outranks those so far.
void glc_record(uint site, uint rank, uvec3 details, uvec3 more) {
    uint hits = atomicAdd(glc_words[GLC_COUNTERS + 2u * site], 1u);
    if (atomicMax(glc_words[GLC_COUNTERS + 2u * site + 1u], rank) < rank) {
        uint at = (site * GLC_SAMPLES + hits % GLC_SAMPLES) * 2u;
        glc_samples[at] = uvec4(~glc_invocation, details);
        glc_samples[at + 1u] = uvec4(~glc_invocation, more);
    }
}

#if DETAILED

bool glc_fault(bool failed, uint site, uvec3 details, uvec3 more) {
    if (failed && site != 0u && !glc_stopped) glc_record(site, ~glc_invocation, details, more);
    return failed;
}

#else

// The quick first run keeps only an invocation's first fault, in registers.
uint glc_first_site = 0u;
uvec3 glc_first = uvec3(0u), glc_first_more = uvec3(0u);

bool glc_fault(bool failed, uint site, uvec3 details, uvec3 more) {
    uint keep = uint(failed && site != 0u && glc_first_site == 0u && !glc_stopped);
    glc_first_site += keep * site;
    glc_first += keep * details;
    glc_first_more += keep * more;
    return failed;
}

#endif
