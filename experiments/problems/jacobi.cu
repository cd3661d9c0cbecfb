// STEPS sweeps of Jacobi's method over a grid that has a border, fused in shared memory.

constexpr int EDGE = N + 2 * STEPS;
constexpr int WIDTH = BX * TX + 2 * STEPS, HEIGHT = BY * TY + 2 * STEPS, ROW = WIDTH + PAD;

// Calls `work` for each cell of the tile that is at least `margin` from its edges.
template <class Work> __device__ __forceinline__ void for_cells(int margin, Work work) {
    const int width = WIDTH - 2 * margin, height = HEIGHT - 2 * margin;
    if (FLAT) {
        for (int at = threadIdx.y * BX + threadIdx.x; at < width * height; at += BX * BY)
            work(margin + at % width, margin + at / width);
    } else {
        for (int y = threadIdx.y; y < height; y += BY)
            for (int x = threadIdx.x; x < width; x += BX) work(margin + x, margin + y);
    }
}

__global__ void jacobi(const float* __restrict__ grid, float* __restrict__ result) {
    constexpr int unrolled = UNROLL ? STEPS : 1;
    __shared__ float tiles[2][HEIGHT * ROW];
    const int left = blockIdx.x * BX * TX, top = blockIdx.y * BY * TY;
    for_cells(0, [&](int x, int y) { tiles[0][y * ROW + x] = grid[(top + y) * EDGE + left + x]; });
#pragma unroll unrolled
    for (int step = 1; step <= STEPS; step++) {
        __syncthreads();
        for_cells(step, [&](int x, int y) {
            const float* old = &tiles[(step - 1) % 2][y * ROW + x];
            tiles[step % 2][y * ROW + x] = 0.25f * (old[-1] + old[1] + old[-ROW] + old[ROW]);
        });
    }
    __syncthreads();
    for_cells(STEPS, [&](int x, int y) { result[(top + y - STEPS) * N + left + x - STEPS] = tiles[STEPS % 2][y * ROW + x]; });
}

// The mean over all walks of STEPS steps from a cell.
__global__ void reference(const float* grid, float* result) {
    const int cell = blockIdx.x * blockDim.x + threadIdx.x, walks = 1 << 2 * STEPS;
    double sum = 0;
#pragma unroll 1
    for (int walk = 0; walk < walks; walk++) {
        int at = (cell / N + STEPS) * EDGE + cell % N + STEPS;
        for (int step = 0; step < STEPS; step++) at += (walk >> 2 * step & 1 ? 1 : -1) * (walk >> 2 * step & 2 ? EDGE : 1);
        sum += grid[at];
    }
    result[cell] = sum / walks;
}
