// Stands between tunelab and the OpenCL loader, and gives the real driver the quirks of others.
//
//   QUIRK_ONE_CONTEXT   names a file: only the process that holds its lock gets a context
//   QUIRK_BUS           makes the device an AMD GPU without a UUID, on this PCI bus
//   QUIRK_NEVER_RUNNING hides CL_RUNNING from events
//   QUIRK_TRACE         names a file that gets a line for each launch and each large or image copy
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#define LOADER(name) ((__typeof__(name)*)dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY), #name))
enum { TOPOLOGY_AMD = 0x4037, TOPOLOGY_BYTES = 24, BUS_BYTE = 21, LARGE = 1 << 20 };

static void trace(const char* line) {
    FILE* file = getenv("QUIRK_TRACE") ? fopen(getenv("QUIRK_TRACE"), "a") : NULL;
    if (!file) return;
    fprintf(file, "%s\n", line);
    fclose(file);
}

static cl_int answer(const void* contents, size_t bytes, void* value, size_t* size) {
    if (value) memcpy(value, contents, bytes);
    if (size) *size = bytes;
    return CL_SUCCESS;
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                           void (*notify)(const char*, const void*, size_t, void*), void* data, cl_int* error) {
    const char* path = getenv("QUIRK_ONE_CONTEXT");
    if (path && flock(open(path, O_CREAT | O_RDWR | O_CLOEXEC, 0600), LOCK_EX | LOCK_NB) != 0) {
        *error = CL_INVALID_DEVICE;
        return NULL;
    }
    return LOADER(clCreateContext)(properties, count, devices, notify, data, error);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void* value, size_t* size) {
    const char* bus = getenv("QUIRK_BUS");
    if (bus && what == CL_DEVICE_TYPE) {
        const cl_device_type gpu = CL_DEVICE_TYPE_GPU;
        return answer(&gpu, sizeof gpu, value, size);
    }
    if (bus && what == TOPOLOGY_AMD) {
        const char topology[TOPOLOGY_BYTES] = { [0] = 1, [BUS_BYTE] = atoi(bus) };
        return answer(topology, sizeof topology, value, size);
    }
    return LOADER(clGetDeviceInfo)(device, what, room, value, size);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info what, size_t room, void* value, size_t* size) {
    if (getenv("QUIRK_NEVER_RUNNING") && what == CL_PLATFORM_NAME) return answer("other", 6, value, size);
    return LOADER(clGetPlatformInfo)(platform, what, room, value, size);
}

cl_int clGetEventInfo(cl_event event, cl_event_info what, size_t room, void* value, size_t* size) {
    const cl_int error = LOADER(clGetEventInfo)(event, what, room, value, size);
    cl_int* status = what == CL_EVENT_COMMAND_EXECUTION_STATUS ? value : NULL;
    if (getenv("QUIRK_NEVER_RUNNING") && status && *status == CL_RUNNING) *status = CL_SUBMITTED;
    return error;
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t start, size_t at, size_t bytes,
                           cl_uint count, const cl_event* awaited, cl_event* event) {
    if (bytes >= LARGE) trace("flush");
    return LOADER(clEnqueueCopyBuffer)(queue, from, to, start, at, bytes, count, awaited, event);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem from, cl_mem to, size_t start, const size_t* origin,
                                  const size_t* region, cl_uint count, const cl_event* awaited, cl_event* event) {
    trace("image");
    return LOADER(clEnqueueCopyBufferToImage)(queue, from, to, start, origin, region, count, awaited, event);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint count, const cl_event* awaited,
                              cl_event* event) {
    char name[256] = "";
    LOADER(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    trace(name);
    return LOADER(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, count, awaited, event);
}
