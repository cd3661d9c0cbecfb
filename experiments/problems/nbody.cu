// The acceleration of each of N bodies under the gravity of all. A body is its place and its mass.

constexpr float SOFTENING = 0.1f;

__device__ void pull(float4 own, float4 other, bool is_fast, float3& sum) {
    const float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
    const float square = x * x + y * y + z * z + SOFTENING;
    const float inverse = is_fast ? rsqrtf(square) : 1 / sqrtf(square);
    const float strength = other.w * inverse * inverse * inverse;
    sum.x += strength * x, sum.y += strength * y, sum.z += strength * z;
}

__global__ void nbody(const float4* __restrict__ bodies, float4* __restrict__ accelerations) {
    constexpr int stretch = TILE ? TILE : N, unrolled = UNROLL;
    __shared__ float4 staged[TILE ? TILE : 1];
    const int lane = threadIdx.x % LANES, first = (blockIdx.x * BLOCK + threadIdx.x) / LANES * BODIES;
    float4 own[BODIES];
    float3 sums[BODIES] = {};
#pragma unroll
    for (int b = 0; b < BODIES; b++) own[b] = bodies[first + b];

    for (int start = 0; start < N; start += stretch) {
        if (TILE) {
            __syncthreads();
            for (int i = threadIdx.x; i < stretch; i += BLOCK) staged[i] = bodies[start + i];
            __syncthreads();
        }
#pragma unroll unrolled
        for (int step = 0; step < stretch / LANES; step++) {
            const int i = step * LANES + lane;
            const float4 other = TILE ? staged[i] : bodies[i];
#pragma unroll
            for (int b = 0; b < BODIES; b++) pull(own[b], other, FAST_ROOT, sums[b]);
        }
    }
#pragma unroll
    for (int b = 0; b < BODIES; b++) {
        for (int apart = LANES / 2; apart > 0; apart /= 2) {
            sums[b].x += __shfl_xor_sync(~0u, sums[b].x, apart);
            sums[b].y += __shfl_xor_sync(~0u, sums[b].y, apart);
            sums[b].z += __shfl_xor_sync(~0u, sums[b].z, apart);
        }
        if (lane == 0) accelerations[first + b] = make_float4(sums[b].x, sums[b].y, sums[b].z, 1);
    }
}

__global__ void reference(const float4* bodies, float4* accelerations) {
    const int own = blockIdx.x * blockDim.x + threadIdx.x;
    float3 sum = {};
    for (int other = 0; other < N; other++) pull(bodies[own], bodies[other], false, sum);
    accelerations[own] = make_float4(sum.x, sum.y, sum.z, 1);
}
