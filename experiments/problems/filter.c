/* Runs a square filter over an image, checks the result, and prints its results as JSON. */

#include <stdio.h>
#include <time.h>

#define TAPS 5
#define WIDTH (TILED ? TILE_X : N)
#define HEIGHT (TILED ? TILE_Y : N)

static float image[N + TAPS][N + TAPS], weights[TAPS][TAPS], result[N][N];

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

/* Each pass along the row adds a block of taps. */
static void filter_row(int y, int left) {
    enum { ROWS = IN_PASSES ? 1 : TAPS, COLUMNS = IN_PASSES && SINGLE_TAPS ? 1 : TAPS };
    float buffer[WIDTH] = {0}, *sums = BUFFERED ? buffer : &result[y][left];
    for (int top = 0; top < TAPS; top += ROWS)
        for (int first = 0; first < TAPS; first += COLUMNS)
            for (int x = 0; x < WIDTH; x++) {
                float sum = sums[x];
                for (int i = 0; i < ROWS; i++)
                    for (int j = 0; j < COLUMNS; j++) sum += weights[top + i][first + j] * image[y + top + i][left + x + first + j];
                sums[x] = sum;
            }
    for (int x = 0; BUFFERED && x < WIDTH; x++) result[y][left + x] = buffer[x];
}

/* The numbers are small integers, so every order of the sums is exact. */
__attribute__((optimize("O1"))) static int is_filtered(void) {
    for (int at = 0; at < N * N; at++) {
        float sum = 0;
        for (int tap = 0; tap < TAPS * TAPS; tap++) sum += weights[tap / TAPS][tap % TAPS] * image[at / N + tap / TAPS][at % N + tap % TAPS];
        if (sum != result[at / N][at % N]) return 0;
    }
    return 1;
}

__attribute__((optimize("O1"))) static void fill(void) {
    for (int at = 0; at < (N + TAPS) * (N + TAPS); at++) image[at / (N + TAPS)][at % (N + TAPS)] = at * 7 % 11;
    for (int at = 0; at < TAPS * TAPS; at++) weights[at / TAPS][at % TAPS] = at * 5 % 13;
    for (int at = 0; at < N * N; at++) result[at / N][at % N] = 0;
}

int main(void) {
    fill();
    const double start = milliseconds();
    for (int top = 0; top < N; top += HEIGHT)
        for (int left = 0; left < N; left += WIDTH)
            for (int y = top; y < top + HEIGHT; y++) filter_row(y, left);
    const double time = milliseconds() - start;

    printf("{\"time\": %f, \"correct\": %s}\n", time, is_filtered() ? "true" : "false");
    return 0;
}
