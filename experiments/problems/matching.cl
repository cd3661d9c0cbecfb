// Template matching: the sum of absolute differences between a pattern and each window of a signal.

#define SPAN (GROUP * OUTPUTS)

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void match(__global const float *restrict signal, PATTERN_SPACE const float *restrict pattern, __global float *restrict result) {
    __local float staged[STAGE ? SPAN + CHUNK : 1];
    const int own = get_local_id(0) * (ADJACENT ? OUTPUTS : 1), apart = ADJACENT ? 1 : GROUP;
    signal += get_group_id(0) * SPAN;
    float sums[OUTPUTS] = {0};
#pragma unroll 1
    for (int start = 0; start < TAPS; start += CHUNK) {
        if (STAGE) {
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int at = get_local_id(0); at < SPAN + CHUNK; at += GROUP) staged[at] = signal[start + at];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
#pragma unroll 1
        for (int first = 0; first < CHUNK; first += UNROLL)
#pragma unroll
            for (int step = 0; step < UNROLL * OUTPUTS; step++) {
                const int tap = first + step / OUTPUTS, at = own + step % OUTPUTS * apart + tap;
                sums[step % OUTPUTS] += fabs((STAGE ? staged[at] : signal[start + at]) - pattern[start + tap]);
            }
    }
#pragma unroll
    for (int output = 0; output < OUTPUTS; output++) result[get_group_id(0) * SPAN + own + output * apart] = sums[output];
}

__kernel void reference(__global const float *signal, __global const float *pattern, __global float *result) {
    float sum = 0;
    for (int tap = 0; tap < TAPS; tap++) sum += fabs(signal[get_global_id(0) + tap] - pattern[tap]);
    result[get_global_id(0)] = sum;
}
