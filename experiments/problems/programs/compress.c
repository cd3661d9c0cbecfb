/* Compresses a text by references to its own past, and exits with 0 if it expands to the same. */

#include <string.h>

enum { LENGTH = 4000, WINDOW = 255, SHORTEST = 3, BUCKETS = 512 };

static unsigned char text[LENGTH], packed[2 * LENGTH], expanded[LENGTH];

static unsigned hash(const unsigned char *at) { return (at[0] * 31u * 31 + at[1] * 31 + at[2]) % BUCKETS; }

int compress(const unsigned char *from, int length, unsigned char *to) {
    int latest[BUCKETS], written = 0;
    for (int bucket = 0; bucket < BUCKETS; bucket++) latest[bucket] = -LENGTH;
    for (int at = 0; at < length;) {
        int run = 0, back = 0;
        if (at + SHORTEST <= length) {
            back = at - latest[hash(from + at)];
            latest[hash(from + at)] = at;
            while (back <= WINDOW && run < 255 && at + run < length && from[at + run] == from[at + run - back]) run++;
        }
        to[written++] = run < SHORTEST ? 0 : back;
        to[written++] = run < SHORTEST ? from[at] : run;
        at += run < SHORTEST ? 1 : run;
    }
    return written;
}

int expand(const unsigned char *from, int length, unsigned char *to) {
    int written = 0;
    for (int at = 0; at < length; at += 2) {
        if (from[at] == 0) to[written++] = from[at + 1];
        for (int k = 0; from[at] && k < from[at + 1]; k++, written++) to[written] = to[written - from[at]];
    }
    return written;
}

unsigned checksum(const unsigned char *bytes, int length) {
    unsigned sum = ~0u;
    for (int at = 0; at < length; at++) {
        sum ^= bytes[at];
        for (int bit = 0; bit < 8; bit++) sum = sum & 1 ? sum >> 1 ^ 0xedb88320 : sum >> 1;
    }
    return ~sum;
}

int main(void) {
    static const char *words[] = {"tile ", "block ", "thread ", "vector ", "unroll "};
    for (int at = 0, turn = 1; at < LENGTH; turn = turn * 17 % 101)
        for (const char *letter = words[turn % 5]; *letter && at < LENGTH; letter++) text[at++] = *letter;
    const int length = compress(text, LENGTH, packed);
    if (length >= LENGTH || expand(packed, length, expanded) != LENGTH) return 1;
    return memcmp(text, expanded, LENGTH) || checksum((const unsigned char *)"123456789", 9) != 0xcbf43926;
}
