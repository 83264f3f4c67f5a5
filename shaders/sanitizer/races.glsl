// Races and uninitialized reads, found in shadow words beside each cell of memory.
//
// A shadow word is   epoch | who | GLC_READ GLC_WRITE GLC_ATOMIC DIFFERS.
// An access raises the epoch with atomicMax, which wipes an older epoch's marks, then adds its own
// marks with atomicOr. `who` is an ID joined to its count of zero bits (a Berger code), so OR-ing
// in any other ID changes it. Whichever access comes last sees them all, whatever the scheduling.
// To do without a branch, an access that should leave no mark goes to a spare address.

#define DIFFERS 8u  // two different values were written
#define FLAGS 15u
#define STAMP(epoch) ((epoch) << GLC_EPOCH_SHIFT)
#define LOCAL_MASK (STAMP(1u) - 1u - FLAGS)

uint glc_local_code, glc_group_code;
bool glc_tracking = true;           // until the epoch overflows
uvec2 glc_fenced_epoch = uvec2(1u); // counts only barriers that come with a buffer or image fence

uint glc_code(uint id, uint bits) {
    id &= (1u << bits) - 1u;
    return (id | (bits - uint(bitCount(id))) << bits) << 4;
}

void glc_begin_races() {
#if BY_SUBGROUP
    glc_local_code = glc_code(gl_SubgroupID, GLC_LOCAL_BITS);
#else
    glc_local_code = glc_code(gl_LocalInvocationIndex, GLC_LOCAL_BITS);
#endif
    glc_group_code = glc_code(glc_group, GLC_GROUP_BITS);
}

// The kinds of access that clash with these. Two writes clash only if their values differ.
#define CLASHING(access) ( \
    uint((access & (GLC_WRITE | GLC_ATOMIC)) != 0u) * GLC_READ \
    | uint((access & (GLC_READ | GLC_ATOMIC)) != 0u) * GLC_WRITE \
    | uint((access & (GLC_READ | GLC_WRITE)) != 0u) * GLC_ATOMIC)

bool glc_clash(uint before, uint mine, uint clashing, uint who) {
    bool others = (before & ~mine & who) != 0u;
    bool clash = ((before & clashing) | ((before | mine) & DIFFERS)) != 0u;
    bool undecided = others && !clash && (before & mine & GLC_WRITE) != 0u;
    glc_remarks |= uint(undecided) * GLC_COMPARE_VALUES;
    return others && clash;
}

#if DETAILED

// A word has room for an epoch and half a value, so the host runs once for each half.
uniform uint glc_value_shift;

uint glc_differs(uint at, uint epoch, uint access, uint value) {
    uint mine = epoch << 16 | (value >> glc_value_shift & 0xFFFFu);
    uint before = (access & GLC_WRITE) != 0u ? atomicMax(glc_words[at], mine) : mine;
    return uint(before >> 16 == epoch && before != mine) * DIFFERS;
}

// To name a race's other access, the host replays while watching the one it knows.
uniform uvec4 glc_watched;       // access (0 when not watching), cell's address, invocation, value
uniform uvec3 glc_watched_when;  // epoch, fenced epoch, whether in shared memory

bool glc_meets_watched(bool is_shared, uint address, uint access, uint value, uint fenced) {
    bool same_cell = address == glc_watched.y && is_shared == (glc_watched_when.z != 0u);
    bool differs = (access & glc_watched.x & GLC_WRITE) != 0u && value != glc_watched.w;
    bool clash = differs || (CLASHING(access) & glc_watched.x) != 0u;
    bool same_group = glc_group == glc_watched.z / GLC_GROUP_SIZE;
    bool read_first = glc_epoch < glc_watched_when.x && access == GLC_READ
        || glc_epoch > glc_watched_when.x && glc_watched.x == GLC_READ;
    bool unfenced = !is_shared && fenced == glc_watched_when.y && !read_first;
    bool unordered = same_group && (glc_epoch == glc_watched_when.x || unfenced)
        || !same_group && !is_shared;
    return same_cell && clash && unordered && glc_invocation != glc_watched.z;
}

#define glc_race glc_fault

#else

#define glc_differs(at, epoch, access, value) 0u

