// Stops endless loops, and names the loop to blame.

uniform uint glc_loop_limit;
uint glc_spent = 0u;       // loop trips so far
bool glc_excused = false;  // another invocation has passed the limit already
uint glc_blamed, glc_blamed_entry = 0u, glc_blamed_trips = 0u;

void glc_heed_stop() { glc_excused = !glc_stopped && glc_words[GLC_STOP] != 0u || glc_excused; }

bool glc_trip(uint cost) {
    glc_stopped = glc_excused || glc_spent >= glc_loop_limit;
    glc_spent += uint(!glc_stopped) * cost;
    return !glc_stopped;
}

// Once loops are broken off, later ones make next to no trips. So blame the last loop that made
// many, but an outer loop only if its inner loop does not account for most of them.
void glc_leave_loop(uint site, uint entry) {
    uint trips = glc_spent - entry;
    bool encloses = entry < glc_blamed_entry;
    bool is_worse = encloses && trips / 2u > glc_blamed_trips || !encloses && trips > 32u;
    uint blame = uint(glc_blamed == 0u || is_worse);
    glc_blamed += blame * (site - glc_blamed);
    glc_blamed_entry += blame * (entry - glc_blamed_entry);
    glc_blamed_trips += blame * (trips - glc_blamed_trips);
    if (glc_stopped) glc_words[GLC_STOP] = site;
}

void glc_end_loops(bool cut) {
    if (glc_blamed != 0u && (glc_stopped ? !glc_excused : cut)) {
        uvec3 details = uvec3(glc_blamed_trips, glc_stopped, 0u);
        glc_words[GLC_STOP] = glc_blamed;  // Spare the others the same long wait.
        glc_record(glc_blamed, 1u, glc_blamed_trips + 1u, details, uvec3(0u));
    }
}
