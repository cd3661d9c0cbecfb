// Waits for so many microseconds on the device's own clock.

__device__ unsigned long long nanoseconds() {
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

__global__ void wait(long microseconds) {
    // The count ends the loop even if the clock stands still.
    const unsigned long long start = nanoseconds();
    for (long step = 0; step < 500 * microseconds && nanoseconds() - start < 1000 * microseconds; step++) {}
}
