// Each work-group computes a tile of the output, and each work-item TX by TY pixels of it.

#define PITCH (WIDTH + FILTER - 1)
#define TILE_X (BX * TX)
#define TILE_Y (BY * TY)
#define PATCH_X (TILE_X + FILTER - 1)
#define PATCH_Y (TILE_Y + FILTER - 1)

// Adjacent pixels share their inputs; interleaved ones keep the work-items' accesses together.
#define COLUMN(i) (ADJACENT_X ? lane_x * TX + (i) : lane_x + (i) * BX)
#define ROW(j) (ADJACENT_Y ? lane_y * TY + (j) : lane_y + (j) * BY)

__kernel __attribute__((reqd_work_group_size(BX, BY, 1)))
void convolve(__global const float *restrict image, __global const float *restrict weights,
              __global float *restrict result) {
    const int lane_x = get_local_id(0);
    const int lane_y = get_local_id(1);
    image += get_group_id(1) * TILE_Y * PITCH + get_group_id(0) * TILE_X;
    result += get_group_id(1) * TILE_Y * WIDTH + get_group_id(0) * TILE_X;

#if STAGE
    __local float patch[PATCH_Y * PATCH_X];
    for (int at = lane_y * BX + lane_x; at < PATCH_Y * PATCH_X; at += BX * BY)
        patch[at] = image[at / PATCH_X * PITCH + at % PATCH_X];
    barrier(CLK_LOCAL_MEM_FENCE);
#define PIXEL(y, x) patch[(y) * PATCH_X + (x)]
#else
#define PIXEL(y, x) image[(y) * PITCH + (x)]
#endif

    float sums[TY][TX] = {{0}};
#if UNROLLED_LOOPS >= 2
#pragma unroll
#else
#pragma unroll 1
#endif
    for (int dy = 0; dy < FILTER; dy++) {
#if UNROLLED_LOOPS >= 1
#pragma unroll
#else
#pragma unroll 1
#endif
        for (int dx = 0; dx < FILTER; dx++) {
            const float weight = weights[dy * FILTER + dx];
#pragma unroll
            for (int j = 0; j < TY; j++)
#pragma unroll
                for (int i = 0; i < TX; i++)
                    sums[j][i] += weight * PIXEL(ROW(j) + dy, COLUMN(i) + dx);
        }
    }

#pragma unroll
    for (int j = 0; j < TY; j++)
#pragma unroll
        for (int i = 0; i < TX; i++)
            result[ROW(j) * WIDTH + COLUMN(i)] = sums[j][i];
}
