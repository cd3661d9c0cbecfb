// The assignment step of k-means: the squared distance from each point to its nearest centre.

struct alignas(4 * VECTOR) Floats {
    float each[VECTOR];
};

constexpr int PARTS = DIMENSIONS / VECTOR;

__global__ void nearest(const Floats* __restrict__ points, const Floats* __restrict__ centres, float* distances) {
    constexpr int stretch = TILE ? TILE : CENTRES, unrolled = UNROLL;
    __shared__ Floats staged[TILE ? TILE * PARTS : 1];
    const int lane = threadIdx.x % LANES, first = (blockIdx.x * BLOCK + threadIdx.x) / LANES * POINTS;
    Floats own[POINTS][PARTS];
    float least[POINTS];
#pragma unroll
    for (int p = 0; p < POINTS; p++) {
        least[p] = 1e30f;
#pragma unroll
        for (int part = 0; part < PARTS; part++) own[p][part] = points[(first + p) * PARTS + part];
    }

    for (int start = 0; start < CENTRES; start += stretch) {
        if (TILE) {
            __syncthreads();
            for (int i = threadIdx.x; i < stretch * PARTS; i += BLOCK) staged[i] = centres[start * PARTS + i];
            __syncthreads();
        }
#pragma unroll unrolled
        for (int step = 0; step < stretch / LANES; step++) {
            float sums[POINTS] = {};
#pragma unroll
            for (int part = 0; part < PARTS; part++) {
                const int at = (step * LANES + lane) * PARTS + part;
                const Floats centre = TILE ? staged[at] : centres[at];
#pragma unroll
                for (int i = 0; i < POINTS * VECTOR; i++) {
                    const float gap = own[i / VECTOR][part].each[i % VECTOR] - centre.each[i % VECTOR];
                    sums[i / VECTOR] += gap * gap;
                }
            }
#pragma unroll
            for (int p = 0; p < POINTS; p++) least[p] = fminf(least[p], sums[p]);
        }
    }
#pragma unroll
    for (int p = 0; p < POINTS; p++) {
        for (int apart = LANES / 2; apart > 0; apart /= 2) least[p] = fminf(least[p], __shfl_xor_sync(~0u, least[p], apart));
        if (lane == 0) distances[first + p] = least[p];
    }
}

__global__ void reference(const float* points, const float* centres, float* distances) {
    const int point = blockIdx.x * blockDim.x + threadIdx.x;
    float least = 1e30f;
    for (int centre = 0; centre < CENTRES; centre++) {
        float sum = 0;
        for (int d = 0; d < DIMENSIONS; d++) {
            const float gap = points[point * DIMENSIONS + d] - centres[centre * DIMENSIONS + d];
            sum += gap * gap;
        }
        least = fminf(least, sum);
    }
    distances[point] = least;
}
