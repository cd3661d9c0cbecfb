// Compares and checksums buffers where they are. T is the scalar type, REAL the type that tolerances are
// computed in, and LOAD(p, i) reads one scalar. This is OpenCL C, of which other back ends define what it uses.

#define FOR_OWN(i, count) for (ulong i = BEGIN(count); i < END(count); i += STEP)

KERNEL void compare(GLOBAL const T* found, GLOBAL const T* expected, ulong count, uint stored_lanes, uint lanes,
                    REAL relative, REAL absolute, REAL least, REAL least_expected, REAL least_found,
                    GLOBAL uint* verdict) {
    uint wrong = 0, wrong_where_finite = 0, non_finite = 0, lost = 0;
    FOR_OWN(i, count) {
        if ((i & (stored_lanes - 1)) >= lanes) continue;
        const REAL a = LOAD(found, i), b = LOAD(expected, i);
        if (!isfinite(b)) non_finite++;
        // Two large integers can be one REAL.
        if (LOAD(found, i) == LOAD(expected, i) || (isnan(a) && isnan(b))) continue;
        const REAL allowed = fmax(least, absolute + relative * fabs(b));
        if (isfinite(b) && allowed > 0 && fabs(a - b) <= allowed) {
            const bool counts = fabs(b) >= least_expected || fabs(a) >= least_found;
            if (counts && fabs(a - b) > (LOST + relative) * fabs(b)) lost++;
            continue;
        }
        if (wrong++ == 0) atomic_min(verdict + 3, (uint)(i / STRETCH));
        if (isfinite(b)) wrong_where_finite++;
    }
    if (wrong) atomic_add(verdict, wrong);
    if (wrong_where_finite) atomic_add(verdict + 1, wrong_where_finite);
    if (non_finite) atomic_add(verdict + 2, non_finite);
    if (lost) atomic_add(verdict + 4, lost);
}

KERNEL void fill(GLOBAL uint* words, ulong count, uint word) {
    FOR_OWN(i, count) words[i] = word;
}

// One word brings in the 32 bytes around it. `never` is too large for `bits`, which the compiler cannot know.
KERNEL void touch(GLOBAL uint* words, ulong count, ulong never) {
    uint bits = 0;
    FOR_OWN(i, count / 8) bits ^= words[8 * i];
    if (bits == never) words[0] = bits;
}

KERNEL void differ(GLOBAL const uint* one, GLOBAL const uint* other, ulong count, GLOBAL uint* flags, uint flag) {
    uint bits = 0;
    FOR_OWN(i, count) bits |= one[i] ^ other[i];
    if (bits) flags[flag] = 1;
}

KERNEL void checksum(GLOBAL const uint* words, ulong count, GLOBAL uint* sum) {
    uint own = 0;
    FOR_OWN(i, count) {
        const uint mixed = (words[i] ^ ((uint)i * 0x9e3779b9u)) * 0x85ebca6bu;
        own += mixed ^ (mixed >> 15);
    }
    atomic_add(sum, own);
}
