// Stands in for NVIDIA's management library. Each answer is a variable; an unset one is an error.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, NO_PERMISSION = 4, UNKNOWN = 999 };

struct memory {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

static int answer(const char *name, unsigned *out) {
    if (!getenv(name)) return UNKNOWN;
    *out = strtoul(getenv(name), NULL, 10);
    return SUCCESS;
}

int nvmlInit_v2(void) { return getenv("INIT") ? atoi(getenv("INIT")) : SUCCESS; }
int nvmlShutdown(void) { return SUCCESS; }
int nvmlDeviceGetCount_v2(unsigned *count) { return answer("COUNT", count); }
int nvmlSystemGetCudaDriverVersion_v2(unsigned *version) { return answer("CUDA", version); }
int nvmlDeviceGetArchitecture(void *device, unsigned *family) { return answer("FAMILY", family); }

int nvmlSystemGetDriverVersion(char *text, unsigned room) {
    strncpy(text, "CANARY \xff", room);
    return SUCCESS;
}

// The first DENIED devices belong to another job.
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device) {
    if (getenv("DENIED") && index < strtoul(getenv("DENIED"), NULL, 10)) return NO_PERMISSION;
    *device = (void *)(index + 1UL);
    return SUCCESS;
}

int nvmlDeviceGetUUID(void *device, char *text, unsigned room) {
    snprintf(text, room, "GPU-%lu-abcd", (unsigned long)device - 1);
    return SUCCESS;
}

int nvmlDeviceGetMemoryInfo_v2(void *device, struct memory *memory) {
    if (!getenv("BYTES")) return UNKNOWN;
    memory->total = strtoull(getenv("BYTES"), NULL, 10);
    return SUCCESS;
}