// The detailed form will look into it. This is kept only in case that does not see it again.
bool glc_race(bool failed, uint site, uvec3 details, uvec3 when) {
    glc_remarks |= uint(failed) * GLC_RACED;
    glc_keep(failed && !glc_stopped, site | LAST_RESORT, details, when);
    return failed;
}

#endif

#if SHARED_SHADOW

uniform uint glc_shared_base;

bool glc_shared(
    uint site, uint unset_site, uint access, bool inside, uint region, uint cell, uint value
) {
    uint at = glc_shared_base + (glc_slot * GLC_SHARED_CELLS + cell) * GLC_SHARED_PLANES;
    at = inside ? at : GLC_SPARE;
    uvec3 details = uvec3(region, cell, value), when = uvec3(glc_epoch, 0u, 0u);
    bool untouched = atomicMax(glc_words[at], STAMP(glc_epoch)) == 0u;
    glc_fault(untouched && inside, unset_site, details, when);
    bool counts = inside && glc_tracking && site != 0u;
    at = counts ? at : GLC_SPARE;
    uint mine = glc_local_code | access | glc_differs(at + 1u, glc_epoch, access, value);
    uint before = atomicOr(glc_words[at], mine) * uint(counts);
    bool race = glc_clash(before, mine, CLASHING(access), LOCAL_MASK);
#if DETAILED
    bool meets = glc_meets_watched(true, cell, access, value, 0u);
    race = glc_watched.x == 0u && race || meets && counts;
#endif
    return glc_race(race, site, details, when);
}

bool glc_shared(
    uint site, uint unset_site, uint access, bool inside, uint region, uvec2 cells, uint value
) {
    for (uint cell = cells.x; cell < cells.x + cells.y; cell++)
        glc_shared(site, unset_site, access, inside, region, cell, value);
    return true;
}

#endif

#if DEVICE_SHADOW

uniform uvec2 glc_regions[GLC_REGIONS];  // where each buffer's or image's shadow starts; its cells

// A cell's words: 0 among groups, 1 within a group, 2 within a group until a fence, then values.
// barrier() alone orders a read before a later write, but does not make a write visible.
bool glc_device(
    uint site, uint is_image, uint access, bool inside, uint region, uint cell, uint value
) {
    bool counts = inside && cell < glc_regions[region].y;
    uint at = glc_regions[region].x + cell * GLC_DEVICE_PLANES;
    at = counts ? at : GLC_SPARE;
    uint values = at + GLC_DEVICE_PLANES - 2u, fenced = glc_fenced_epoch[is_image];
    uint clashing = CLASHING(access), within = uint(counts && glc_tracking);
    uint mine = glc_group_code | access | glc_differs(values, 1u, access, value);
    bool race = glc_clash(atomicOr(glc_words[at], mine) * uint(counts), mine, clashing, ~FLAGS);
    mine = (glc_local_code | access | glc_differs(values + 1u, fenced, access, value)) * within;
#if BARRIERS
    uint unfenced;
    if (access == GLC_READ) {
        unfenced = glc_words[at + 2u];
    } else {
        atomicMax(glc_words[at + 2u], STAMP(fenced));
        unfenced = atomicOr(glc_words[at + 2u], mine & ~GLC_READ);
    }
    unfenced *= within * uint(unfenced >> GLC_EPOCH_SHIFT == fenced);
    race = glc_clash(unfenced, mine, clashing, LOCAL_MASK) || race;
    atomicMax(glc_words[at + 1u], STAMP(glc_epoch));
#endif
    uint before = atomicOr(glc_words[at + 1u], mine) * within;
    race = glc_clash(before, mine, clashing, LOCAL_MASK) || race;
#if DETAILED
    bool meets = glc_meets_watched(false, at, access, value, fenced);
    race = glc_watched.x == 0u && race || meets && counts;
#endif
    return glc_race(race, site, uvec3(region, cell, value), uvec3(glc_epoch, fenced, 0u));
}

bool glc_device(
    uint site, uint is_image, uint access, bool inside, uint region, uvec2 cells, uint value
) {
    for (uint cell = cells.x; cell < cells.x + cells.y; cell++)
        glc_device(site, is_image, access, inside, region, cell, value);
    return true;
}

#endif
