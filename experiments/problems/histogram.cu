// Counts bytes in 256 bins. The low bins are crowded, so that additions collide.

constexpr int BINS = 256;

__device__ int bin_of(unsigned char byte) { return byte * byte / BINS; }

struct alignas(VECTOR) Bytes {
    unsigned char each[VECTOR];
};

__device__ int place(int bin, int copy) { return INTERLEAVED ? bin * COPIES + copy : copy * BINS + bin; }

__global__ void histogram(const Bytes* __restrict__ data, unsigned* counts) {
    __shared__ unsigned own[BINS * COPIES];
    for (int i = threadIdx.x; i < BINS * COPIES; i += BLOCK) own[i] = 0;
    __syncthreads();

    constexpr int count = N / VECTOR, share = (count + BLOCKS - 1) / BLOCKS;
    const int copy = (BY_WARP ? threadIdx.x / 32 : threadIdx.x) % COPIES;
    const int start = blockIdx.x * (CONTIGUOUS ? share : BLOCK), end = CONTIGUOUS ? min(start + share, count) : count;
    for (int i = start + threadIdx.x; i < end; i += CONTIGUOUS ? BLOCK : BLOCK * BLOCKS) {
        const Bytes bytes = data[i];
#pragma unroll
        for (int k = 0; k < VECTOR; k++) atomicAdd(&own[place(bin_of(bytes.each[k]), copy)], 1);
    }
    __syncthreads();

    for (int bin = threadIdx.x; bin < BINS; bin += BLOCK) {
        unsigned sum = 0;
        for (int each = 0; each < COPIES; each++) sum += own[place(bin, each)];
        atomicAdd(&counts[bin], sum);
    }
}

__global__ void reference(const unsigned char* data, unsigned* counts) {
    atomicAdd(&counts[bin_of(data[blockIdx.x * blockDim.x + threadIdx.x])], 1);
}
