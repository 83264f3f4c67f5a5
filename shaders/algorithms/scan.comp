#version 430
// Running sums in one dispatch, for GPUs: each element is read once and written once.
//
// A group takes one tile, and needs the sum of all tiles before it. So each group posts its tile's
// total on a board as soon as it has it, and the last group in each row of GROUP tiles also posts
// the row's total. What lies before a tile is then some whole rows and some tiles of its own row.
// The additions are the same whichever group gets there first, so results never vary.
//
// OpenGL does not promise that other groups make progress while this one waits. A group therefore
// looks at the board only `patience` times, and then works out the missing totals itself. That is
// the "decoupled fallback" of Smith, Levien and Owens.
#include "group.glsl"
#include "prefixes.glsl"

#ifndef QUADS
#define QUADS 8u  // Quads that each invocation keeps in registers.
#endif
const uint TILE = GROUP * QUADS;
const uint NOBODY = GROUP;

// The tiles' totals, and then the rows'. Each word of a note has half of the total and a 16-bit
// stamp, which is new for each call. So a half-written or stale note is never taken for a total.
layout(std430) coherent volatile buffer Board { uvec2 board[]; };
uniform uint stamp;
uniform uint patience;

shared uint first_in_need;

void post(uint place, T total) {
    uvec2 halves = uvec2(TO_BITS(total) >> 16, TO_BITS(total) & 0xffffu);
    if (gl_LocalInvocationIndex == 0u) board[place] = halves | (stamp << 16);  // sanitize: ignore race
}

bool await(uint place, inout T total) {
    for (uint look = 0u; look < patience; look++) {
        uvec2 note = board[place];  // sanitize: ignore race
        if (note >> 16 == uvec2(stamp)) {
            total = FROM_BITS(note.x << 16 | note.y & 0xffffu);
            return true;
        }
    }
    return false;
}

// The lowest invocation that has waited in vain, or NOBODY.
uint next_in_need(bool satisfied) {
    barrier();
    if (gl_LocalInvocationIndex == 0u) first_in_need = NOBODY;
    barrier();
    if (!satisfied) atomicMin(first_in_need, gl_LocalInvocationIndex);
    barrier();
    return first_in_need;
}

// Each team has one stretch of the tile, and its lanes read neighbouring quads.
uint own_quad(uint tile, uint k) { return tile * TILE + (TEAM * QUADS + k) * LANES + LANE; }

T recount_tile(uint tile) {
    T mine = T(0);
    for (uint k = 0u; k < QUADS; k++) mine = combine(mine, combine(quads[own_quad(tile, k)]));
    return group_total(mine);
}

// The sum of a row's first few tiles. Each invocation fetches one tile's total.
T sum_of_tiles(uint row, uint tiles) {
    uint me = gl_LocalInvocationIndex;
    T mine = T(0);
    bool satisfied = me >= tiles || await(row * GROUP + me, mine);
    for (uint who = next_in_need(satisfied); who != NOBODY; who = next_in_need(satisfied)) {
        T total = recount_tile(row * GROUP + who);
        if (me == who) {
            mine = total;
            satisfied = true;
        }
    }
    return group_total(mine);
}

// The sum of the first few rows, in the same way.
T sum_of_rows(uint rows) {
    uint me = gl_LocalInvocationIndex;
    T sum = T(0);
    for (uint first = 0u; first < rows; first += GROUP) {
        T mine = T(0);
        bool satisfied = first + me >= rows || await(gl_NumWorkGroups.x + first + me, mine);
        for (uint who = next_in_need(satisfied); who != NOBODY; who = next_in_need(satisfied)) {
            T total = combine(sum_of_tiles(first + who, GROUP - 1u),
                              recount_tile((first + who) * GROUP + GROUP - 1u));
            if (me == who) {
                mine = total;
                satisfied = true;
            }
        }
        sum = combine(sum, group_total(mine));
    }
    return sum;
}

void main() {
    uint tile = gl_WorkGroupID.x, row = tile / GROUP, column = tile % GROUP;
    bool whole = (tile + 1u) * TILE <= count / 4u;

    T4 held[QUADS];
    if (whole) {
        for (uint k = 0u; k < QUADS; k++) held[k] = quads[own_quad(tile, k)];
    } else {
        for (uint k = 0u; k < QUADS; k++) held[k] = padded_quad(own_quad(tile, k));
    }
    T mine = T(0), in_tile;
    for (uint k = 0u; k < QUADS; k++) mine = combine(mine, combine(held[k]));
    T total = group_total(mine, in_tile);
    post(tile, total);

    // Scan within the tile now, while the other groups' notes are on their way.
    for (uint k = 0u; k < QUADS; k++) {
        T lanes_before, all_lanes = team_scan(combine(held[k]), lanes_before);
        held[k] = prefixes(held[k], combine(in_tile, lanes_before));
        in_tile = combine(in_tile, all_lanes);
    }

    T in_row = sum_of_tiles(row, column);
    if (column == GROUP - 1u) post(gl_NumWorkGroups.x + row, combine(in_row, total));
    T before = combine(sum_of_rows(row), in_row);

    if (whole) {
        for (uint k = 0u; k < QUADS; k++) result_quads[own_quad(tile, k)] = before + held[k];
    } else {
        for (uint k = 0u; k < QUADS; k++) store_clipped(own_quad(tile, k), before + held[k]);
    }
}
