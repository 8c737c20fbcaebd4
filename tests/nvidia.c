// A stand-in for libcuda and NVML, with two cards. Memory and copies are real, but a kernel
// only occupies its stream, on a timeline that runs with the host's clock. Status codes are those
// of cuda.h.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { INVALID_VALUE = 1, INVALID_IMAGE = 200 };
enum { DEFAULT_SHARED_BYTES = 48 << 10, MAX_SHARED_BYTES = 227 << 10 };
enum { OUT_OF_MEMORY = 2, NOT_INITIALIZED = 3, NO_DEVICE = 100, INVALID_CONTEXT = 201 };
enum { INVALID_HANDLE = 400, NOT_READY = 600, ILLEGAL_ADDRESS = 700 };
enum { L2_BYTES = 50 << 20, PRIMARY = 1, LOWEST_ADDRESS = 4096 };
static const size_t CARD_BYTES = 80ul << 30;
static const int64_t WARM_READ_NS = 400000, COLD_READ_NS = 1000000, OTHER_KERNEL_NS = 200000;

static pid_t initialized_in;
static int sticky, is_cached, streams = 1, depth;
static intptr_t contexts[16];
static int64_t busy_until[16];
static size_t used = 500 << 20;

// A test sets `captured_count` to the number of parameters of its kernel, and reads the first four
// bytes of each from `captured_words` after a launch.
unsigned captured_count, captured_words[32], launch_shape[7], allocation_count;

struct function { char *name; unsigned max_shared_bytes; };

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000l + time.tv_nsec;
}

static int64_t occupy(intptr_t stream, int64_t nanoseconds) {
    int64_t earliest = now();
    if (busy_until[stream] < earliest) busy_until[stream] = earliest;
    return busy_until[stream] += nanoseconds;
}

// As with the real driver, a child cannot use what its parent initialised.
#define INITIALIZED if (initialized_in != getpid()) return NOT_INITIALIZED
#define USABLE INITIALIZED; if (contexts[depth] != PRIMARY) return INVALID_CONTEXT; \
    if (sticky) return sticky

int cuInit(unsigned flags) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible && !*visible) return NO_DEVICE;
    if (!initialized_in) initialized_in = getpid();
    INITIALIZED;
    return 0;
}
int cuGetErrorName(int error, const char **name) {
    *name = error == OUT_OF_MEMORY     ? "CUDA_ERROR_OUT_OF_MEMORY"
            : error == ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : NULL;
    return !*name;
}
int cuGetErrorString(int error, const char **text) { *text = NULL; return 1; }
int cuDeviceGetCount(int *count) { INITIALIZED; *count = 1; return 0; }
int cuDeviceGet(int *card, int ordinal) { INITIALIZED; *card = 0; return ordinal ? 101 : 0; }
int cuDeviceGetAttribute(int *value, int key, int card) {
    *value = key == 38 ? L2_BYTES : key == 75 ? 9 : key == 97 ? MAX_SHARED_BYTES : 0;
    return 0;
}
int cuDevicePrimaryCtxRetain(intptr_t *context, int card) { *context = PRIMARY; return 0; }
int cuCtxSetCurrent(intptr_t context) { contexts[depth] = context; return 0; }
int cuCtxPushCurrent_v2(intptr_t context) { contexts[++depth] = context; return 0; }
int cuCtxPopCurrent_v2(intptr_t *context) { *context = contexts[depth--]; return 0; }
int cuCtxGetDevice(int *card) { *card = 0; return 0; }

int cuStreamCreate(intptr_t *stream, unsigned flags) { USABLE; *stream = streams++; return 0; }
int cuStreamSynchronize(intptr_t stream) { USABLE; while (now() < busy_until[stream]); return 0; }
int cuCtxSynchronize(void) {
    USABLE;
    for (int stream = 0; stream < streams; stream++) cuStreamSynchronize(stream);
    return 0;
}

int cuEventCreate(int64_t **event, unsigned flags) { USABLE; *event = calloc(1, 8); return 0; }
int cuEventRecord(int64_t *event, intptr_t stream) { USABLE; *event = occupy(stream, 1000); return 0; }
int cuEventElapsedTime(float *milliseconds, int64_t *start, int64_t *stop) {
    USABLE;
    if (!*start || !*stop) return INVALID_HANDLE;
    if (now() < *stop) return NOT_READY;
    *milliseconds = (*stop - *start) / 1e6;
    return 0;
}

