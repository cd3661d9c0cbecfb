// Transposes a matrix tile by tile.

__global__ void transpose(const float* __restrict__ matrix, float* __restrict__ result) {
    const int across = DIAGONAL ? (blockIdx.x + blockIdx.y) % gridDim.x : blockIdx.x;
    const int left = across * TILE_X, top = blockIdx.y * TILE_Y;
    matrix += top * WIDTH + left;
    result += left * HEIGHT + top;
#if STAGE
    __shared__ float tile[TILE_Y][TILE_X + PAD];
    for (int y = threadIdx.y; y < TILE_Y; y += BY)
        for (int x = threadIdx.x; x < TILE_X; x += BX) tile[y][x] = matrix[y * WIDTH + x];
    __syncthreads();
    for (int x = threadIdx.y; x < TILE_X; x += BY)
        for (int y = threadIdx.x; y < TILE_Y; y += BX) result[x * HEIGHT + y] = tile[y][x];
#else
    for (int y = threadIdx.y; y < TILE_Y; y += BY)
        for (int x = threadIdx.x; x < TILE_X; x += BX) result[x * HEIGHT + y] = matrix[y * WIDTH + x];
#endif
}

__global__ void reference(const float* matrix, float* result) {
    const int at = blockIdx.x * blockDim.x + threadIdx.x;
    result[at % WIDTH * HEIGHT + at / WIDTH] = matrix[at];
}
