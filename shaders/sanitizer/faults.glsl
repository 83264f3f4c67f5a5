// The sanitizer's one buffer, and how a fault gets into it.

layout(std430) coherent buffer glc_Memory {
    uvec4 glc_samples[GLC_SITES * GLC_SAMPLES * 2u];
    uint glc_words[];
};

// Groups run in batches. Each group of a batch has a slot of scratch memory.
uniform uvec3 glc_group_strides, glc_batch_first, glc_batch_strides;
uint glc_group, glc_slot, glc_invocation;

uint glc_remarks;
uint glc_epoch = 1u;       // 1 + the barriers passed
bool glc_stopped = false;  // a loop was broken off, so what follows means nothing

uint glc_sum(uvec3 v) { return v.x + v.y + v.z; }

uint glc_mix(uint a, uint b) {
    a = (a + b * 0x9E3779B9u + 1u) * 0x2C1B3C6Du;
    return a ^ (a >> 15);
}

// Count a site's hits, and keep these details if they outrank those so far.
void glc_record(uint site, uint hits, uint rank, uvec3 details, uvec3 more) {
    uint counters = GLC_COUNTERS + 4u * site;
    if (atomicAdd(glc_words[counters], hits) > ~hits) atomicAdd(glc_words[counters + 1u], 1u);
    if (atomicMax(glc_words[counters + 2u], rank) < rank) {
        uint at = (site * GLC_SAMPLES + atomicAdd(glc_words[counters + 3u], 1u) % GLC_SAMPLES) * 2u;
        glc_samples[at] = uvec4(~glc_invocation, details);
        glc_samples[at + 1u] = uvec4(~glc_invocation, more);
    }
}

// Checks are inlined at every access, and a branch in each makes drivers compile for minutes. So an
// invocation keeps only its lowest faulty site, in variables, and records it when it ends. If there
// were higher ones, the host replays with that site muted.
uniform uint glc_muted;  // sites up to this one
uint glc_kept, glc_kept_hits = 0u, glc_last_site = 0u;
uvec3 glc_kept_details = uvec3(0u), glc_kept_more = uvec3(0u);

#define LAST_RESORT 0x80000000u

void glc_keep(bool failed, uint key, uvec3 details, uvec3 more) {
    uint lower = uint(failed && key < glc_kept);
    glc_kept += lower * (key - glc_kept);
    glc_kept_hits = glc_kept_hits * (1u - lower) + uint(failed && key == glc_kept);
    glc_kept_details += lower * (details - glc_kept_details);
    glc_kept_more += lower * (more - glc_kept_more);
}

bool glc_fault(bool failed, uint site, uvec3 details, uvec3 more) {
    bool counts = failed && site > glc_muted && !glc_stopped;
    glc_last_site = max(glc_last_site, uint(counts) * site);
    glc_keep(counts, site, details, more);
    return failed;
}

void glc_end_faults() {
    if (glc_kept != ~0u) {
        uint site = glc_kept & ~LAST_RESORT;
        glc_record(site, glc_kept_hits, ~glc_invocation, glc_kept_details, glc_kept_more);
        atomicMax(glc_words[GLC_LAST_SITE], glc_last_site);
    }
    if (glc_remarks != 0u) atomicOr(glc_words[GLC_REMARKS], glc_remarks);
}
