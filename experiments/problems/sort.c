/* Sorts random keys by their digits, from the top one down, checks the result, and prints its results as JSON. */

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static uint32_t keys[N], spare[N];

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void sort_by_insertion(uint32_t *part, int count) {
    for (int next = 1; next < count; next++) {
        const uint32_t key = part[next];
        int at = next;
        for (; at > 0 && part[at - 1] > key; at--) part[at] = part[at - 1];
        part[at] = key;
    }
}

/* The keys differ only in their lowest `left` bits. With ONE_INSERTION, short parts are left to a last pass. */
static void sort_by_digits(uint32_t *part, int count, int left, int bits) {
    if (count <= CUTOFF || left == 0) {
        if (!ONE_INSERTION) sort_by_insertion(part, count);
        return;
    }
    const int shift = left > bits ? left - bits : 0, digits = 1 << (left - shift);
    int starts[digits + 1];
    memset(starts, 0, sizeof starts);
    for (int at = 0; at < count; at++) starts[part[at] >> shift & (digits - 1)]++;
    for (int digit = 0; digit < digits; digit++) starts[digit + 1] += starts[digit];
    for (int at = 0; at < count; at++) spare[--starts[part[at] >> shift & (digits - 1)]] = part[at];
    memcpy(part, spare, count * sizeof *part);
    for (int digit = 0; digit < digits; digit++)
        if (starts[digit + 1] - starts[digit] > 1) sort_by_digits(part + starts[digit], starts[digit + 1] - starts[digit], shift, BITS);
}

/* The same for any order of the same keys. */
static uint64_t checksum(void) {
    uint64_t sum = 0;
    for (int at = 0; at < N; at++) sum += (uint64_t)keys[at] * (keys[at] ^ 0x9e3779b9);
    return sum;
}

int main(void) {
    uint64_t state = 1;
    for (int at = 0; at < N; at++) spare[at] = keys[at] = (state = state * 6364136223846793005 + 1442695040888963407) >> 32;
    const uint64_t before = checksum();

    const double start = milliseconds();
    sort_by_digits(keys, N, 32, FIRST_BITS);
    if (ONE_INSERTION) sort_by_insertion(keys, N);
    const double time = milliseconds() - start;

    int is_sorted = checksum() == before;
    for (int at = 1; at < N; at++) is_sorted &= keys[at - 1] <= keys[at];
    printf("{\"time\": %f, \"correct\": %s}\n", time, is_sorted ? "true" : "false");
    return 0;
}
