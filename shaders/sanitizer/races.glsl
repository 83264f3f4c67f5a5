// Races and uninitialized reads, found in shadow words beside each cell of memory.
//
// A shadow word is   epoch | who | GLC_READ GLC_WRITE GLC_ATOMIC DIFFERS.
// An access raises the epoch with atomicMax, which wipes an older epoch's marks, then adds its own
// marks with atomicOr. `who` is an ID joined to its count of zero bits (a Berger code), so OR-ing
// in any other ID changes it. Whichever access comes last sees them all, whatever the scheduling.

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
uint glc_clashing(uint marks) {
    return ((marks & GLC_READ) != 0u ? GLC_WRITE | GLC_ATOMIC : 0u)
        | ((marks & GLC_WRITE) != 0u ? GLC_READ | GLC_ATOMIC : 0u)
        | ((marks & GLC_ATOMIC) != 0u ? GLC_READ | GLC_WRITE : 0u);
}

bool glc_clash(uint before, uint mine, uint who) {
    bool others = (before & ~mine & who) != 0u;
    bool clash = (before & glc_clashing(mine)) != 0u || ((before | mine) & DIFFERS) != 0u;
    if (others && !clash && (before & mine & GLC_WRITE) != 0u) glc_remarks |= GLC_COMPARE_VALUES;
    return others && clash;
}

#if DETAILED

// A word has room for an epoch and half a value, so the host runs once for each half.
uniform uint glc_value_shift;

uint glc_differs(uint at, uint epoch, uint access, uint value) {
    if ((access & GLC_WRITE) == 0u) return 0u;
    uint mine = epoch << 16 | (value >> glc_value_shift & 0xFFFFu);
    uint before = atomicMax(glc_words[at], mine);
    return before >> 16 == epoch && before != mine ? DIFFERS : 0u;
}

// To name a race's other access, the host replays while watching the one it knows.
uniform uvec4 glc_watched;       // access (0 when not watching), cell's address, invocation, value
uniform uvec3 glc_watched_when;  // epoch, fenced epoch, whether in shared memory

bool glc_meets_watched(bool is_shared, uint address, uint access, uint value, uint fenced) {
    if (address != glc_watched.y || is_shared != (glc_watched_when.z != 0u)) return false;
    bool differs = (access & glc_watched.x & GLC_WRITE) != 0u && value != glc_watched.w;
    if (glc_invocation == glc_watched.z) return false;
    if (!differs && (glc_clashing(access) & glc_watched.x) == 0u) return false;
    if (glc_group != glc_watched.z / GLC_GROUP_SIZE) return !is_shared;
    uint earlier = glc_epoch < glc_watched_when.x ? access : glc_watched.x;
    bool unfenced = !is_shared && fenced == glc_watched_when.y && earlier != GLC_READ;
    return glc_epoch == glc_watched_when.x || unfenced;
}

#else
#define glc_differs(at, epoch, access, value) 0u
#endif

#if SHARED_SHADOW

uniform uint glc_shared_base;

bool glc_shared(
    uint site, uint unset_site, uint access, bool inside, uint region, uint cell, uint value
) {
    if (!inside) return false;
    uint at = glc_shared_base + (glc_slot * GLC_SHARED_CELLS + cell) * GLC_SHARED_PLANES;
    uvec3 details = uvec3(region, cell, value), when = uvec3(glc_epoch, 0u, 0u);
    bool untouched = atomicMax(glc_words[at], STAMP(glc_epoch)) == 0u;
    glc_fault(untouched, unset_site, details, when);
    if (site == 0u) return false;
    uint mine = glc_local_code | access | glc_differs(at + 1u, glc_epoch, access, value);
    bool race = glc_clash(atomicOr(glc_words[at], glc_tracking ? mine : 0u), mine, LOCAL_MASK);
#if DETAILED
    if (glc_watched.x != 0u) race = glc_meets_watched(true, cell, access, value, 0u);
#endif
    return glc_fault(race && glc_tracking, site, details, when);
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
    if (!inside || cell >= glc_regions[region].y) return false;
    uint at = glc_regions[region].x + cell * GLC_DEVICE_PLANES;
    uint values = at + GLC_DEVICE_PLANES - 2u, fenced = glc_fenced_epoch[is_image];
    uint mine = glc_group_code | access | glc_differs(values, 1u, access, value);
    bool race = glc_clash(atomicOr(glc_words[at], mine), mine, ~FLAGS);
    if (glc_tracking) {
        mine = glc_local_code | access | glc_differs(values + 1u, fenced, access, value);
#if BARRIERS
        uint unfenced;
        if (access == GLC_READ) {
            unfenced = glc_words[at + 2u];
        } else {
            atomicMax(glc_words[at + 2u], STAMP(fenced));
            unfenced = atomicOr(glc_words[at + 2u], mine & ~GLC_READ);
        }
        if (unfenced >> GLC_EPOCH_SHIFT != fenced) unfenced = 0u;
        race = glc_clash(unfenced, mine, LOCAL_MASK) || race;
        atomicMax(glc_words[at + 1u], STAMP(glc_epoch));
#endif
        race = glc_clash(atomicOr(glc_words[at + 1u], mine), mine, LOCAL_MASK) || race;
    }
#if DETAILED
    if (glc_watched.x != 0u) race = glc_meets_watched(false, at, access, value, fenced);
#endif
    return glc_fault(race, site, uvec3(region, cell, value), uvec3(glc_epoch, fenced, 0u));
}

bool glc_device(
    uint site, uint is_image, uint access, bool inside, uint region, uvec2 cells, uint value
) {
    for (uint cell = cells.x; cell < cells.x + cells.y; cell++)
        glc_device(site, is_image, access, inside, region, cell, value);
    return true;
}

#endif
