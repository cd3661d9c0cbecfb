// Does WORK dependent multiplications for each element. It is both OpenCL and CUDA.
#ifdef __CUDACC__
#define KERNEL __global__
#define GLOBAL
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)
#else
#define KERNEL __kernel
#define GLOBAL __global
#define INDEX get_global_id(0)
#endif

KERNEL void spin(GLOBAL float* y) {
    float value = y[INDEX];
    for (int step = 0; step < WORK; step++) value = value * 0.999f + 0.001f;
    y[INDEX] = value;
}
