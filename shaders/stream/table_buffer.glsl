// A parameter table for a compute shader: a storage buffer.
// glcompute supplies the words in capitals.
layout(std430) readonly buffer BLOCK { TYPE TABLE[]; };

int LENGTH() { return TABLE.length(); }

TYPE READ(uint glc_at) { return glc_at < uint(TABLE.length()) ? TABLE[glc_at] : TYPE(0); }
TYPE READ(int glc_at) { return READ(uint(glc_at)); }
