// The host queues many steps without looking. When the lists go stale or prove too short, the
// steps that remain do nothing, and the host learns from this block how far they got.
// No shader reads a member that it also writes.
layout(std430) buffer Status {
    uint stale;    // From move: an atom has left the skin that the lists allow for.
    uint needed;   // From list: the longest list, if any did not fit.
    uint halted;   // From force: it found one of those, and did not finish the step.
    uint steps;    // From force: how many steps it has finished.
    uint runaway;  // From move and force: 1 + the number of an atom that is too fast.
} status;
