__kernel void reference(__global const float *a, __global const float *b, __global float *c) {
    const int column = get_global_id(0);
    const int row = get_global_id(1);
    float least = INFINITY;
    for (int k = 0; k < N; k++)
        least = fmin(least, a[row * N + k] + b[k * N + column]);
    c[row * N + column] = least;
}
