// What the checking kernels use of OpenCL C, in CUDA and without any header.

#define KERNEL extern "C" __global__
#define GLOBAL
#define atomic_add atomicAdd
#define atomic_min atomicMin

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

__device__ inline ulong get_global_id(int) { return (ulong)blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline ulong get_global_size(int) { return (ulong)gridDim.x * blockDim.x; }

__device__ inline float from_half(ushort bits) {
    float number;
    asm("cvt.f32.f16 %0, %1;" : "=f"(number) : "h"(bits));
    return number;
}
