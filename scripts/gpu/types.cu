// Writes numbers of one type, of which one is off by a little if WRONG is set.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

__global__ void count(NUMBER* y) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] = static_cast<NUMBER>(i % 10 + (WRONG && i == 3001));
}
