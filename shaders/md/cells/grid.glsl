// A grid of cells covers one tile, which for a liquid is the whole box. Open space, or a large
// empty box, is many tiles. They are FOLDED onto the one grid, so that it never needs more cells
// than there are atoms.

uniform ivec3 cells;
uniform int tiles_in_box;  // Along one side; 0 for open space.

// The cell that a fraction lies in, and the place within that cell, from 0 to 1.
ivec3 cell_of(uvec3 fraction, out vec3 within) {
    uvec3 cell, rest;
    umulExtended(fraction, uvec3(cells), cell, rest);
    within = vec3(rest) / 4294967296.0;
    return ivec3(cell);
}

// The same for a tile and all its periodic images. Integer division would be several times slower.
ivec3 in_box(ivec3 tile) {
    ivec3 rest = tile - tiles_in_box * ivec3(round(vec3(tile) / float(max(tiles_in_box, 1))));
    return rest + tiles_in_box * ivec3(lessThan(rest, ivec3(0)));
}

int index_of(ivec3 cell, ivec3 tile) {
    uint index = uint((cell.z * cells.y + cell.y) * cells.x + cell.x);
#if FOLDED
    // Each tile starts at a cell of its own, or a long wire would pile up in one row.
    uvec3 mixed = uvec3(in_box(tile)) * uvec3(0x9E3779B1u, 0x85EBCA77u, 0xC2B2AE3Du);
    uint count = uint(cells.x * cells.y * cells.z), shift, unused;
    umulExtended(mixed.x + mixed.y + mixed.z, count, shift, unused);
    index += index + shift < count ? shift : shift - count;
#endif
    return int(index);
}
