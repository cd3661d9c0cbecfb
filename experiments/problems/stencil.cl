// A star-shaped stencil. Each work-item marches STEPS cells along one axis.

#define EDGE (N + 2 * RADIUS)
#define STRIDE(axis, edge) ((axis) == 0 ? 1 : (axis) == 1 ? (edge) : (edge) * (edge))
#define WEIGHT(distance) (1.0f / (1 + (distance)))

__kernel __attribute__((reqd_work_group_size(B0, B1, B2)))
void stencil(__global const float *restrict grid, __global float *restrict result) {
    grid += RADIUS * (1 + EDGE + EDGE * EDGE);
#pragma unroll
    for (int dimension = 0; dimension < 3; dimension++) {
        const int axis = (FIRST_AXIS + dimension) % 3;
        const int start = get_global_id(dimension) * (axis == MARCH_AXIS ? STEPS : 1);
        grid += start * STRIDE(axis, EDGE);
        result += start * STRIDE(axis, N);
    }

#if QUEUE
    // The cells along the march stay in registers.
    float line[2 * RADIUS + 1];
#pragma unroll
    for (int at = 1; at <= 2 * RADIUS; at++)
        line[at] = grid[(at - 1 - RADIUS) * STRIDE(MARCH_AXIS, EDGE)];
#define CELL(axis, offset) ((axis) == MARCH_AXIS ? line[RADIUS + (offset)] : grid[(offset) * STRIDE(axis, EDGE)])
#else
#define CELL(axis, offset) grid[(offset) * STRIDE(axis, EDGE)]
#endif

#pragma unroll 1
    for (int step = 0; step < STEPS; step++) {
#if QUEUE
#pragma unroll
        for (int at = 0; at < 2 * RADIUS; at++)
            line[at] = line[at + 1];
        line[2 * RADIUS] = grid[RADIUS * STRIDE(MARCH_AXIS, EDGE)];
#endif
        float sum = CELL(MARCH_AXIS, 0);
#pragma unroll
        for (int axis = 0; axis < 3; axis++)
#pragma unroll
            for (int distance = 1; distance <= RADIUS; distance++)
                sum += WEIGHT(distance) * (CELL(axis, -distance) + CELL(axis, distance));
        *result = sum;
        grid += STRIDE(MARCH_AXIS, EDGE);
        result += STRIDE(MARCH_AXIS, N);
    }
}