int cuMemGetInfo_v2(size_t *free, size_t *total) {
    USABLE;
    *free = CARD_BYTES - used, *total = CARD_BYTES;
    return 0;
}
int cuMemAlloc_v2(uint64_t *address, size_t bytes) {
    USABLE;
    if (bytes > CARD_BYTES - used) return OUT_OF_MEMORY;
    if (!bytes) return INVALID_VALUE;
    // The size is in the page before the allocation.
    size_t *header = mmap(NULL, 4096 + bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    *header = bytes, *address = (uint64_t)header + 4096, used += bytes, allocation_count++;
    return 0;
}
int cuMemFree_v2(uint64_t address) {
    USABLE;
    size_t *header = (size_t *)(address - 4096);
    used -= *header;
    return munmap(header, 4096 + *header);
}
int cuMemsetD8Async(uint64_t address, unsigned char byte, size_t bytes, intptr_t stream) {
    USABLE;
    if (bytes >= L2_BYTES) is_cached = 0;
    occupy(stream, bytes / 1000);
    return 0;
}
int cuMemcpyHtoD_v2(void *to, void *from, size_t bytes) {
    memcpy(to, from, bytes);
    return cuStreamSynchronize(0);
}
int cuMemcpyDtoH_v2(void *to, void *from, size_t bytes) { return cuMemcpyHtoD_v2(to, from, bytes); }
int cuMemcpyDtoDAsync_v2(void *to, void *from, size_t bytes, intptr_t stream) {
    USABLE;
    memcpy(to, from, bytes);
    return 0;
}

int cuModuleLoadData(const void **module, const char *image) {
    USABLE;
    *module = image;
    return !memcmp(image, "\177ELF", 4) || strstr(image, ".version") ? 0 : INVALID_IMAGE;
}
int cuModuleLoadDataEx(const void **module, const void *ptx) { return cuModuleLoadData(module, ptx); }
int cuModuleGetFunction(struct function **function, void *module, const char *name) {
    USABLE;
    *function = malloc(sizeof **function);
    **function = (struct function){strdup(name), DEFAULT_SHARED_BYTES};
    return 0;
}
int cuFuncSetAttribute(struct function *function, int key, int value) {
    USABLE;
    if (key != 8 || value > MAX_SHARED_BYTES) return INVALID_VALUE;
    function->max_shared_bytes = value;
    return 0;
}
int cuLaunchKernel(struct function *function, unsigned x, unsigned y, unsigned z, unsigned width,
                   unsigned height, unsigned depth_threads, unsigned shared, intptr_t stream,
                   uint64_t **arguments, void **extra) {
    USABLE;
    if (shared > function->max_shared_bytes || width * height * depth_threads > 1024 || y > 65535)
        return INVALID_VALUE;
    memcpy(launch_shape, (unsigned[]){x, y, z, width, height, depth_threads, shared}, sizeof launch_shape);
    for (unsigned index = 0; index < captured_count; index++)
        memcpy(&captured_words[index], arguments[index], 4);
    const char *name = function->name;
    if (!strcmp(name, "hold")) {
        occupy(stream, *arguments[0]);
    } else if (!strcmp(name, "chase")) {
        // The launch itself succeeds.
        if (*arguments[0] < LOWEST_ADDRESS) sticky = ILLEGAL_ADDRESS;
        occupy(stream, is_cached ? WARM_READ_NS : COLD_READ_NS);
        is_cached = 1;
    } else {
        occupy(stream, OTHER_KERNEL_NS);
    }
    return 0;
}

// Halide's runtime looks these up, and must not need them.
#define UNUSED(name) int name(void) { fputs(#name " was called\n", stderr); abort(); }
UNUSED(cuCtxCreate_v2) UNUSED(cuCtxDestroy_v2) UNUSED(cuCtxGetApiVersion) UNUSED(cuProfilerStop)
UNUSED(cuDeviceGetName) UNUSED(cuDeviceTotalMem_v2) UNUSED(cuModuleUnload) UNUSED(cuMemcpy3D_v2)
UNUSED(cuMemcpyDtoD_v2) UNUSED(cuMemcpyHtoDAsync_v2) UNUSED(cuMemcpyDtoHAsync_v2)
UNUSED(cuPointerGetAttribute)

// A test sets these from inside its benchmark.
int first_throttled_reading = 1 << 30, strangers, is_in_a_container;
static int readings;
struct process { unsigned pid; uint64_t bytes; unsigned instances[2]; };

int nvmlInit_v2(void) { return 0; }
int nvmlInitWithFlags(unsigned flags) { return 0; }
int nvmlShutdown(void) { return 0; }
int nvmlSystemGetDriverVersion(char *text, unsigned size) { strcpy(text, "580.1"); return 0; }
int nvmlSystemGetCudaDriverVersion(int *version) { *version = 13000; return 0; }
int nvmlDeviceGetCount_v2(unsigned *count) { *count = 2; return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, intptr_t *card) { *card = index + 1; return 0; }
int nvmlDeviceGetHandleByUUID(const char *uuid, intptr_t *card) { *card = atoi(uuid + 4); return 0; }
int nvmlDeviceGetUUID(intptr_t card, char *text, unsigned size) { return !sprintf(text, "GPU-%ld", card); }
int nvmlDeviceGetName(intptr_t card, char *text, unsigned size) { strcpy(text, "Stand-in"); return 0; }
int nvmlDeviceGetMemoryInfo(intptr_t card, uint64_t *total) { *total = CARD_BYTES; return 0; }
int nvmlDeviceGetCudaComputeCapability(intptr_t card, int *major, int *minor) {
    *major = 9, *minor = 0;
    return 0;
}
int nvmlDeviceGetPowerManagementLimit(intptr_t card, unsigned *milliwatts) { *milliwatts = 700000; return 0; }
int nvmlDeviceGetMaxClockInfo(intptr_t card, int clock, unsigned *mhz) {
    *mhz = clock == 1 ? 1980 : 2619;
    return 0;
}
int nvmlDeviceGetCurrentClocksThrottleReasons(intptr_t card, uint64_t *reasons) {
    // The power cap, or else only idleness.
    *reasons = readings++ >= first_throttled_reading ? 0x4 : 0x1;
    return 0;
}
int nvmlDeviceGetClockInfo(intptr_t card, int clock, unsigned *mhz) {
    nvmlDeviceGetMaxClockInfo(card, clock, mhz);
    if (clock == 1 && readings > first_throttled_reading) *mhz = 1400;
    return 0;
}
int nvmlDeviceGetTemperature(intptr_t card, int sensor, unsigned *celsius) { *celsius = 40 + card; return 0; }
int nvmlDeviceGetComputeRunningProcesses_v3(intptr_t card, unsigned *count, struct process *found) {
    *count = 0;
    if (initialized_in) found[(*count)++].pid = is_in_a_container ? 1 << 29 : getpid();
    for (int stranger = 0; stranger < strangers; stranger++) found[(*count)++].pid = (1 << 30) + stranger;
    return 0;
}
int nvmlDeviceGetGraphicsRunningProcesses_v3(void) { return 3; }
