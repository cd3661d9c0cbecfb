// A CUDA driver without a GPU. A launch only moves its clock, which is read in whole microseconds.
//
//   QUIRK_CAPABILITY  the GPU's, as 90
//   QUIRK_VERSION     the driver's, as 13000
#include <stdlib.h>
#include <string.h>

enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76, MOST_THREADS = 0 };
static long nanoseconds;

static int setting(const char* name, int usual) { return getenv(name) ? atoi(getenv(name)) : usual; }

#define SUCCEEDS(name) int name() { return 0; }
#define GIVES_HANDLE(name) int name(long** handle) { *handle = calloc(1, sizeof(long)); return 0; }
#define COPIES(name) int name(void* to, void* from, size_t bytes) { memmove(to, from, bytes); return 0; }
SUCCEEDS(cuInit) SUCCEEDS(cuCtxSetCurrent) SUCCEEDS(cuCtxSynchronize) SUCCEEDS(cuEventSynchronize)
SUCCEEDS(cuModuleUnload) SUCCEEDS(cuFuncSetAttribute) SUCCEEDS(cuDeviceGetUuid_v2) SUCCEEDS(cuDeviceGet)
GIVES_HANDLE(cuDevicePrimaryCtxRetain) GIVES_HANDLE(cuModuleLoadData) GIVES_HANDLE(cuModuleGetFunction)
GIVES_HANDLE(cuEventCreate)
COPIES(cuMemcpyHtoD_v2) COPIES(cuMemcpyDtoH_v2) COPIES(cuMemcpyDtoDAsync_v2)

int cuDriverGetVersion(int* version) { *version = setting("QUIRK_VERSION", 13000); return 0; }
int cuGetErrorString(int error, const char** text) { *text = "a quirk"; return 0; }
int cuDeviceGetCount(int* count) { *count = 1; return 0; }
int cuDeviceGetName(char* name) { strcpy(name, "Quirky GPU"); return 0; }
int cuDeviceTotalMem_v2(size_t* bytes) { *bytes = 1 << 30; return 0; }
int cuFuncGetAttribute(int* value, int which) { *value = which == MOST_THREADS ? 1024 : 0; return 0; }
int cuMemAlloc_v2(void** memory, size_t bytes) { *memory = calloc(bytes, 1); return 0; }
int cuMemFree_v2(void* memory) { free(memory); return 0; }

int cuDeviceGetAttribute(int* value, int which) {
    const int capability = setting("QUIRK_CAPABILITY", 90);
    *value = which == CAPABILITY_MAJOR ? capability / 10 : which == CAPABILITY_MINOR ? capability % 10 : 1024;
    return 0;
}

// A block of 32 threads takes 4.4 µs, one of 64 takes 4.3, and so on.
int cuLaunchKernel(void* function, unsigned x, unsigned y, unsigned z, unsigned threads) {
    nanoseconds += 4500 - threads / 32 * 100;
    return 0;
}

int cuEventRecord(long* event) { *event = nanoseconds / 1000; return 0; }

int cuEventElapsedTime(float* milliseconds, long* start, long* end) {
    *milliseconds = (*end - *start) / 1e3f;
    nanoseconds += rand() % 1000;
    return 0;
}
