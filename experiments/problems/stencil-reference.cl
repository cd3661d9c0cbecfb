__kernel void reference(__global const float *grid, __global float *result) {
    const int edge = N + 2 * RADIUS;
    const int strides[3] = {1, edge, edge * edge};
    for (int axis = 0; axis < 3; axis++)
        grid += (get_global_id(axis) + RADIUS) * strides[axis];
    float sum = grid[0];
    for (int axis = 0; axis < 3; axis++)
        for (int distance = 1; distance <= RADIUS; distance++)
            sum += (grid[-distance * strides[axis]] + grid[distance * strides[axis]]) / (1 + distance);
    result[(get_global_id(2) * N + get_global_id(1)) * N + get_global_id(0)] = sum;
}
