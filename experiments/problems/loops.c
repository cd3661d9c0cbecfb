/* Multiplies two matrices with tiled loops in the given ORDER, checks the product, and prints its results as JSON. */

#include <stdio.h>
#include <time.h>

#define LOOP_ii for (int ii = 0; ii < N; ii += TILE_I)
#define LOOP_jj for (int jj = 0; jj < N; jj += TILE_J)
#define LOOP_kk for (int kk = 0; kk < N; kk += TILE_K)
#define LOOP_i for (int i = ii; i < ii + TILE_I; i++)
#define LOOP_j for (int j = jj; j < jj + TILE_J; j++)
#define LOOP_k for (int k = kk; k < kk + TILE_K; k++)
#define NEST(p, q, r, s, t, u) LOOP_##p LOOP_##q LOOP_##r LOOP_##s LOOP_##t LOOP_##u
#define IN_ORDER(order) NEST order

static float a[N][N], b[N][N], c[N][N];

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

/* Freivalds's check: c x = a (b x). The numbers are small integers, so both sides are exact. */
static int is_product(void) {
    double bx[N] = {0};
    for (int k = 0; k < N; k++)
        for (int j = 0; j < N; j++) bx[k] += b[k][j] * (j + 1.0);
    for (int i = 0; i < N; i++) {
        double difference = 0;
        for (int j = 0; j < N; j++) difference += c[i][j] * (j + 1.0) - a[i][j] * bx[j];
        if (difference != 0) return 0;
    }
    return 1;
}

int main(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            a[i][j] = (i * 7 + j * 3) % 11;
            b[i][j] = (i * 5 + j) % 13;
            c[i][j] = 0;
        }

    const double start = milliseconds();
    IN_ORDER(ORDER) c[i][j] += a[i][k] * b[k][j];
    const double time = milliseconds() - start;

    printf("{\"time\": %f, \"correct\": %s}\n", time, is_product() ? "true" : "false");
    return 0;
}
