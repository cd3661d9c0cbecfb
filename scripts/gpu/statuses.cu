// Doubles y. Each odd CASE fails in a way of its own, and the even one after it must not suffer from that.
// Every case ends, and stays within its buffer.

__device__ int launches;

__global__ void
#if CASE == 9
__launch_bounds__(32)
#endif
twice(float* y) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    float factor = 2;
#if CASE == 1
    if (i == 5000) factor = 3;
#elif CASE == 3
    factor = undeclared;
#elif CASE == 5
    if (i == 0) __trap();
#elif CASE == 7
    assert(i > 0);
#elif CASE == 11 || CASE == 13
    __shared__ float stage[CASE == 11 ? 20000 : 1000];
    stage[threadIdx.x] = 2;
    __syncthreads();
    factor = stage[(threadIdx.x + 1) % blockDim.x];
#elif CASE == 15
    if (i == 0) factor += launches++;
#endif
    y[i] *= factor;
}

__global__ void reference(float* y) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] += y[i];
}
