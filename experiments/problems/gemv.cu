// y += A x for a row-major matrix. The size is an argument, so one build serves every size.

struct alignas(4 * VECTOR) Floats {
    float each[VECTOR];
};

__global__ void gemv(int height, int width, const Floats* __restrict__ a, const Floats* __restrict__ x, float* y) {
    constexpr int unrolled = UNROLL;
    const int lane = threadIdx.x % LANES, top = (blockIdx.x * BLOCK + threadIdx.x) / LANES * ROWS;
    const int length = width / VECTOR, end = top < height ? length : 0;
    float sums[ROWS] = {};
#pragma unroll unrolled
    for (int at = blockIdx.y * LANES + lane; at < end; at += SPLIT * LANES) {
        const Floats right = x[at];
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            const Floats left = a[(top + row) * length + at];
#pragma unroll
            for (int k = 0; k < VECTOR; k++) sums[row] += left.each[k] * right.each[k];
        }
    }
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        for (int apart = LANES / 2; apart > 0; apart /= 2) sums[row] += __shfl_xor_sync(~0u, sums[row], apart);
        if (lane == 0 && top < height) atomicAdd(&y[top + row], sums[row]);
    }
}

__global__ void reference(int height, int width, const float* a, const float* x, float* y) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    double sum = 0;
    for (int at = 0; at < width; at++) sum += a[row * width + at] * x[at];
    y[row] += sum;
}
