// Each work-group computes a tile of C, and each work-item TX by TY entries of it.

#define TILE_X (BX * TX)
#define TILE_Y (BY * TY)
#define COLUMN(i) (ADJACENT ? lane_x * TX + (i) : lane_x + (i) * BX)
#define ROW(j) (lane_y * TY + (j))

__kernel __attribute__((reqd_work_group_size(BX, BY, 1)))
void min_plus(__global const float *restrict a, __global const float *restrict b, __global float *restrict c) {
    const int lane_x = get_local_id(0);
    const int lane_y = get_local_id(1);
    const int lane = lane_y * BX + lane_x;
    a += get_group_id(1) * TILE_Y * N;
    b += get_group_id(0) * TILE_X;
    c += get_group_id(1) * TILE_Y * N + get_group_id(0) * TILE_X;

#if STAGE_A
    __local float a_tile[TILE_Y * DEPTH];
#define A(row, k) a_tile[(row) * DEPTH + (k)]
#else
#define A(row, k) a[(row) * N + (k)]
#endif
#if STAGE_B
    __local float b_tile[DEPTH * TILE_X];
#define B(k, column) b_tile[(k) * TILE_X + (column)]
#else
#define B(k, column) b[(k) * N + (column)]
#endif

    float least[TY][TX];
#pragma unroll
    for (int at = 0; at < TY * TX; at++)
        least[at / TX][at % TX] = INFINITY;

#pragma unroll 1
    for (int done = 0; done < N; done += DEPTH) {
#if STAGE_A
        for (int at = lane; at < TILE_Y * DEPTH; at += BX * BY)
            a_tile[at] = a[at / DEPTH * N + at % DEPTH];
#endif
#if STAGE_B
        for (int at = lane; at < DEPTH * TILE_X; at += BX * BY)
            b_tile[at] = b[at / TILE_X * N + at % TILE_X];
#endif
        if (STAGE_A || STAGE_B)
            barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
#pragma unroll
            for (int j = 0; j < TY; j++)
#pragma unroll
                for (int i = 0; i < TX; i++)
                    least[j][i] = fmin(least[j][i], A(ROW(j), k) + B(k, COLUMN(i)));
        if (STAGE_A || STAGE_B)
            barrier(CLK_LOCAL_MEM_FENCE);
        a += DEPTH;
        b += DEPTH * N;
    }

#pragma unroll
    for (int at = 0; at < TY * TX; at++)
        c[ROW(at / TX) * N + COLUMN(at % TX)] = least[at / TX][at % TX];
}
