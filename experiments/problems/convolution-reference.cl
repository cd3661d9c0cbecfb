__kernel void reference(__global const float *image, __global const float *weights, __global float *result) {
    const int x = get_global_id(0);
    const int y = get_global_id(1);
    float sum = 0;
    for (int dy = 0; dy < FILTER; dy++)
        for (int dx = 0; dx < FILTER; dx++)
            sum += weights[dy * FILTER + dx] * image[(y + dy) * (WIDTH + FILTER - 1) + x + dx];
    result[y * WIDTH + x] = sum;
}
