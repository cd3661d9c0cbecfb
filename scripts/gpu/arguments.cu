// Takes every kind of argument that CUDA has. Its inputs are small integers, which every type holds exactly.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "arguments.cuh"

namespace filters {

__constant__ float weights[8];
__constant__ int bias;

template <class REAL, int PER_THREAD>
__global__ void weigh(Job job, REAL* y, size_t count, double scale, short shift) {
    extern __shared__ float staged[];
    // The far end of the shared memory shows that all of it is there.
    float* own = staged + SHARED / sizeof(float) - 1 - threadIdx.x;
    for (int k = 0; k < PER_THREAD; k++) {
        const size_t i = (blockIdx.x * blockDim.x + threadIdx.x) * PER_THREAD + k;
        if (i >= count) return;
        *own = job.x[i] * weights[i % 4];
        __syncwarp();
        y[i] = REAL(float(*own * scale) + job.flag + job.offsets[i % 3] + job.pair.y + bias + shift);
    }
}

}
